"""USD and USDZ, through OpenUSD: what the composed stage shows at its first time code."""

from pathlib import Path

import numpy as np
from pxr import Gf, Tf, Usd, UsdGeom, UsdSkel

from shapesearch_gui.geometry.readers import (
    colouring,
    limits,
    polygons,
    primitives,
    refusals,
    scene,
    sources,
)
from shapesearch_gui.geometry.readers.scene import IDENTITY, Mesh, Node, SceneGraph
from shapesearch_gui.geometry.readers.usd.colours import UsdMaterials
from shapesearch_gui.geometry.readers.usd.layers import Layers

_ROUND = ("Cylinder", "Cylinder_1", "Cone", "Capsule", "Capsule_1", "Sphere")
_Key = tuple[Usd.Prim, bool]  # and whether only its content is meant, as for a prototype


def read(data: bytes, path: Path, detailed: bool) -> SceneGraph:
    try:
        with refusals.malformed("its USD data is not valid"):
            layers = Layers(data, path.name, lambda name: sources.read_companion(path, name))
            return _scene(layers, detailed)
    except Tf.ErrorException as error:
        raise refusals.damaged("its USD data is not valid") from error


def _scene(layers: Layers, detailed: bool) -> SceneGraph:
    stage = Usd.Stage.Open(layers.root)
    errors = " ".join(map(str, stage.GetCompositionErrors())) if layers.missing else ""
    for identifier, cause in layers.missing.items():
        if identifier in errors:
            raise cause
    time = Usd.TimeCode(stage.GetStartTimeCode())
    for root in [prim for prim in stage.Traverse() if prim.IsA(UsdSkel.Root)]:
        UsdSkel.BakeSkinning(UsdSkel.Root(root), Gf.Interval(time.GetValue()))
    materials = UsdMaterials(layers.assets, time) if detailed else None
    millimetres = 1000 * UsdGeom.GetStageMetersPerUnit(stage)
    for purpose in ("render", "proxy"):  # a proxy stands in for the real thing, if there is none
        expand = _Prims(time, purpose, materials).expand
        built = scene.build((stage.GetPseudoRoot(), False), expand, millimetres)
        if any(node.meshes for node in built.nodes.values()):
            break
    return built


class _Prims:
    def __init__(self, time: Usd.TimeCode, purpose: str, materials: UsdMaterials | None) -> None:
        self._time, self._purposes, self._materials = time, ("default", purpose), materials

    def expand(self, key: _Key) -> Node[_Key]:
        prim, is_content = key
        name = "" if is_content or prim.IsPseudoRoot() else prim.GetName()
        if prim.IsInstance():
            return Node(children=[((prim.GetPrototype(), True), IDENTITY)], name=name)
        if prim.IsA(UsdGeom.PointInstancer):
            return Node(children=self._instances(UsdGeom.PointInstancer(prim)), name=name)
        shown = filter(self._is_shown, prim.GetChildren())
        children = [((child, False), self._matrix(child)) for child in shown]
        mesh = self._mesh(prim)
        return Node([mesh] if mesh else [], children, name)

    def _is_shown(self, prim: Usd.Prim) -> bool:
        if not (imageable := UsdGeom.Imageable(prim)):
            return not prim.GetTypeName()  # a material, say, holds no geometry
        is_visible = imageable.GetVisibilityAttr().Get(self._time) != "invisible"
        return is_visible and imageable.GetPurposeAttr().Get() in self._purposes

    def _matrix(self, prim: Usd.Prim) -> np.ndarray:
        if not (movable := UsdGeom.Xformable(prim)):
            return IDENTITY
        local = np.array(movable.GetLocalTransformation(self._time)).T
        if movable.GetResetXformStack():
            parent = np.array(movable.ComputeParentToWorldTransform(self._time)).T
            return np.linalg.pinv(parent) @ local
        return local

    def _instances(self, instancer: UsdGeom.PointInstancer) -> list[tuple[_Key, np.ndarray]]:
        chosen = np.array(instancer.GetProtoIndicesAttr().Get(self._time) or ())
        limits.check_placements(len(chosen))
        if mask := instancer.ComputeMaskAtTime(self._time):
            chosen = chosen[np.array(mask)]
        matrices = instancer.ComputeInstanceTransformsAtTime(self._time, self._time)
        matrices = np.array(matrices).reshape(-1, 4, 4).transpose(0, 2, 1)
        stage, targets = instancer.GetPrim().GetStage(), instancer.GetPrototypesRel().GetTargets()
        prototypes = ((n, stage.GetPrimAtPath(targets[n])) for n in np.unique(chosen).tolist())
        return [
            ((p, False), matrices[chosen == n]) for n, p in prototypes if p and self._is_shown(p)
        ]

    def _mesh(self, prim: Usd.Prim) -> Mesh | None:
        def value(name: str) -> np.ndarray:
            found = prim.GetAttribute(name).Get(self._time) if prim.HasAttribute(name) else None
            return np.array(() if found is None else found)

        kind, slots, sizes = prim.GetTypeName(), None, None
        faces: np.ndarray | None
        if kind == "Mesh":
            vertices, sizes = value("points").reshape(-1, 3), value("faceVertexCounts").astype(int)
            corners = value("faceVertexIndices").astype(int)
            limits.check_counts(len(sizes), len(vertices))
            if not len(vertices) or not len(sizes):
                return None
            slots = polygons.corner_triangles(vertices, corners, sizes)
            if len(holes := value("holeIndices")):
                slots = slots[~np.isin(polygons.per_triangle(np.arange(len(sizes)), sizes), holes)]
            faces = corners[slots]
        elif kind == "Points":
            vertices, faces = value("points").reshape(-1, 3), None
        elif kind == "NurbsPatch":
            raise refusals.nurbs("USD file")
        elif kind == "Cube":
            vertices, faces = primitives.box(value("size"))
        elif kind in (*_ROUND, "Plane"):
            sizes_by_name = {a.GetName(): a.Get(self._time) for a in prim.GetAttributes()}
            vertices, faces = _primitive(kind, sizes_by_name)
        else:
            return None
        colours = None
        if self._materials:
            with colouring.if_valid():
                rows = np.arange(len(vertices))[:, None] if faces is None else faces
                colours = self._materials.colours(prim, rows, slots, sizes)
        return (
            Mesh(vertices, None, colours) if faces is None else scene.mesh(vertices, faces, colours)
        )


def _primitive(kind: str, values: dict) -> primitives.Arrays:
    axis = "XYZ".index(values.get("axis", "Z"))
    if kind == "Plane":
        corners = np.array([[(-1, -1, 0), (1, -1, 0)], [(-1, 1, 0), (1, 1, 0)]]) / 2
        order = [(2, 1, 0), (0, 2, 1), (0, 1, 2)][axis]
        return primitives.grid((corners * (values["width"], values["length"], 0))[..., order])
    low, high = (
        values["radius" if "radius" in values else name] for name in ("radiusBottom", "radiusTop")
    )
    half = values.get("height", 0) / 2
    if kind.startswith(("Capsule", "Sphere")):
        lower, upper = primitives.capsule(low, 2 * half), primitives.capsule(high, 2 * half)
        return primitives.revolved(lower[: len(lower) // 2] + upper[len(upper) // 2 :], axis)
    profile = [(0, -half), (low, -half), (0 if kind == "Cone" else high, half), (0, half)]
    return primitives.revolved(profile, axis)
