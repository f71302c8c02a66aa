import random
from collections import Counter

import pytest

from semlens.core import Entity, Scene
from semlens.knowledge import LabelledWorld, related
from semlens.language import noun


@pytest.mark.parametrize(
    "pair",
    [
        "couch/sofa",
        "man/person",
        "dog/animal",
        "wheel/bus",
        "hand/person",
        "car/truck",
        "bear/teddy bear",
        "puppies/dog",
    ],
)
def test_synonyms_kinds_parts_and_lookalikes_are_related(pair):
    first, second = map(noun, pair.split("/"))
    assert related(first, second) and related(second, first)


@pytest.mark.parametrize("pair", ["dog/cat", "person/cow", "person/bear", "pizza/bus", "cat/catamaran"])
def test_other_things_are_not(pair):
    assert not related(*map(noun, pair.split("/")))


def scene(searched=None, **areas):
    entities = tuple(Entity(name, area=area) for name, area in areas.items())
    return Scene(entities, width=10, height=10, searched=searched and frozenset(searched.split()))


def judge(target, others=(), seed=0):
    world, rng, declined = LabelledWorld([target, *others]), random.Random(seed), Counter()
    present, absent = ([name.text for name in find(target, rng, declined)] for find in (world.present, world.absent))
    return present, absent, declined


def test_a_tiny_object_is_neither_present_nor_absent():
    present, absent, declined = judge(scene("dog cat kite", dog=30, cat=0.5))
    assert (present, absent, declined) == (["dog"], ["kite"], {"tiny or uncertain object": 1})


def test_doubtful_absences_are_declined():
    _, absent, declined = judge(scene("car truck person wheel book zebra", car=30))
    assert (absent, declined) == (["zebra"], {"absence in doubt": 3})


def test_a_monitor_labelled_tv_is_declined():
    assert judge(scene("tv laptop", tv=30, laptop=30))[0] == ["laptop"]
    assert judge(scene("tv laptop", tv=30))[0] == ["TV"]


def test_class_names_that_hold_logic_are_declined():
    assert judge(scene("helmet no_helmet class_3", helmet=30, no_helmet=30))[:2] == (["helmet"], [])


def test_an_open_scene_graph_vouches_only_for_conspicuous_absences():
    _, absent, _ = judge(scene(animal=40, crust=10), [scene(spoon=9)])
    assert "bus" in absent or "train" in absent
    assert not {"spoon", "dog", "zebra", "pizza"} & set(absent)


def test_a_picture_without_labels_proves_nothing():
    assert judge(scene("dog cat"))[:2] == ([], [])


def test_absent_things_are_those_that_come_with_the_present_ones():
    names = "zebra giraffe toaster"
    others = [scene(names, zebra=9, giraffe=9)] * 4 + [scene(names, toaster=9)] * 4
    firsts = Counter(judge(scene(names, zebra=30), others, seed)[1][0] for seed in range(50))
    assert firsts["giraffe"] > 45
