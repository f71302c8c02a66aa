import io
import re
import unicodedata

import datasets
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from semlens.augmentation.pictures import Pictures
from semlens.core import Edit, ImageError
from semlens.formats import Photo, decode

MIRRORED = Edit("mirrored", lambda: Image.new("RGB", (8, 4), "blue"))
NAMES = st.lists(
    st.sampled_from(["a", "A", "/", "\\", "..", ".", "_", "-", " ", "é", "e\u0301", "𠀀" * 70, "con", ".jpg", ".png"]),
    min_size=1,
).map("".join)


def encoded(format="JPEG", mode="RGB", **options):
    Image.linear_gradient("L").resize((64, 32)).convert(mode).save(buffer := io.BytesIO(), format, **options)
    return buffer.getvalue()


JPEG = encoded()


def name_of(name, data=JPEG, edit=None):
    return Pictures(name, Photo(data)).file_name(edit)


def test_a_plain_name_is_kept_and_others_stay_recognisable():
    assert name_of("000000139.jpg") == "images/000000139.jpg"
    assert name_of("trips/IMG 7.JPG").startswith("images/trips_IMG_7-")
    assert name_of("COCO_val2014_09.jpg").startswith("images/COCO_Val2014_09-")
    assert name_of("猫.jpg").startswith("images/猫-")
    assert re.fullmatch(r"images/a-\w+\.png", name_of("a.jpg", encoded("PNG")))


@given(st.lists(NAMES, unique=True, max_size=6))
def test_names_are_safe_and_distinct_on_any_file_system_even_for_equal_bytes(names):
    found = [name_of(name, edit=edit) for name in names for edit in (None, MIRRORED)]
    assert len({unicodedata.normalize("NFD", name).casefold() for name in found}) == len(found)
    for name in found:
        assert re.fullmatch(r"images/(?!con\.)[^\W_][\w-]*\.jpg", name)
        assert len(name.encode()) <= 255


@pytest.mark.parametrize(
    "names", [("a.jpg", "A.jpg"), ("x/a.jpg", "x_a.jpg"), ("a.png", "a.gif"), ("a.jpg", "../a.jpg")]
)
def test_names_that_look_alike_stay_apart(names):
    for edit in (None, MIRRORED):
        assert len({name_of(name, edit=edit).lower() for name in names}) == 2


def test_an_earlier_exports_edit_does_not_take_the_name_of_a_new_one():
    edited = name_of("a.jpg", edit=MIRRORED)
    assert name_of(edited.removeprefix("images/")) != edited


def test_no_name_makes_datasets_see_a_split(tmp_path):
    (tmp_path / "images").mkdir()
    for word in (word for words in datasets.data_files.SPLIT_KEYWORDS.values() for word in words):
        for form in ("{}.jpg", "{}/a.jpg", "coco_{}2014_1.jpg", "1{}.jpg", "CLEVR_{}_5.jpg", "a {}.x.jpg"):
            for edit in (None, MIRRORED):
                (tmp_path / name_of(form.format(word), edit=edit)).touch()
    assert datasets.data_files.get_data_patterns(str(tmp_path)) == {"train": ["**"]}


@pytest.mark.parametrize("data", [JPEG, encoded(progressive=True), encoded("PNG", "L"), encoded("WEBP")], ids=range(4))
def test_an_ordinary_original_keeps_its_bytes_and_only_named_files_are_made(data):
    pictures = Pictures("a", Photo(data))
    assert pictures.files() == {}
    original, edited = pictures.file_name(None), pictures.file_name(MIRRORED)
    assert pictures.files()[original] == data
    assert decode(pictures.files()[edited]).size == (8, 4)


def turned():
    (exif := Image.Exif())[0x0112] = 6
    return encoded(exif=exif)


@pytest.mark.parametrize(
    "data", [turned(), encoded(mode="CMYK"), encoded("PNG", "RGBA"), encoded("TIFF")], ids=range(4)
)
def test_a_picture_that_loaders_would_read_differently_is_saved_as_upright_rgb(data):
    pictures = Pictures("a", photo := Photo(data))
    name = pictures.file_name(None)
    saved = Image.open(io.BytesIO(pictures.files()[name]))
    assert (saved.mode, saved.size, dict(saved.getexif())) == ("RGB", photo.picture.size, {})
    assert Image.registered_extensions()[name[-4:]] == saved.format


def test_a_truncated_file_is_not_passed_on():
    pictures = Pictures("a.jpg", Photo(JPEG[:-20]))
    pictures.file_name(None)
    with pytest.raises(ImageError, match="damaged"):
        pictures.files()


def fails(read):
    try:
        read()
    except ImageError:
        return True
    return False


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 2}])
@given(
    st.floats(0, 1), st.integers(0, 40), st.sampled_from([b"", b"\0", b"\xff", b"\xff\xc4", b"\xff\xd3", b"\xff\xd9"])
)
def test_a_jpeg_is_refused_exactly_when_it_cannot_be_decoded(options, place, cut, put):
    whole = encoded(**options)
    data = whole[: int(place * len(whole))] + put + whole[int(place * len(whole)) + cut :]

    def export():
        pictures = Pictures("a.jpg", Photo(data))
        pictures.file_name(None)
        pictures.files()

    assert fails(export) == fails(lambda: decode(data))
