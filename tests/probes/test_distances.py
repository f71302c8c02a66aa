import json
from collections import Counter

import numpy as np
import pytest
from laid_out import queries, scene, thing
from PIL import Image

from semlens.core import InputError
from semlens.probes.distances import check_depth

PETS = scene(thing("dog", 60, size=30), thing("cat", 80, size=30))


def metres():
    """A floor that comes towards the camera, with the dog in front of the cat."""
    depths = np.repeat(np.linspace(9, 2, 100, dtype=np.float32)[:, None], 200, axis=1)
    depths[40:70, 80:110], depths[40:70, 60:86] = 6, 3
    return depths


def folder(path, values, depths, suffix=".npy", count=1):
    (path / "depth.json").write_text(json.dumps({"values": values}))
    for file in (path / f"{index}{suffix}" for index in range(count)):
        np.save(file, depths) if suffix.endswith(".npy") else Image.fromarray(depths).save(file)
    return path


def nearest(depth, one=PETS, declined=None):
    """Who the labels say is nearer."""
    return {
        "dog" if ((q.text.index("dog") < q.text.index("cat")) != ("farther" in q.text)) == (q.label == "yes") else "cat"
        for q in queries("geometry", one, depth=depth, declined=declined)
    }


@pytest.mark.parametrize(
    ("values", "depths", "suffix"),
    [
        ("distance", metres(), ".npy"),
        ("distance", metres()[None, ::2, ::2], ".png.npy"),
        ("distance", (metres() * 1000).astype(np.uint16), ".png"),
        ("inverse", 40 / metres() - 4, ".tif"),
    ],
)
def test_every_format_and_convention_gives_the_same_order(tmp_path, values, depths, suffix):
    check_depth(str(folder(tmp_path, values, depths, suffix)), images=["0.png"])
    assert nearest(tmp_path) == {"dog"}


def test_a_mask_is_used_before_the_middle_of_the_box(tmp_path):
    rim, depths = np.zeros((100, 200), bool), metres()
    rim[40:44, 80:110], depths[40:44, 86:110], depths[40:44, 80:86] = True, 1, 1
    masked = scene(PETS.entities[0], thing("cat", 80, size=30, mask=rim))
    assert nearest(folder(tmp_path, "distance", depths), masked) == {"cat"}


@pytest.mark.parametrize("hole", [0, np.nan, np.inf, -1])
def test_holes_are_not_distances(tmp_path, hole):
    depths = metres()
    depths[40:52, 86:110] = hole
    assert nearest(folder(tmp_path, "distance", depths)) == {"dog"}
    depths[40:62, 86:110] = hole
    assert not nearest(folder(tmp_path, "distance", depths))


def test_the_wrong_convention_is_refused_and_gives_no_labels(tmp_path):
    with pytest.raises(InputError, match='Set "values" to "distance"'):
        check_depth(str(folder(tmp_path, "inverse", metres(), count=5)))
    assert not nearest(tmp_path, declined=(declined := Counter()))
    assert declined["the depth map looks inverted"] == 1


@pytest.mark.parametrize(
    ("depths", "suffix", "reason"),
    [
        (metres().T, ".npy", "the depth map does not fit the picture"),
        (metres(), "x.npy", "no depth map"),
        (np.array([[{}, {}], [{}, {}]]), ".npy", "the depth map cannot be read"),
    ],
)
def test_an_unusable_map_is_counted(tmp_path, depths, suffix, reason):
    assert not nearest(folder(tmp_path, "distance", depths, suffix), declined=(declined := Counter()))
    assert declined[reason] == 1


@pytest.mark.parametrize(
    ("values", "depths", "suffix", "message"),
    [
        ("metres", metres(), ".npy", "depth.json is not valid"),
        ("distance", metres().astype(np.uint8), ".png", "not one channel of 16 bits"),
        ("distance", np.zeros((4, 4, 3)), ".npy", r"shape \(4, 4, 3\)"),
        ("distance", metres(), "x.npy", "no depth map for any image"),
    ],
)
def test_a_bad_folder_fails_before_the_job(tmp_path, values, depths, suffix, message):
    with pytest.raises(InputError, match=message):
        check_depth(str(folder(tmp_path, values, depths, suffix)), images=["0.png"])


def test_there_is_no_default_convention(tmp_path):
    with pytest.raises(InputError, match=r"Create .*depth\.json"):
        check_depth(str(tmp_path))
