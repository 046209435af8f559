"""A box of 10 x 20 x 30 in the formats that libraries read, mostly written by those libraries."""

import gzip
import io
import re
import struct
import tempfile
import zlib
from pathlib import Path

import numpy as np

from tests.geometry.readers.writers import ORDINARY, words, zipped

BOX = np.array([(x, y, z) for x in (0, 10) for y in (0, 20) for z in (0, 30)], float)
QUADS = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
TRIANGLES = [triangle for a, b, c, d in QUADS for triangle in ((a, b, c), (a, c, d))]


def saved(suffix, write):
    """The bytes of the file that `write` makes at a path."""
    with tempfile.TemporaryDirectory() as folder:
        write(str(file := Path(folder, f"model.{suffix}")))
        return file.read_bytes()


def solid(sides=(10, 20, 30)):
    from OCP.BRepPrimAPI import BRepPrimAPI_MakeBox

    return BRepPrimAPI_MakeBox(*sides).Shape()


def moved(shape, x):
    from OCP.gp import gp_Trsf, gp_Vec
    from OCP.TopLoc import TopLoc_Location

    (motion := gp_Trsf()).SetTranslation(gp_Vec(x, 0, 0))
    return shape.Moved(TopLoc_Location(motion))


def compound(*shapes):
    from OCP.BRep import BRep_Builder
    from OCP.TopoDS import TopoDS_Compound

    (builder := BRep_Builder()).MakeCompound(whole := TopoDS_Compound())
    for shape in shapes:
        builder.Add(whole, shape)
    return whole


def brep(shape=None):
    from OCP.BRepTools import BRepTools

    return saved("brep", lambda file: BRepTools.Write_s(shape or solid(), file))


def binary_brep():
    from OCP.BinTools import BinTools

    return saved("brep", lambda file: BinTools.Write_s(solid(), file))


def iges(shape=None, unit="MM"):
    from OCP.IGESControl import IGESControl_Writer

    (writer := IGESControl_Writer(unit, 0)).AddShape(shape or solid())
    return saved("igs", writer.Write)


def compressed_step():
    return gzip.compress((ORDINARY.with_name("reported") / "step_hidden_body.step").read_bytes())


def freecad(objects=None, views=None, files=None):
    """`objects` and `views` give, by object, each property's name and XML."""

    def block(tag, owners):
        return "".join(
            f'<{tag} name="{name}"><Properties>'
            + "".join(f'<Property name="{key}">{xml}</Property>' for key, xml in own.items())
            + f"</Properties></{tag}>"
            for name, own in owners.items()
        )

    objects = objects or {"Box": {"Shape": '<Part file="box.brp"/>'}}
    contents = {
        "Document.xml": f"<Document><ObjectData>{block('Object', objects)}</ObjectData></Document>"
    }
    if views:
        data = f"<ViewProviderData>{block('ViewProvider', views)}</ViewProviderData>"
        contents["GuiDocument.xml"] = f"<Document>{data}</Document>"
    return zipped(contents | {"box.brp": brep()} | (files or {}))


def usd_mesh(name="box", more=""):
    return f"""def Mesh "{name}" {{
    point3f[] points = {list(map(tuple, BOX.tolist()))}
    int[] faceVertexCounts = {[4] * 6}
    int[] faceVertexIndices = {np.ravel(QUADS).tolist()}
    {more}
}}
"""


def usda(body=None):
    return f'#usda 1.0\n(\nmetersPerUnit = 0.001\ndefaultPrim = "box"\n)\n{body or usd_mesh()}'


def usdc():
    from pxr import Sdf

    (layer := Sdf.Layer.CreateAnonymous(".usda")).ImportFromString(usda())
    return saved("usdc", layer.Export)


def rhino_mesh():
    import rhino3dm

    mesh = rhino3dm.Mesh()
    for vertex in BOX.tolist():
        mesh.Vertices.Add(*vertex)
    for quad in QUADS:
        mesh.Faces.AddFace(*quad)
    return mesh


def rhino(fill=lambda document: document.Objects.AddMesh(rhino_mesh())):
    import rhino3dm

    document = rhino3dm.File3dm()
    document.Settings.ModelUnitSystem = rhino3dm.UnitSystem.Millimeters
    fill(document)
    return saved("3dm", lambda file: document.Write(file, 8))


def amf_volume(triangles=TRIANGLES, head=""):
    rows = ("<triangle><v1>{}</v1><v2>{}</v2><v3>{}</v3></triangle>".format(*t) for t in triangles)
    return f"<volume>{head}{''.join(rows)}</volume>"


def amf(volumes=None, more="", unit="millimeter"):
    row = "<vertex><coordinates><x>{}</x><y>{}</y><z>{}</z></coordinates></vertex>\n"
    volumes = volumes or amf_volume(TRIANGLES[:5]) + amf_volume(TRIANGLES[5:])
    mesh = f"<mesh><vertices>{''.join(row.format(*v) for v in BOX)}</vertices>{volumes}</mesh>"
    name = '<metadata type="name">box</metadata>'
    content = f'<object id="1">{name}{mesh}</object>{more}'
    return f'<?xml version="1.0"?>\n<amf unit="{unit}">{content}</amf>'


