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


def test_a_sketch_becomes_points_along_its_curves(read):
    sketch = """DATA;
#1=APPLICATION_CONTEXT('');
#2=PRODUCT('ring','ring','',(#3));
#3=PRODUCT_CONTEXT('',#1,'mechanical');
#4=PRODUCT_DEFINITION_FORMATION('','',#2);
#5=PRODUCT_DEFINITION('','',#4,#6);
#6=PRODUCT_DEFINITION_CONTEXT('part definition',#1,'design');
#7=PRODUCT_DEFINITION_SHAPE('','',#5);
#8=SHAPE_DEFINITION_REPRESENTATION(#7,#9);
#9=SHAPE_REPRESENTATION('',(#10),#14);
#10=GEOMETRIC_CURVE_SET('',(#11));
#11=CIRCLE('',#12,5.);
#12=AXIS2_PLACEMENT_3D('',#13,$,$);
#13=CARTESIAN_POINT('',(0.,0.,0.));
#14=(GEOMETRIC_REPRESENTATION_CONTEXT(3) GLOBAL_UNIT_ASSIGNED_CONTEXT((#15))
REPRESENTATION_CONTEXT('',''));
#15=(LENGTH_UNIT() NAMED_UNIT(*) SI_UNIT(.MILLI.,.METRE.));
ENDSEC;"""
    shape = read("stp", ASSEMBLY.partition("DATA;")[0] + sketch)
    assert (shape.kind, shape.unit) == ("points", "mm") and len(shape.vertices) > 1000
    assert shape.extents == pytest.approx([10, 10, 0], rel=0.01)


def test_step_refusals(read):
    link = "DATA;\n#9999=DOCUMENT_FILE('peg.stp','','',#9998,'',$);\n#9998=DOCUMENT_TYPE('');"
    with pytest.raises(ReadError, match="other files"):
        read("stp", ASSEMBLY.replace("DATA;", link))
    with pytest.raises(ReadError, match="no visible surface"):
        read("stp", ASSEMBLY.partition("DATA;")[0] + "DATA;\nENDSEC;\nEND-ISO-10303-21;")
    with pytest.raises(ReadError, match="not STEP"):
        read("stp", "probe begin { exit() }")
