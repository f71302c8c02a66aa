import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from semlens.core import ImageError
from semlens.formats import decode, images

RAMP = Image.linear_gradient("L").resize((64, 32))
COLOUR = Image.merge("RGB", (RAMP, RAMP.rotate(180), Image.new("L", RAMP.size, 90)))


def saved(image, kind, **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def deep(scale, dtype):
    return Image.fromarray((np.asarray(RAMP, dtype=float) * scale).astype(dtype))


def turned(kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(COLOUR.transpose(Image.Transpose.ROTATE_90), kind, exif=exif)


CASES = {
    "rotated JPEG": (turned("JPEG"), COLOUR),
    "rotated TIFF": (turned("TIFF"), COLOUR),
    "rotated WebP": (turned("WEBP"), COLOUR),
    "CMYK": (saved(COLOUR.convert("CMYK"), "JPEG"), COLOUR),
    "palette": (saved(COLOUR.quantize(), "GIF"), COLOUR),
    "animation": (saved(COLOUR, "PNG", save_all=True, append_images=[COLOUR.rotate(180)]), COLOUR),
    "grey": (saved(RAMP, "PNG"), RAMP),
    "16-bit PNG": (saved(deep(257, "uint16"), "PNG"), RAMP),
    "16-bit big-endian TIFF": (saved(deep(257, ">u2"), "TIFF"), RAMP),
    "12 bits in 16": (saved(deep(16, "uint16"), "TIFF"), RAMP),
    "float": (saved(deep(1 / 255, "float32"), "TIFF"), RAMP),
    "opaque alpha": (saved(COLOUR.convert("RGBA"), "PNG"), COLOUR),
    "black on nothing": (saved(Image.merge("LA", (Image.new("L", RAMP.size), RAMP)), "PNG"), RAMP.rotate(180)),
}


@pytest.mark.parametrize("case", CASES)
def test_a_file_decodes_to_what_a_viewer_shows(case):
    data, expected = CASES[case]
    image = decode(data)
    assert (image.mode, image.size) == ("RGB", expected.size)
    assert np.abs(np.asarray(image, dtype=float) - np.asarray(expected.convert("RGB"))).mean() < 4


@pytest.mark.parametrize("data", [b"", b"<html>", b"%!PS-Adobe-3.0 EPSF-3.0\n", saved(COLOUR, "JPEG")[:-60]])
def test_a_damaged_file_is_an_image_error(data):
    with pytest.raises(ImageError, match="damaged"):
        decode(data)


@pytest.mark.parametrize("edge", [11_500, 20_000])
def test_an_oversized_image_is_refused_from_its_header(edge):
    with pytest.raises(ImageError, match="over the limit of 120 megapixels"):
        decode(f"P5 {edge} {edge} 255 ".encode())


def test_an_oversized_file_is_not_read(tmp_path, monkeypatch):
    monkeypatch.setattr(images, "MAX_BYTES", 3)
    (tmp_path / "a.png").write_bytes(b"1234")
    with pytest.raises(ImageError, match="over the limit"):
        images.read_bytes(tmp_path / "a.png")


@pytest.mark.filterwarnings("ignore")
@given(st.sampled_from(["CMYK", "palette", "grey", "rotated WebP"]), st.integers(30), st.integers(0, 255))
def test_a_changed_byte_gives_a_picture_or_an_image_error(case, place, value):
    data = bytearray(CASES[case][0])
    data[place % len(data)] = value
    try:
        assert decode(bytes(data)).mode == "RGB"
    except ImageError as error:
        assert "damaged" in str(error) or "limit" in str(error)
