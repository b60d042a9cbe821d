"""Prepares a screenshot or photo for a model: upright, bounded in size, and without metadata."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import Image, ImageOps

from twosource.integrations.errors import ServiceError

MAX_PIXELS = 80_000_000
LONG_SIDE = 2000  # pixels
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF")
_TALL = 2.5  # height to width: more than any phone's screen, so a scrolling screenshot
_OVERLAP = 60  # pixels, so that a line on a cut is whole in one of the parts


@contextmanager
def opened(body: bytes) -> Iterator[Image.Image]:
    """Open an image by its header. Raises ServiceError, also if its pixels turn out damaged."""
    too_large = ServiceError(
        "too_large", f"It has more than {MAX_PIXELS // 10**6} megapixels: send a smaller copy."
    )
    try:
        with Image.open(io.BytesIO(body), formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            yield image
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError, ValueError):
        raise ServiceError("unusable", "It is a damaged image: send it again.") from None


def parts(body: bytes, most: int) -> tuple[list[Image.Image], int]:
    """Return an image's first `most` parts from the top, and how many it has.

    Only a tall image has several, since shrinking it whole would make its text illegible.
    """
    with opened(body) as original:
        image = _on_white(ImageOps.exif_transpose(original))
    if image.height <= max(image.width * _TALL, LONG_SIDE):
        image.thumbnail((LONG_SIDE, LONG_SIDE))
        return [image], 1
    image.thumbnail((LONG_SIDE, image.height))
    step = LONG_SIDE - _OVERLAP
    count = math.ceil((image.height - _OVERLAP) / step)
    tops = range(0, min(count, most) * step, step)
    boxes = ((0, top, image.width, min(top + LONG_SIDE, image.height)) for top in tops)
    return [image.crop(box) for box in boxes], count


def _on_white(image: Image.Image) -> Image.Image:
    """Return the image in RGB. A plain conversion makes transparency black, and 16 bits white."""
    if image.mode == "I;16":
        image = image.point(lambda value: value / 256)
    colours, paper = image.convert("RGBA"), Image.new("RGB", image.size, "white")
    paper.paste(colours, mask=colours)
    return paper
