import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from semlens.formats.clevr import read_clevr


def solid(x=240, y=160, ahead=10.5, size="large", shape="sphere"):
    return {"shape": shape, "size": size, "color": "red", "material": "metal", "pixel_coords": [x, y, ahead]}


def scene(*objects, name="a.png"):
    return {"image_filename": name, "objects": objects}


def entities(*objects):
    return read_clevr(json.dumps(scene(*objects)))["a.png"].entities


def test_the_three_layouts_give_the_same_scenes():
    scenes = [scene(solid()), scene(name="b.png")]
    whole = read_clevr(json.dumps({"info": {}, "scenes": scenes}, indent=1))
    assert read_clevr("\r\n\r\n".join(map(json.dumps, scenes))) == whole
    assert read_clevr(json.dumps(scenes[0], indent=1)) == {"a.png": whole["a.png"]}
    assert whole["b.png"].searched == {"cube", "sphere", "cylinder"}


def test_a_box_follows_from_the_lens_and_depth_is_distance_from_the_camera():
    middle, aside = entities(solid(), solid(x=450))
    assert middle.xyxy == pytest.approx((205, 125, 275, 195))
    assert set(middle.attributes) == {"large", "red", "metal"}
    assert (middle.depth, aside.depth) == pytest.approx((10.5, (10.5**2 + 4.2**2) ** 0.5))


def test_a_hidden_object_has_no_area():
    front, behind = entities(solid(), solid(ahead=12, size="small"))
    assert (front.area, behind.area) == (entities(solid())[0].area, 0)


@given(st.floats(-1e6, 1e6), st.floats(-1e6, 1e6), st.floats(0.01, 1e6), st.sampled_from(["cube", "cylinder"]))
def test_boxes_stay_within_the_picture(x, y, ahead, shape):
    left, top, right, bottom = entities(solid(x, y, ahead, shape=shape))[0].xyxy
    assert 0 <= left <= right <= 480
    assert 0 <= top <= bottom <= 320


@pytest.mark.parametrize(
    ("text", "place"),
    [
        (json.dumps({"scenes": [scene(), scene(solid(ahead=0), name="b")]}), r"pixel_coords\[2\].*scenes\[1\]"),
        (json.dumps(scene()) + "\n\n" + json.dumps(scene()), "listed twice in line 3"),
        (json.dumps(scene()) + '\n{"objects": [', "line 2"),
        (json.dumps(scene(solid(shape="cone"))), r"objects\[0\]\.shape"),
        ("5", "Expected `object"),
    ],
)
def test_a_fault_is_named_with_its_place(text, place):
    with pytest.raises(ValueError, match=place):
        read_clevr(text)
