import re

import pytest

from shapesearch_gui.errors import ReadError
from tests.geometry.readers.writers import ORDINARY

ASSEMBLY = (ORDINARY / "step_assembly.step").read_text()


@pytest.mark.parametrize(
    "content",
    [ASSEMBLY.encode("utf-16"), ASSEMBLY.replace("END-ISO-10303-21;", ""), ASSEMBLY + "\0\0x"],
    ids=range(3),
)
def test_step_as_people_save_it(read, content):
    assert read("stp", content).area == pytest.approx(5696.75, rel=1e-5)


@pytest.mark.parametrize("encoding", ["latin-1", "gbk"])
def test_product_names_in_an_old_encoding(read, encoding):
    named = re.sub(r"PRODUCT\('[^']*',\s*'[^']*'", "PRODUCT('Tür','Tür'", ASSEMBLY)
    assert named != ASSEMBLY
    assert read("stp", named.encode(encoding)).area == pytest.approx(5696.75, rel=1e-5)


def test_step_refusals(read):
    link = "DATA;\n#9999=DOCUMENT_FILE('peg.stp','','',#9998,'',$);\n#9998=DOCUMENT_TYPE('');"
    with pytest.raises(ReadError, match="other files"):
        read("stp", ASSEMBLY.replace("DATA;", link))
    with pytest.raises(ReadError, match="no surface"):
        read("stp", ASSEMBLY.partition("DATA;")[0] + "DATA;\nENDSEC;\nEND-ISO-10303-21;")
    with pytest.raises(ReadError, match="not STEP"):
        read("stp", "probe begin { exit() }")
