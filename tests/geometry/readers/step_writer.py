"""STEP files of turned solids, in the ways that CAD programs cut them into faces."""

import math
from functools import cache

import numpy as np

X, Z = (1, 0, 0), (0, 0, 1)


def real(value):
    return f"{value:.15E}"


def flag(value):
    return ".T." if value else ".F."


class Step:
    """`unit` is in millimetres."""

    def __init__(self, unit=1, degrees=False):
        self.records, self.degrees = [], degrees
        length = self.add("(LENGTH_UNIT() NAMED_UNIT(*) SI_UNIT(.MILLI.,.METRE.))")
        angle = self.add("(NAMED_UNIT(*) PLANE_ANGLE_UNIT() SI_UNIT($,.RADIAN.))")
        length = length if unit == 1 else self.unit("INCH", "LENGTH", unit, length)
        angle = self.unit("DEGREE", "PLANE_ANGLE", math.pi / 180, angle) if degrees else angle
        self.context = self.add(
            f"(GEOMETRIC_REPRESENTATION_CONTEXT(3) GLOBAL_UNIT_ASSIGNED_CONTEXT(({length},{angle}))"
            " REPRESENTATION_CONTEXT('',''))"
        )
        self.application = self.add("APPLICATION_CONTEXT('')")

    def add(self, record):
        self.records.append(record)
        return f"#{len(self.records)}"

    def named(self, kind, *fields):
        listed = (f"({','.join(f)})" if isinstance(f, list) else f for f in fields)
        return self.add(f"{kind}('',{','.join(listed)})")

    def unit(self, name, kind, factor, base):
        powers = self.add(f"DIMENSIONAL_EXPONENTS({int(kind == 'LENGTH')}.,0.,0.,0.,0.,0.,0.)")
        measure = self.add(f"{kind}_MEASURE_WITH_UNIT({kind}_MEASURE({real(factor)}),{base})")
        return self.add(
            f"(CONVERSION_BASED_UNIT('{name}',{measure}) {kind}_UNIT() NAMED_UNIT({powers}))"
        )

    def point(self, xyz, kind="CARTESIAN_POINT"):
        return self.named(kind, [real(value) for value in xyz])

    def frame(self, origin=(0, 0, 0), z=Z, x=X):
        directions = (self.point(axis, "DIRECTION") for axis in (z, x))
        return self.named("AXIS2_PLACEMENT_3D", self.point(origin), *directions)

    def lathe(self, profile, halves=False, at=(0, 0, 0), splines=False):
        """A solid from an anticlockwise outline of (radius, height, bend), where `bend` is the
        angle of the arc to the next point. Its faces are rings, or else halves of them."""
        sides = (1, -1) if halves else (1,)

        def place(r, z, side=1):
            return np.add(at, (r * side, 0, z))

        @cache
        def vertex(r, z, side):
            return self.named("VERTEX_POINT", self.point(place(r, z, side)))

        def ends(*spots):
            return [vertex(r, z, side if r else 1) for r, z, side in spots]

        @cache
        def ring(r, z, side):
            circle = self.named("CIRCLE", self.frame(place(0, z)), real(r))
            if splines:  # a half circle, exactly
                corners = [(1, 0, 0), (1, 1, 0), (0, 1, 0), (-1, 1, 0), (-1, 0, 0)]
                poles = ",".join(
                    self.point(place(0, z) + np.multiply(c, r * side)) for c in corners
                )
                weights = ",".join(real(0.5 ** (k % 2 / 2)) for k in range(5))
                circle = self.add(
                    f"(BOUNDED_CURVE() B_SPLINE_CURVE(2,({poles}),.UNSPECIFIED.,.F.,.F.)"
                    " B_SPLINE_CURVE_WITH_KNOTS((3,2,3),(0.,1.,2.),.UNSPECIFIED.) CURVE()"
                    f" GEOMETRIC_REPRESENTATION_ITEM() RATIONAL_B_SPLINE_CURVE(({weights}))"
                    " REPRESENTATION_ITEM(''))"
                )
            spots = (r, z, side), (r, z, -side if halves else side)
            return self.named("EDGE_CURVE", *ends(*spots), circle, ".T.")

        @cache
        def meridian(a, b, side):
            if a[2]:
                centre, radius = arc(a, b)
                frame = self.frame(place(*centre, side), (0, -side, 0))
                curve = self.named("CIRCLE", frame, real(radius))
            else:
                heading = self.point(place(*b[:2], side) - place(*a[:2], side), "DIRECTION")
                start = self.point(place(*a[:2], side))
                curve = self.named("LINE", start, self.named("VECTOR", heading, "1."))
            spots = (*a[:2], side), (*b[:2], side)
            return self.named("EDGE_CURVE", *ends(*spots), curve, flag(a[2] >= 0))

        def bound(uses):
            uses = [self.named("ORIENTED_EDGE", "*", "*", e, flag(way)) for e, way in uses if e]
            return self.named("FACE_BOUND", self.named("EDGE_LOOP", uses), ".T.")

        faces = []
        for a, b in zip(profile, [*profile[1:], profile[0]], strict=True):
            for side in sides if a[0] or b[0] else ():
                low, high = ((p[0] and ring(*p[:2], side), p is a) for p in (a, b))
                loops = [[use] for use in (low, high) if use[0]]
                if halves:
                    loops = [[low, (meridian(a, b, -side), 1), high, (meridian(a, b, side), 0)]]
                surface, outward = self.surface(a, b, place)
                bounds = [bound(loop) for loop in loops]
                faces.append(self.named("ADVANCED_FACE", bounds, surface, flag(outward)))
        return self.named("MANIFOLD_SOLID_BREP", self.named("CLOSED_SHELL", faces))

    def surface(self, a, b, place):
        if a[2]:
            (ring, z), tube = arc(a, b)
            kind, *radii = ("TOROIDAL", ring, tube) if abs(ring) > 1e-9 else ("SPHERICAL", tube)
            frame = self.frame(place(0, z))
            return self.named(f"{kind}_SURFACE", frame, *map(real, radii)), a[2] > 0
        if a[1] == b[1]:
            return self.named("PLANE", self.frame(place(0, a[1]))), b[0] < a[0]
        slope = math.atan((b[0] - a[0]) / (b[1] - a[1]))
        fields = [self.frame(place(0, a[1]), (0, 0, math.copysign(1, slope or 1))), real(a[0])]
        fields += [real(abs(math.degrees(slope) if self.degrees else slope))] if slope else []
        return self.named("CONICAL_SURFACE" if slope else "CYLINDRICAL_SURFACE", *fields), b[1] > a[
            1
        ]

    def product(self, items):
        """Its definition and its representation."""
        context = self.named("PRODUCT_CONTEXT", self.application, "''")
        product = self.named("PRODUCT", "'it''s; a=/*'", "''", [context])
        formation = self.named("PRODUCT_DEFINITION_FORMATION", "''", product)
        stage = self.named("PRODUCT_DEFINITION_CONTEXT", self.application, "'design'")
        definition = self.named("PRODUCT_DEFINITION", "''", formation, stage)
        shape = self.named("SHAPE_REPRESENTATION", items, self.context)
        owner = self.named("PRODUCT_DEFINITION_SHAPE", "''", definition)
        self.add(f"SHAPE_DEFINITION_REPRESENTATION({owner},{shape})")
        return definition, shape

    def assembly(self, part, own, frames, backwards=False):
        """Copies of `part`, whose frame `own` is laid on each of `frames`."""
        whole, step = self.product(frames), -1 if backwards else 1
        for frame in frames:
            use = self.named("NEXT_ASSEMBLY_USAGE_OCCURRENCE", "''", "''", whole[0], part[0], "$")
            motion = self.named("ITEM_DEFINED_TRANSFORMATION", "''", *[own, frame][::step])
            relation = self.add(
                f"(REPRESENTATION_RELATIONSHIP('','',{','.join([part[1], whole[1]][::step])})"
                f" REPRESENTATION_RELATIONSHIP_WITH_TRANSFORMATION({motion})"
                " SHAPE_REPRESENTATION_RELATIONSHIP())"
            )
            owner = self.named("PRODUCT_DEFINITION_SHAPE", "''", use)
            self.add(f"CONTEXT_DEPENDENT_SHAPE_REPRESENTATION({relation},{owner})")
        return whole

    def __str__(self):
        records = "".join(f"#{n} = {record};\n" for n, record in enumerate(self.records, 1))
        return (
            "ISO-10303-21;\nHEADER;\nFILE_DESCRIPTION((''),'2;1'); /* the writer's */\n"
            "FILE_NAME('','',(''),(''),'','','');\nFILE_SCHEMA(('AUTOMOTIVE_DESIGN'));\nENDSEC;\n"
            f"DATA;\n{records}ENDSEC;\nEND-ISO-10303-21;\n"
        )


def arc(a, b):
    """The centre and radius of the bend from `a` to `b`."""
    start, end = complex(*a[:2]), complex(*b[:2])
    centre = (start + end) / 2 + 0.5j * (end - start) / math.tan(a[2] / 2)
    return (centre.real, centre.imag), abs(start - centre)


def turned_area(profile):
    """By Pappus's theorem."""
    area = 0
    for a, b in zip(profile, [*profile[1:], profile[0]], strict=True):
        line = np.linspace(complex(*a[:2]), complex(*b[:2]), 500)
        if a[2]:
            centre = complex(*arc(a, b)[0])
            line = centre + (line[0] - centre) * np.exp(1j * np.linspace(0, a[2], 500))
        area += math.pi * np.abs(np.diff(line)) @ (line[1:] + line[:-1]).real
    return area
