"""Small writers of each format. They share no code with the readers."""

import base64
import io
import json
import struct
import zipfile
from pathlib import Path

import numpy as np
from hypothesis import settings

ORDINARY = Path(__file__).parent / "ordinary"
SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=60)
CORNERS = [(0, 0, 0), (2, 0, 0), (0, 3, 0)]  # a triangle of area 3
TRIANGLE = (CORNERS, [(0, 1, 2)])


def words(values):
    return " ".join(str(value) for value in np.ravel(values).tolist())


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def colours_of(part):
    """The distinct colours of a part's first copy, as #rrggbb."""
    corners = part.placements[0].colours.corners.reshape(-1, 4)
    return {"#" + bytes(row[:3]).hex() for row in corners.tolist() if row[3]}


def counts(model):
    return {part.name: part.count for part in model.parts}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def stl_text(vertices, faces):
    loops = ("".join(f"  vertex {words(vertices[i])}\n" for i in face) for face in faces)
    facets = (f"facet normal 0 0 1\n outer loop\n{loop} endloop\nendfacet\n" for loop in loops)
    return f"solid part\n{''.join(facets)}endsolid part\n"


def stl_binary(vertices, faces, header=b"", count=None, order="<"):
    corners = (np.ravel([vertices[i] for i in face]) for face in faces)
    facets = b"".join(struct.pack(f"{order}12fH", 0, 0, 1, *c, 0) for c in corners)
    count = len(faces) if count is None else count
    return header.ljust(80) + struct.pack(f"{order}I", count) + facets


def obj(vertices, faces):
    lines = [f"v {words(v)}" for v in vertices] + [f"f {words(np.add(f, 1))}" for f in faces]
    return "\n".join(lines) + "\n"


def _rows(vertices, faces):
    return "".join(words(row) + "\n" for row in [*vertices, *([len(f), *f] for f in faces)])


def off(vertices, faces):
    return f"OFF\n{len(vertices)} {len(faces)} 0\n{_rows(vertices, faces)}"


def _ply_header(kind, vertices, faces, before="", after=""):
    return (
        f"ply\nformat {kind} 1.0\nelement vertex {len(vertices)}\n"
        "property double x\nproperty double y\nproperty double z\n"
        f"element face {len(faces)}\n{before}property list ushort int vertex_indices\n{after}"
        "end_header\n"
    )


def ply_text(vertices, faces):
    return _ply_header("ascii", vertices, faces) + _rows(vertices, faces)


def ply_binary(vertices, faces, order="<"):
    """With a flag before each face's corners and a list after them, as MeshLab writes."""
    kind = "binary_little_endian" if order == "<" else "binary_big_endian"
    extra = "property uchar flags\n", "property list uchar float texcoord\n"
    records = (
        struct.pack(f"{order}BH{len(f)}iB{2 * len(f)}f", 7, len(f), *f, 2 * len(f), *f, *f)
        for f in faces
    )
    points = np.array(vertices, f"{order}f8").tobytes()
    return _ply_header(kind, vertices, faces, *extra).encode() + points + b"".join(records)


def gltf(vertices, faces, arrays=(), **changes):
    """Accessor 0 has the positions, 1 the indices, and the next ones `arrays`."""
    arrays = [np.array(vertices, "<f4"), np.array(faces, "<u4").reshape(-1, 1), *arrays]
    kinds = {"f": 5126, "u": 5125}
    types = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
    prefix = "data:application/octet-stream;base64,"
    document = {
        "asset": {"version": "2.0"},
        "buffers": [
            {"uri": prefix + base64.b64encode(a.tobytes()).decode(), "byteLength": a.nbytes}
            for a in arrays
        ],
        "bufferViews": [{"buffer": i, "byteLength": a.nbytes} for i, a in enumerate(arrays)],
        "accessors": [
            {"bufferView": i, "count": len(a), "type": types[a.shape[1]]}
            | {"componentType": kinds[a.dtype.kind]}
            for i, a in enumerate(arrays)
        ],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "nodes": [{"mesh": 0}],
        "scenes": [{"nodes": [0]}],
    }
    return json.dumps(document | changes)


def threemf_object(vertices, faces, number=1, extra=""):
    points = "".join('<vertex x="{}" y="{}" z="{}"/>'.format(*v) for v in vertices)
    triangles = "".join('<triangle v1="{}" v2="{}" v3="{}"/>'.format(*f) for f in faces)
    mesh = f"<mesh><vertices>{points}</vertices><triangles>{triangles}</triangles></mesh>"
    return f'<object id="{number}">{extra}{mesh}</object>'


def threemf_model(resources, build='<item objectid="1"/>'):
    return f"<model><resources>{resources}</resources><build>{build}</build></model>"


def threemf(vertices, faces):
    return zipped({"3D/3dmodel.model": threemf_model(threemf_object(vertices, faces))})


def dae(vertices, faces, nodes='<node><instance_geometry url="#g"/></node>', surface=None, more=""):
    corners = words([(i, 0) for face in faces for i in face])
    inputs = '<input semantic="VERTEX" offset="0"/><input semantic="NORMAL" offset="1"/>'
    sizes = words([len(face) for face in faces])
    surface = surface or f"<polylist>{inputs}<vcount>{sizes}</vcount><p>{corners}</p></polylist>"
    return f"""<?xml version="1.0"?><COLLADA><asset><unit meter="0.001"/></asset>
<library_geometries><geometry id="g"><mesh>
<source id="s"><float_array>{words(vertices)}</float_array></source>
<vertices><input semantic="POSITION" source="#s"/></vertices>{surface}
</mesh></geometry></library_geometries>{more}
<library_visual_scenes><visual_scene id="w">{nodes}</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#w"/></scene></COLLADA>"""