def threeds(triangles=TRIANGLES, copies=0):
    def chunk(kind, *content):
        return struct.pack("<HI", kind, 6 + sum(map(len, content))) + b"".join(content)

    faces = np.column_stack([triangles, np.zeros(len(triangles))]).astype("<u2")
    mesh = chunk(
        0x4100,
        chunk(0x4110, struct.pack("<H", len(BOX)), BOX.astype("<f4").tobytes()),
        chunk(0x4120, struct.pack("<H", len(faces)), faces.tobytes()),
    )
    node = chunk(0xB002, chunk(0xB010, b"box\0", struct.pack("<HHh", 0, 0, -1)))
    keyframes = chunk(0xB000, node * copies) if copies else b""
    return chunk(0x4D4D, chunk(0x3D3D, chunk(0x4000, b"box\0", mesh)), keyframes)


def vrml(body=None):
    indices = words([(*quad, -1) for quad in QUADS])
    points = f"coord Coordinate {{ point [ {words(BOX)} ] }}"
    faces = f"IndexedFaceSet {{\n{points}\ncoordIndex [ {indices} ]\n}}"
    return f"#VRML V2.0 utf8\n{body or f'Shape {{ geometry {faces} }}'}\n"


def las(compressed=False):
    import laspy

    cloud = laspy.create(point_format=3)
    cloud.header.offsets, cloud.header.scales = (5e5, 4e6, 0), (0.001,) * 3
    cloud.x, cloud.y, cloud.z = (np.vstack([BOX, (99, 99, 99)]) + cloud.header.offsets).T
    cloud.withheld, cloud.red = [False] * 8 + [True], [65535] * 9
    cloud.write(stream := io.BytesIO(), do_compress=compressed)
    return stream.getvalue()


def e57():
    """Two scans, each of one side, the second placed by its pose."""
    import pye57

    def write(file):
        with pye57.E57(file, "w") as cloud:
            side = dict(
                zip(("cartesianX", "cartesianY", "cartesianZ"), BOX[:4].T / 1000, strict=True)
            )
            for x in (0, 0.01):
                pose = {"rotation": np.array([1.0, 0, 0, 0]), "translation": np.array([x, 0, 0])}
                cloud.write_scan_raw(side, **pose)

    return saved("e57", write)


def e57_that_claims(count):
    """The cloud with another count of points. Each page of 1,024 bytes ends with its CRC-32C."""

    def checksum(page):
        crc = 0xFFFFFFFF
        for byte in page:
            crc ^= byte
            for _ in range(8):
                crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
        return (crc ^ 0xFFFFFFFF).to_bytes(4)

    data = e57()
    content = b"".join(data[start : start + 1020] for start in range(0, len(data), 1024))
    content = content.replace(b'recordCount="4"', b'recordCount="%d"' % count, 1)
    # Spaces after that make room.
    content = re.sub(rb"(?s)(%d.*?) {%d}" % (count, len(str(count)) - 1), rb"\1", content, count=1)
    pages = (content[start : start + 1020] for start in range(0, len(content), 1020))
    return b"".join(page + checksum(page) for page in pages)


def sevenzip(files, **options):
    import py7zr

    with py7zr.SevenZipFile(stream := io.BytesIO(), "w", **options) as archive:
        for name, content in files.items():
            archive.writestr(content, name)
    return stream.getvalue()


def rar(files, flags=0, size=None):
    """RAR 4 without compression. `size` is what each member claims to unpack to."""

    def block(kind, flags, fields=b""):
        header = struct.pack("<BHH", kind, flags, 7 + len(fields)) + fields
        return struct.pack("<H", zlib.crc32(header) & 0xFFFF) + header

    blocks = [b"Rar!\x1a\x07\0", block(0x73, 0, bytes(6))]
    for name, content in files.items():
        data, name = content.encode() if isinstance(content, str) else content, name.encode()
        sizes = len(data), size or len(data)
        fields = struct.pack(
            "<IIBIIBBHI", *sizes, 3, zlib.crc32(data), 0, 20, 0x30, len(name), 0o100644
        )
        blocks += [block(0x74, 0x8000 | flags, fields + name), data]
    return b"".join([*blocks, block(0x7B, 0x4000)])


# Each writer, by a file name. Those of clouds come last.
WRITERS = {
    "box.igs": iges,
    "box.brep": brep,
    "binary.brep": binary_brep,
    "box.FCStd": freecad,
    "box.stpZ": compressed_step,
    "box.usda": usda,
    "box.usd": usdc,
    "box.usdz": lambda: zipped({"box.usdc": usdc()}),
    "box.3dm": rhino,
    "box.amf": amf,
    "zipped.amf": lambda: zipped({"box.amf": amf()}),
    "box.3ds": threeds,
    "box.wrl": vrml,
    "box.wrz": lambda: gzip.compress(vrml().encode()),
    "box.las": las,
    "box.laz": lambda: las(compressed=True),
    "box.e57": e57,
}
