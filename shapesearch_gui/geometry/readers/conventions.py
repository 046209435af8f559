"""The axis that points up in most files of each format."""

from typing import Literal

# PLY, OFF and point clouds have no convention. COLLADA, FBX and USD files use either axis.
_SUFFIXES: dict[Literal["y", "z"], str] = {
    "y": ".obj .gltf .glb .wrl .wrz .vrml",
    "z": ".stl .3mf .amf .step .stp .stpz .iges .igs .brep .brp .fcstd .3dm .3ds",
}
USUAL_UP = {suffix: axis for axis, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
