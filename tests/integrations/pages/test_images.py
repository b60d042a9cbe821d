"""What a model is shown of a screenshot or photo."""

import io

import pytest
from PIL import Image

from standins.readers import image
from twosource.integrations.documents.kinds import Kind, kind_of
from twosource.integrations.errors import ServiceError
from twosource.integrations.pages.pdf.scans import draw


def shown(data, most=10):
    return [Image.open(io.BytesIO(part)) for part in draw(data, most).images]


@pytest.mark.parametrize("form", ["PNG", "JPEG", "WEBP", "GIF"])
def test_each_format_is_known_by_its_content_and_shown_as_a_jpeg(form):
    assert kind_of(data := image(form, (60, 40)), "notes.txt") is Kind.IMAGE
    assert [(part.format, part.size) for part in shown(data)] == [("JPEG", (60, 40))]


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic" + bytes(99), "HEIC"),
        (b"\0\0\0\x18ftypheix\0\0\0\0mif1heix" + bytes(99), "HEIC"),
        (b"\0\0\0\x18ftypmif1\0\0\0\0mif1heic" + bytes(99), "HEIC"),
        (image("BMP"), "BMP"),
        (image("TIFF"), "TIF"),
    ],
    ids=["heic", "heix", "mif1", "bmp", "tiff"],
)
def test_other_formats_are_refused_by_name(data, name):
    with pytest.raises(ServiceError, match=f"{name} format.*save it as PNG or JPEG"):
        kind_of(data, "photo.jpg")


def test_a_photo_is_turned_upright_and_loses_its_metadata():
    photo, exif = Image.new("RGB", (80, 40), "white"), Image.Exif()
    photo.paste("black", (0, 0, 40, 40))
    exif[0x0112], exif[0x010F] = 6, "Acme phones"  # turn clockwise; the maker
    photo.save(data := io.BytesIO(), "JPEG", exif=exif, comment="Acme comment")
    [part] = shown(data.getvalue())
    assert part.size == (40, 80)
    assert part.getpixel((20, 10))[0] < 20 < 235 < part.getpixel((20, 70))[0]
    assert b"Acme" not in draw(data.getvalue(), 1).images[0]


@pytest.mark.parametrize(
    ("mode", "colour", "grey"), [("RGBA", (0, 0, 0, 0), 255), ("I;16", 128 * 256, 128)]
)
def test_transparency_and_deep_greys_keep_their_look(mode, colour, grey):
    Image.new(mode, (16, 16), colour).save(data := io.BytesIO(), "PNG")
    assert shown(data.getvalue())[0].getpixel((8, 8)) == pytest.approx((grey,) * 3, abs=2)


@pytest.mark.parametrize(
    ("size", "sizes"),
    [
        ((3000, 1500), [(2000, 1000)]),
        ((1000, 2200), [(909, 2000)]),
        ((100, 2000), [(100, 2000)]),
        ((100, 4000), [(100, 2000), (100, 2000), (100, 120)]),
    ],
)
def test_a_large_image_is_shrunk_and_a_tall_one_is_cut_with_overlaps(size, sizes):
    assert [part.size for part in shown(image("PNG", size))] == sizes


def test_parts_past_the_limit_are_counted():
    scan = draw(image("PNG", (20, 9000)), 2)
    assert (len(scan.images), scan.page_count) == (2, 5)


@pytest.mark.parametrize("side", [9000, 20_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    head = bytearray(image("GIF"))
    head[6:10] = side.to_bytes(2, "little") * 2
    with pytest.raises(ServiceError, match="more than 80 megapixels"):
        draw(bytes(head), 1)


@pytest.mark.parametrize("form", ["PNG", "JPEG", "WEBP", "GIF"])
def test_an_image_that_is_cut_off_is_called_damaged(form):
    Image.effect_noise((200, 200), 50).save(data := io.BytesIO(), form)
    with pytest.raises(ServiceError, match="damaged image"):
        draw(data.getvalue()[:5000], 1)
