"""The colours of a USD prim: its preview materials, or else its display colours."""

from collections.abc import Callable

import numpy as np
from pxr import Usd, UsdGeom, UsdShade

from shapesearch_gui.geometry.colours import Colours, Texture
from shapesearch_gui.geometry.readers import colouring
from shapesearch_gui.geometry.readers.colouring import Material


class UsdMaterials:
    """`assets` reads the file behind each asset path."""

    def __init__(self, assets: dict[str, Callable[[], bytes]], time: Usd.TimeCode) -> None:
        self._assets, self._time = assets, time
        self._textures: dict[str, Texture | None] = {}

    def colours(
        self,
        prim: Usd.Prim,
        corners: np.ndarray,
        slots: np.ndarray | None,
        sizes: np.ndarray | None,
    ) -> Colours | None:
        """`corners` holds vertex indices. A mesh also gives their slots and its polygons' sizes."""
        rows = {"constant": np.zeros_like(corners), "vertex": corners, "varying": corners}
        materials, numbers = [self._material(prim)], np.zeros(len(corners), int)
        if slots is not None and sizes is not None:
            polygon_of = np.arange(len(sizes)).repeat(sizes)[slots]
            rows |= {"faceVarying": slots, "uniform": polygon_of}
            for subset in UsdShade.MaterialBindingAPI(prim).GetMaterialBindSubsets():
                chosen = np.array(subset.GetIndicesAttr().Get(self._time))
                numbers[np.isin(polygon_of[:, 0], chosen)] = len(materials)
                materials.append(self._material(subset.GetPrim()))

        def by_corner(primvar: UsdGeom.Primvar) -> np.ndarray | None:
            values = primvar.ComputeFlattened(self._time) if primvar else None
            if values is None or not len(values):
                return None
            return np.array(values).take(rows[primvar.GetInterpolation()], axis=0, mode="clip")

        primvars = UsdGeom.PrimvarsAPI(prim)
        if corners.shape[1] == 1 or all(material == Material() for material in materials):
            own = by_corner(primvars.FindPrimvarWithInheritance("displayColor"))
            return None if own is None else Colours(colouring.to_bytes(own, linear=True))
        pairs = [
            p
            for p in primvars.GetPrimvarsWithValues()
            if p.GetTypeName().cppTypeName == "VtArray<GfVec2f>"
        ]
        pairs.sort(key=lambda primvar: primvar.GetPrimvarName() != "st")
        return colouring.paint(
            len(corners), materials, numbers, None, by_corner(pairs[0]) if pairs else None
        )

    def _material(self, prim: Usd.Prim) -> Material:
        bound = UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial()[0]
        surface = bound.ComputeSurfaceSource()[0] if bound else None
        diffuse = surface.GetInput("diffuseColor") if surface else None
        for source in diffuse.GetValueProducingAttributes() if diffuse else ():
            if not UsdShade.Output.IsOutput(source):
                return Material(colouring.rgba(source.Get(self._time), linear=True))
            file = UsdShade.Shader(source.GetPrim()).GetInput("file")
            for asset in file.GetValueProducingAttributes() if file else ():
                return Material(None, self._texture(asset.Get(self._time).path))
        return Material()

    def _texture(self, key: str) -> Texture | None:
        if key not in self._textures:
            self._textures[key] = None
            with colouring.if_valid():
                self._textures[key] = Texture(self._assets[key]())
        return self._textures[key]
