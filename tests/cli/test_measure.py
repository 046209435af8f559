import json

import pytest
import trimesh

from shapesearch_gui.cli import main


def test_measure_lists_bores_and_sections_and_names_what_it_cannot_measure(tmp_path, capfd):
    washer, cloud = tmp_path / "washer.stl", tmp_path / "cloud.ply"
    mesh = trimesh.creation.annulus(4.2, 8, 1.6, sections=24)
    mesh.export(washer)
    trimesh.PointCloud(mesh.vertices).export(cloud)
    assert main(["measure", "--json", "--section", "y", str(washer), str(cloud)]) == 1
    first, second = map(json.loads, capfd.readouterr().out.splitlines())
    found = [(one["kind"], round(one["diameter"], 4)) for one in first["cylinders"]]
    assert found == [("bore", 8.4), ("shaft", 16)]
    assert first["sections"][0]["area"] == pytest.approx(2 * 3.8 * 1.6)
    assert "point cloud" in second["error"]
    assert main(["measure", "--section", "z=nan", str(washer)]) == 2
