"""Kinds of 3D file that no open library reads, with the program and what to export from it."""

import re
from typing import NamedTuple


class Kind(NamedTuple):
    program: str
    export: str  # a format that the program writes and ShapeSearch reads


_SUFFIXES = {
    Kind("Blender", "glTF"): ".blend",
    Kind("3ds Max", "FBX"): ".max",
    Kind("Maya", "FBX"): ".ma .mb",
    Kind("Cinema 4D", "FBX"): ".c4d",
    Kind("Houdini", "FBX"): ".hip .hiplc .hipnc .bgeo",
    Kind("LightWave", "FBX"): ".lwo .lws",
    Kind("Modo", "FBX"): ".lxo",
    Kind("ZBrush", "OBJ"): ".ztl .zpr",
    Kind("Nomad Sculpt", "glTF"): ".nom",
    Kind("MagicaVoxel", "OBJ"): ".vox",
    Kind("Blockbench", "glTF"): ".bbmodel",
    Kind("Wings 3D", "OBJ"): ".wings",
    Kind("Daz Studio", "FBX"): ".duf",
    Kind("Alembic", "glTF"): ".abc",
    Kind("X3D", "glTF"): ".x3d .x3dv .x3db",
    Kind("Unity", "FBX"): ".unitypackage",
    Kind("SketchUp", "COLLADA"): ".skp",
    Kind("OpenSCAD", "STL"): ".scad",
    Kind("SolidWorks", "STEP"): ".sldprt .sldasm",
    Kind("Fusion", "STEP"): ".f3d .f3z",
    Kind("Inventor", "STEP"): ".ipt .iam",
    Kind("CATIA", "STEP"): ".catpart .catproduct .cgr .3dxml",
    Kind("Creo or NX", "STEP"): ".prt",
    Kind("Solid Edge", "STEP"): ".par .psm",
    Kind("Parasolid", "STEP"): ".x_t .x_b",
    Kind("ACIS", "STEP"): ".sat .sab",
    Kind("JT", "STEP"): ".jt",
    Kind("SolveSpace", "STEP"): ".slvs",
    Kind("Shapr3D", "STEP"): ".shapr",
    Kind("Plasticity", "STEP"): ".plasticity",
    Kind("SpaceClaim", "STEP"): ".scdoc .rsdoc .rsdocx",
    Kind("123D Design", "STL"): ".123dx",
    Kind("AutoCAD", "STL"): ".dwg",
    Kind("Revit", "FBX"): ".rvt .rfa",
    Kind("Navisworks", "FBX"): ".nwd .nwc",
    Kind("Archicad", "OBJ"): ".pln",
    Kind("Vectorworks", "OBJ"): ".vwx",
    Kind("IFC", "glTF"): ".ifc .ifczip",
    Kind("ReCap", "E57"): ".rcp .rcs",
    Kind("Point Cloud Library", "PLY"): ".pcd",
    Kind("Leica Cyclone", "E57"): ".ptx",
    Kind("Gaussian splat", "PLY"): ".splat .ksplat .spz",
    Kind("Lychee Slicer", "STL"): ".lys",
    Kind("ChiTuBox", "STL"): ".chitubox",
    Kind("PreForm", "STL"): ".form",
}
KINDS = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_CREO = re.compile(r"\.(?:prt|asm)\.\d+\Z")  # Creo numbers each save, as in bracket.prt.12


def kind_of(name: str) -> Kind | None:
    """The kind of a file with this name, or None if the name is not that of such a file."""
    name = name.lower()
    return KINDS.get(".prt" if _CREO.search(name) else name[name.rfind(".") :])


def advice(kind: Kind) -> str:
    return f"ShapeSearch cannot read {kind.program} files. Export the model as {kind.export}."
