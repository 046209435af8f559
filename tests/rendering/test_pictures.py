from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

from shapesearch_gui.errors import ReadError
from shapesearch_gui.rendering import pictures
from shapesearch_gui.rendering.pictures import cropped, is_picture, opaque, open_picture, squared


def flag():
    """White, with a red upper left quarter. turned.heic holds it on its side, as a phone would."""
    image = Image.new("RGB", (96, 64), "white")
    image.paste("red", (0, 0, 48, 32))
    return image


def assert_alike(found, expected):
    assert (found.mode, found.size) == (expected.mode, expected.size)
    assert np.abs(np.asarray(found, int) - np.asarray(expected)).mean() < 4


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        *((f"a{suffix}", "RGB") for suffix in (".JPG", ".png", ".webp", ".avif", ".bmp", ".tif")),
        ("a.jpg", "CMYK"),
        ("a.png", "P"),
        ("a.gif", "P"),
    ],
)
def test_every_format_and_mode_gives_the_same_picture(tmp_path, name, mode):
    flag().convert(mode).save(tmp_path / name)
    assert is_picture(name)
    assert_alike(open_picture(tmp_path / name), flag())


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp", "a.tif"])
def test_exif_rotation_is_applied(tmp_path, name):
    exif = Image.Exif()
    exif[274] = 6
    flag().transpose(Image.Transpose.ROTATE_90).save(tmp_path / name, exif=exif)
    assert_alike(open_picture(tmp_path / name), flag())


def test_heic_is_read_and_turned_once():
    assert_alike(open_picture(Path(__file__).with_name("turned.heic")), flag())


def test_content_decides_the_format(tmp_path):
    flag().save(tmp_path / "a.jpg", "WEBP")
    assert_alike(open_picture(tmp_path / "a.jpg"), flag())


def test_16_bit_grey_is_not_cut_off(tmp_path):
    grey = flag().convert("L")
    Image.fromarray(np.asarray(grey, np.uint16) * 257).save(tmp_path / "a.png")
    assert_alike(open_picture(tmp_path / "a.png"), grey.convert("RGB"))


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
@pytest.mark.parametrize(("ink", "ground"), [("black", 255), ("white", 0)])
def test_a_drawing_on_a_transparent_ground_stays_visible(tmp_path, mode, ink, ground):
    drawing = Image.new("RGBA", (40, 40), ink)
    drawing.putalpha(0)
    ImageDraw.Draw(drawing).line((0, 20, 40, 20), ink, 3)
    drawing.convert(mode).save(tmp_path / "a.png")
    shown = np.asarray(opaque(open_picture(tmp_path / "a.png")), int)
    assert (shown[0] == ground).all()
    assert (abs(shown[20] - ground) > 240).all()


def test_a_box_is_cut_out_and_a_senseless_one_refused():
    assert cropped(flag(), (0, 0, 0.5, 0.5)).getcolors() == [(48 * 32, (255, 0, 0))]
    assert cropped(flag(), (0.5, 0.5, 0.5001, 0.5001)).size == (1, 1)
    for box in [(0.5, 0, 0.5, 1), (0, 0, 96, 64), (0, float("nan"), 1, 1), (0, 0, 1)]:
        with pytest.raises(ReadError, match="A box is"):
            cropped(flag(), box)


def test_a_large_jpeg_is_decoded_no_smaller_than_asked(tmp_path):
    flag().resize((1920, 1280)).save(tmp_path / "a.jpg")
    assert open_picture(tmp_path / "a.jpg", 300).size == (480, 320)


def test_bad_files_name_their_cause(tmp_path, monkeypatch):
    flag().save(tmp_path / "whole.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "whole.png").read_bytes()[:-90])
    (tmp_path / "text.png").write_text("<html>")
    causes = {"cut": "cannot be read: .*truncated", "text": "not a picture", "gone": "No such file"}
    for name, cause in causes.items():
        with pytest.raises(ReadError, match=cause):
            open_picture(tmp_path / f"{name}.png")
    monkeypatch.setattr(pictures, "MOST_PIXELS", 6000)
    with pytest.raises(ReadError, match="larger than the limit"):
        open_picture(tmp_path / "whole.png")


def test_a_picture_is_squared_without_distortion():
    wide = Image.new("RGB", (200, 50), "blue")
    wide.paste("red", (80, 5, 120, 45))
    colours = np.asarray(squared(wide, 100))
    red = np.argwhere(colours[..., 0] > 128)
    assert np.ptp(red, axis=0).tolist() == pytest.approx([19, 19], abs=1)
    assert colours[0, 0].tolist() == [0, 0, 255]
    assert squared(Image.new("RGBA", (5000, 1)), 100).size == (100, 100)
