"""FBX as a tree of (name, values, children), and that tree as text or as binary."""

import struct
import zlib

import numpy as np

from tests.geometry.readers.writers import words


def tree(vertices, faces, nodes=(("part", 0, {}),), centimetres=1.0):
    """Each node is (name, parent, properties) and holds the mesh. The first has the id 2."""

    def block(properties):
        entries = [
            ("P", [k, "", "", "A", *np.ravel(v).tolist()], []) for k, v in properties.items()
        ]
        return [("Properties70", [], entries)]

    corners = np.int32([i for face in faces for i in (*face[:-1], ~face[-1])])
    mesh = [("Vertices", [np.ravel(vertices) * 1.0], []), ("PolygonVertexIndex", [corners], [])]
    objects, links = [("Geometry", [1, "Geometry::", "Mesh"], mesh)], []
    for n, (name, parent, properties) in enumerate(nodes, 2):
        objects.append(("Model", [n, f"Model::{name}", "Mesh"], block(properties)))
        links += [("C", ["OO", n, parent], []), ("C", ["OO", 1, n], [])]
    return [
        ("FBXHeaderExtension", [], [("FBXVersion", [np.int32(7400)], [])]),
        ("GlobalSettings", [], block({"UnitScaleFactor": centimetres})),
        ("Objects", [], objects),
        ("Connections", [], links),
    ]


def as_text(nodes):
    def spell(value):
        if isinstance(value, np.ndarray):
            return f"*{len(value)} {{\na: {words(value).replace(' ', ',')}\n}}"
        return f'"{value}"' if isinstance(value, str) else str(value)

    return "".join(
        f"{name}: {', '.join(map(spell, values))}"
        + (f" {{\n{as_text(inner)}}}\n" if inner else "\n")
        for name, values, inner in nodes
    )


def as_binary(nodes, order="<", start=None):
    start = start or b"Kaydara FBX Binary  \0\x1a" + struct.pack(f"{order}?I", order == ">", 7400)

    def pack(value):
        if isinstance(value, np.ndarray):
            data = zlib.compress(value.astype(value.dtype.newbyteorder(order)).tobytes())
            kind = {"int32": b"i", "float64": b"d"}[value.dtype.name]
            return kind + struct.pack(f"{order}3I", len(value), 1, len(data)) + data
        if isinstance(value, str):
            data = "\0\1".join(reversed(value.split("::"))).encode()
            return b"S" + struct.pack(f"{order}I", len(data)) + data
        kind, code = {int: ("L", "q"), float: ("D", "d"), np.int32: ("I", "i")}[type(value)]
        return kind.encode() + struct.pack(f"{order}{code}", value)

    for name, values, inner in nodes:
        data = b"".join(map(pack, values))
        whole = (
            start
            + struct.pack(f"{order}4xIIB", len(values), len(data), len(name))
            + name.encode()
            + data
        )
        whole = as_binary(inner, order, whole) if inner else whole
        start += struct.pack(f"{order}I", len(whole)) + whole[len(start) + 4 :]
    return start + bytes(13)
