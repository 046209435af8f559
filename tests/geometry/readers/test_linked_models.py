import zipfile

from shapesearch_gui.geometry.readers.linked_models import linked_models


def test_a_step_assembly_names_its_parts_but_not_itself(tmp_path):
    (path := tmp_path / "whole.step").write_text(
        "ISO-10303-21;\nFILE_NAME('first name.step','');\n"
        "#7=DOCUMENT_FILE('parts/left\n arm.STP','','',#8,'',$);"
    )
    assert linked_models(path) == ["parts/left arm.STP"]


def test_a_freecad_document_names_those_that_it_links(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "whole.FCStd", "w") as package:
        links = """<XLink file="../nuts &amp; Bob's.FCStd" name="Body"/><XLink file="" name="B"/>"""
        package.writestr("Document.xml", f'<D><Part file="PartShape.brp"/>{links}</D>')
    assert linked_models(path) == ["../nuts & Bob's.FCStd"]
