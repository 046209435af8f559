"""Rules of the layout that import-linter cannot check."""

import re
from pathlib import Path

import grimp
import networkx

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "shapesearch_gui"


def test_sql_stays_in_the_store():
    statement = re.compile(r"\bSELECT\b|\bINSERT\b|\bDELETE FROM\b|\bdb\.execute")
    holding = {file.parent for file in PACKAGE.rglob("*.py") if statement.search(file.read_text())}
    assert holding == {PACKAGE / "library" / "store"}


def test_no_modules_import_each_other_in_a_circle():
    imports = grimp.build_graph(PACKAGE.name, cache_dir=None)
    graph = networkx.DiGraph(
        {module: imports.find_modules_directly_imported_by(module) for module in imports.modules}
    )
    assert [
        group for group in networkx.strongly_connected_components(graph) if len(group) > 1
    ] == []


def test_the_architecture_page_names_every_folder():
    page = (ROOT / "docs" / "architecture.md").read_text()
    folders = {file.parent.name for file in PACKAGE.glob("*/**/__init__.py")}
    assert {name for name in folders if f"{name}/`" not in page} == set()
