from collections import Counter
from dataclasses import replace

import pytest
from laid_out import maker, scene, thing

from semlens.core import Relation
from semlens.probes.referents import referents


def named(one, **fields):
    return {found.text: found for found in referents(maker([one], **fields).pairing.evidence(0), Counter())}


@pytest.mark.parametrize(
    ("entities", "expected"),
    [
        ([thing("dog", 10), thing("cat", 90)], {"the dog", "the cat"}),
        ([thing("dog", 10), thing("dog", 90)], {"the dog on the left", "the dog on the right", "the dogs"}),
        ([thing("computer mouse", 10), thing("computer mouse", 20)], {"the computer mice"}),
        ([thing("car", 10), thing("truck", 90)], set()),
        ([thing("dog", 10), thing("dog", 90, confidence=0.4)], set()),
        ([thing("dog", 10), thing("dog", 11, confidence=0.4)], {"the dog"}),
        ([thing("person", 10), thing("person", 90, crowd=True)], set()),
        ([thing("dog", 10, size=5), thing("cat", 90, size=40, area=250)], set()),
        ([thing("person", 0, size=30)], set()),
        ([thing("keyboard", 10), thing("laptop", 90)], {"the laptop"}),
        ([thing("toaster", 10), thing("person", 90)], {"the person"}),
        ([thing("no helmet", 10), thing("dining table", 90)], set()),
        (
            [thing("cube", 10, attributes="large blue metal"), thing("cube", 20, attributes="small cyan metal")],
            {"the large cube", "the small cube"},
        ),
    ],
)
def test_a_name_is_used_only_where_it_leaves_no_doubt(entities, expected):
    assert set(named(scene(*entities))) == expected


@pytest.mark.parametrize(
    ("entities", "expected"),
    [
        ([thing(name, 10 + 25 * i) for i, name in enumerate(["sky", "tail", "window", "dogs", "beef"])], set()),
        ([thing("dog", 10), thing("dog", 11)], {"the dog"}),
        ([thing("dog", 10), thing("animal", 90)], set()),
        ([thing("man", 10), thing("woman", 90)], {"the man", "the woman"}),
        ([thing("man", 10), thing("people", 90)], set()),
        ([thing("man", 10), thing("shirt", 90)], set()),
        ([thing("man", 10, attributes="white"), thing("man", 90, attributes="black")], set()),
        ([thing("car", 10)], set()),
        ([thing("car", 10, attributes="red"), thing("van", 90, attributes="white")], set()),
        ([thing("car", 10, attributes="red"), thing("car", 90)], set()),
    ],
)
def test_a_scene_graph_is_not_trusted_to_list_everything(entities, expected):
    assert set(named(scene(*entities, complete=False))) == expected


def test_a_graphs_label_needs_something_said_of_it_besides_its_side():
    graph = scene(thing("cat", 10), thing("bed", 40), thing("sink", 90), complete=False)
    relations = (Relation(0, "on", 1), Relation(2, "to the right of", 0))
    assert set(named(replace(graph, relations=relations))) == {"the cat", "the bed"}


def test_a_small_second_one_widens_the_box_so_that_the_label_holds_for_either():
    assert named(scene(thing("dog", 10, size=40), thing("dog", 150, size=4)))["the dog"].box[2] == pytest.approx(0.77)


def test_a_label_that_is_often_a_guess_needs_a_caption_or_to_dominate_the_picture():
    small, large = scene(thing("oven", 10)), scene(thing("oven", 10, size=70))
    assert (set(named(small)), set(named(large))) == (set(), {"the oven"})
    assert set(named(small, captions=("A kitchen with an oven.",))) == {"the oven"}
    assert not named(large, captions=("A kitchen.", "A dishwasher.", "A small room."))


def test_captions_vouch_for_a_small_thing_and_reveal_a_second_one():
    one = scene(thing("fork", 10, size=11), thing("dog", 90))
    assert set(named(one)) == {"the dog"}
    assert set(named(one, captions=("Two puppies and a fork.",))) == {"the fork"}
