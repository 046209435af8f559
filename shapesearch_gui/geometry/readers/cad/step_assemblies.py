"""Check and prepare the assemblies of a parsed STEP file, before Open CASCADE builds them."""

from collections import defaultdict

from OCP.GeomToStep import GeomToStep_MakeAxis2Placement3d
from OCP.gp import gp_Ax2, gp_Ax3, gp_Trsf
from OCP.StepData import StepData_Factors, StepData_StepModel
from OCP.StepGeom import StepGeom_Axis2Placement3d
from OCP.StepRepr import StepRepr_ItemDefinedTransformation, StepRepr_NextAssemblyUsageOccurrence
from OCP.StepToGeom import StepToGeom

from shapesearch_gui.geometry.readers import scene
from shapesearch_gui.geometry.readers.scene import IDENTITY, Node


def prepare(model: StepData_StepModel) -> None:
    uses: dict[object, list[object]] = defaultdict(list)  # the products that each assembly places
    for entity in map(model.Value, range(1, model.NbEntities() + 1)):
        if type(entity) is StepRepr_ItemDefinedTransformation:
            _start_from_origin(entity)
        elif type(entity) is StepRepr_NextAssemblyUsageOccurrence:
            outer, inner = entity.RelatingProductDefinition(), entity.RelatedProductDefinition()
            if outer is not None and inner is not None:
                uses[outer].append(inner)
    placed = {product for products in uses.values() for product in products}
    uses[None] = [product for product in uses if product not in placed]
    # This refuses too many copies, which the kernel would spend hours on.
    scene.build(None, lambda n: Node(children=[(inner, IDENTITY) for inner in uses[n]]), None)


def _start_from_origin(motion: StepRepr_ItemDefinedTransformation) -> None:
    """Restate "lay frame A on frame B" as "lay the origin on B A^-1".

    The kernel computes A^-1 B, which is the same only if one of the frames is the origin.
    """
    items, factors = (motion.TransformItem1(), motion.TransformItem2()), StepData_Factors()
    if not all(isinstance(item, StepGeom_Axis2Placement3d) for item in items):
        return
    matrices = []
    for item in items:
        if (frame := StepToGeom.MakeAxis2Placement_s(item, factors)) is None:
            return
        matrices.append(matrix := gp_Trsf())
        matrix.SetDisplacement(gp_Ax3(), gp_Ax3(frame.Ax2()))
        if _is_identity(matrix):
            return
    target = gp_Ax2().Transformed(matrices[1].Multiplied(matrices[0].Inverted()))
    motion.SetTransformItem1(GeomToStep_MakeAxis2Placement3d(gp_Ax2(), factors).Value())
    motion.SetTransformItem2(GeomToStep_MakeAxis2Placement3d(target, factors).Value())


def _is_identity(matrix: gp_Trsf) -> bool:
    return all(abs(matrix.Value(i, j) - (i == j)) < 1e-12 for i in (1, 2, 3) for j in (1, 2, 3, 4))
