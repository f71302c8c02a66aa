import contextlib
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from pycocotools import mask as coco

from semlens.formats.masks import Outline

MASKS = arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=70))
SEEDED = settings(derandomize=True, deadline=None)


def outline(stored, height=20, width=30):
    return Outline(json.dumps(stored).encode(), height, width)


@SEEDED
@given(MASKS)
def test_a_packed_mask_unpacks_to_itself(mask):
    assert np.array_equal(np.asarray(Outline.of(mask)), mask)


@SEEDED
@given(MASKS, st.integers(1, 90), st.integers(1, 90))
def test_another_size_takes_the_pixel_at_each_centre(mask, height, width):
    rows, columns = (
        (2 * np.arange(new) + 1) * old // (2 * new) for old, new in zip(mask.shape, (height, width), strict=True)
    )
    assert np.array_equal(Outline.of(mask).at(height, width), mask[rows][:, columns])


def test_plain_runs_go_down_the_columns():
    assert np.asarray(outline({"size": [2, 3], "counts": [1, 2, 3]}, 2, 3)).tolist() == [[0, 1, 0], [1, 0, 0]]


@pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")
def test_polygons_are_drawn_as_pycocotools_draws_them():
    polygons = [[2, 3, 14, 2, 9, 15], [18, 4, 28, 4, 28, 18, 18, 18]]
    expected = coco.decode(coco.merge(coco.frPyObjects(polygons, 20, 30)))
    assert np.array_equal(np.asarray(outline([[1, 1, 5, 5], *polygons])), expected)
    assert outline(polygons).at(40, 60).sum() == pytest.approx(4 * expected.sum(), rel=0.05)


@pytest.mark.parametrize(
    "bad",
    [
        outline([[1, 2, 3, 4, 5, 6, 7]]),
        outline([[1, 2, 3, 4]]),
        outline([1, 2, 3, 4, 5, 6]),
        outline([[0, 0, 1e9, 0, 1e9, 1e9]]),
        outline([[0, 0, 30, 20] * 2000]),
        outline([[0, 0, 9, 0, 9, 9]], 0, 30),
        outline([[0, 0, 9, 0, 9, 9]], 10**6, 10**6),
        outline({"size": [10**6, 10**6], "counts": [10**12]}),
        outline({"size": [20, 30], "counts": [5, 5]}),
        outline({"size": [20, 30], "counts": [700, -100]}),
        outline({"size": [20, 30], "counts": [10**30]}),
        outline({"size": [20, 30], "counts": "o" * 500}),
        outline({"size": [20, 30], "counts": "é"}),
        outline({"counts": "0"}),
        Outline(b"[[0,0,1e999,0,5,5]]", 20, 30),
        Outline(b'{"a":' + b"[" * 100_000, 20, 30),
    ],
    ids=lambda bad: bytes(bad.json[:30]).decode(),
)
def test_a_malformed_mask_is_a_value_error(bad):
    with pytest.raises(ValueError, match=r"mask|polygon|run lengths"):
        np.asarray(bad)


@SEEDED
@given(
    st.lists(st.lists(st.floats(-40, 70), min_size=6, max_size=12), max_size=4)
    | st.fixed_dictionaries({"size": st.just([20, 30]), "counts": st.text() | st.lists(st.integers())})
)
def test_anything_gives_a_mask_of_the_right_shape_or_a_value_error(stored):
    with contextlib.suppress(ValueError):
        assert np.asarray(outline(stored)).shape == (20, 30)
