from itertools import combinations, pairwise

import numpy as np
import pytest

from shapesearch_gui.rendering import palettes

# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
EYES = {
    "usual": np.eye(3),
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
XYZ = np.array([[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]])  # white is 1


def lab(colours, eye):
    linear = (np.array([palettes.rgb(colour) for colour in colours]) / 255) ** 2.2
    x, y, z = np.cbrt(XYZ @ np.clip(EYES[eye] @ linear.T, 0, 1))
    return np.column_stack([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("eye", EYES)
def test_colour_blind_eyes_tell_groups_and_axes_apart(eye):
    for colours in (palettes.GROUPS, palettes.AXES):
        seen = lab(colours, eye)
        assert min(np.linalg.norm(a - b) for a, b in combinations(seen, 2)) > 10
        assert min(np.linalg.norm(a - b) for a, b in pairwise(seen)) > 15


@pytest.mark.parametrize("eye", EYES)
def test_ramps_can_be_read_by_lightness_alone(eye):
    signed = palettes.SIGNED
    for ramp in (palettes.AMOUNT[::-1], palettes.HEAT, signed[:3], signed[:1:-1]):
        assert np.diff(lab(ramp, eye)[:, 0]).min() > 4


def test_a_scale_clips_and_greys_out_what_has_no_value():
    colours = palettes.ColourScale(palettes.HEAT, 2, 4).colours(np.array([0, 3, 9, np.nan]))
    expected = [*palettes.HEAT[::2], palettes.NO_VALUE]
    assert [palettes.as_hex(colour) for colour in colours] == expected
