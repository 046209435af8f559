"""Opens the photos, screenshots and drawings that users search with. Pillow loads on first use."""

import math
import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from shapesearch_gui.errors import ReadError

if TYPE_CHECKING:
    from PIL.Image import Image

Box = tuple[float, float, float, float]  # left, top, right, bottom, in 0..1 of the upright picture

_FORMATS = {  # by Pillow's names
    "JPEG": (".jpg", ".jpeg", ".jfif"),
    "PNG": (".png",),
    "WEBP": (".webp",),
    "HEIF": (".heic", ".heif"),
    "AVIF": (".avif",),
    "BMP": (".bmp",),
    "GIF": (".gif",),
    "TIFF": (".tif", ".tiff"),
}
PICTURE_SUFFIXES = tuple(suffix for suffixes in _FORMATS.values() for suffix in suffixes)
MOST_PIXELS = 150_000_000
_TOO_LARGE = f"The picture is larger than the limit of {MOST_PIXELS // 10**6} megapixels."
_LIGHT = 220  # a drawing whose mean grey level is above this would vanish on white


def is_picture(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() in PICTURE_SUFFIXES


def open_picture(path: str | os.PathLike[str], least_side: int = 0) -> "Image":
    """The picture, upright, in RGB or RGBA. Its content decides the format, not its name.

    With `least_side`, a large JPEG is decoded at a smaller size, which is several times as quick.
    """
    import pi_heif
    from PIL import Image, UnidentifiedImageError

    pi_heif.register_heif_opener(thumbnails=False)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # on sizes below our limit, and on damaged EXIF
            with Image.open(path, formats=list(_FORMATS)) as image:
                if least_side:
                    image.draft(None, (least_side, least_side))
                return upright(image)
    except Image.DecompressionBombError as error:
        raise ReadError(_TOO_LARGE) from error
    except UnidentifiedImageError as error:
        kinds = ", ".join(suffixes[0] for suffixes in _FORMATS.values())
        raise ReadError(f"The file is not a picture that can be read ({kinds}).") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or str(error).strip().rstrip(".")
        raise ReadError(f"The picture cannot be read: {cause}.") from error


def upright(image: "Image") -> "Image":
    """A copy of an image of any mode, turned as its EXIF data says, in RGB or RGBA."""
    from PIL import ImageOps

    if image.width * image.height > MOST_PIXELS:
        raise ReadError(_TOO_LARGE)
    if not image.width * image.height:
        raise ReadError("The picture is empty.")
    image = ImageOps.exif_transpose(image)
    if image.mode[0] in "IF":
        image = _in_8_bits(image)
    mode = "RGBA" if image.has_transparency_data else "RGB"
    return image if image.mode == mode else image.convert(mode)


def cropped(image: "Image", box: Box | None) -> "Image":
    """The whole pixels that the box touches."""
    if box is None:
        return image
    left, top, right, bottom = check_box(box)
    width, height = image.size
    corner = int(left * width), int(top * height)
    return image.crop((*corner, math.ceil(right * width), math.ceil(bottom * height)))


def check_box(box: Box) -> Box:
    if len(box) != 4 or not (0 <= box[0] < box[2] <= 1 and 0 <= box[1] < box[3] <= 1):
        raise ReadError(
            "A box is left, top, right and bottom, each from 0 to 1, with left below right and "
            f"top below bottom, not {', '.join(f'{side:g}' for side in box)}."
        )
    return box


def opaque(image: "Image") -> "Image":
    """An RGB or RGBA image in RGB: on white, or on black if what is drawn is itself near white."""
    from PIL import Image, ImageStat

    if image.mode == "RGB":
        return image
    alpha = image.getchannel("A")
    ground = Image.new("RGB", image.size, "white")
    if alpha.getbbox():
        drawn = ImageStat.Stat(image.convert("L"), alpha)
        if drawn.mean[0] - drawn.stddev[0] > _LIGHT:  # dark lines on a white fill show on white
            ground.paste("black", (0, 0, *image.size))
    ground.paste(image, mask=alpha)
    return ground


def squared(image: "Image", side: int) -> "Image":
    """An RGB square that shows the whole image, filled out with the colour of its border."""
    import numpy as np
    from PIL import Image, ImageOps

    size = [max(round(length * side / max(image.size)), 1) for length in image.size]
    small = opaque(image).resize((size[0], size[1]), Image.Resampling.BICUBIC, reducing_gap=3)
    pixels = np.asarray(small)
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    return ImageOps.pad(small, (side, side), color=tuple(np.median(border, 0).astype(int).tolist()))


def _in_8_bits(image: "Image") -> "Image":
    """A grey image of wider numbers, scaled to 0..255. Pillow would cut them off at 255."""
    import numpy as np
    from PIL import Image

    levels = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
    scale = 255 / (65535 if image.mode.startswith("I;16") else max(float(levels.max()), 1e-9))
    grey = Image.fromarray((levels.clip(0) * scale + 0.5).astype(np.uint8))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(levels != image.info["transparency"]))
    return grey
