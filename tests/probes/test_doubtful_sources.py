"""Labels and captions as users really have them, from which a careless generator would make wrong labels."""

from collections import Counter
from dataclasses import replace

import pytest
from laid_out import maker, photo, scene, thing

from semlens.core import Entity
from semlens.language import compose, noun, parse
from semlens.probes.statements import sure_counts


def asked(kind, one=None, **fields):
    probes = maker([one], **fields).make(0, photo(0), None, [kind], 48, Counter())
    return {query.text: query.label for probe in probes for query in probe.queries}


def test_a_plain_caption_gives_its_count():
    assert asked("captions", captions=("Two zebras grazing in a field.",))["How many zebras are there?"] == "2"


@pytest.mark.parametrize(
    "caption",
    [
        "Two zebras grazing while a third looks on.",
        "Two cats on a bed and one on the floor.",
        "Two elephants walking with their baby.",
        "A red bus parked behind a blue one.",
        "Two dogs missing from the yard.",
    ],
)
def test_the_rest_of_a_caption_can_undo_its_count_or_colour(caption):
    assert not any(text.startswith(("How many", "What color")) for text in asked("captions", captions=(caption,)))


@pytest.mark.parametrize(
    "caption", ["A dog chasing a ball that is out of frame.", "A man riding a horse painted on a wall."]
)
def test_what_is_unseen_or_depicted_is_not_asked_about(caption):
    assert asked("captions", captions=(caption,)) == {}


def test_a_box_drawn_twice_is_not_counted_twice():
    def counts(*lefts):
        return sure_counts(maker([scene(*(thing("dog", left, size=30) for left in lefts))]).pairing.evidence(0))

    assert (counts(10, 90), counts(10, 11, 90)) == ({noun("dog"): 2}, {})


def test_a_count_needs_sure_instances_of_a_thing_that_was_searched_for():
    def counts(one):
        return sure_counts(maker([one]).pairing.evidence(0))

    dog, cat, guess = thing("dog", 10, size=30), thing("cat", 50, size=30), thing("dog", 90, size=30, confidence=0.15)
    assert counts(scene(dog, guess)) == {}
    assert counts(replace(scene(dog, cat), searched=frozenset(["dog"]))) == {noun("dog"): 1}


@pytest.mark.parametrize(("label", "name"), [("toilet-dirty", "toilet"), ("no-helmet", "person"), ("helmet", "person")])
def test_a_class_that_implies_another_leaves_its_absence_in_doubt(label, name):
    def lacks(present):
        one = scene(thing(present, 10))
        return maker([one]).pairing.evidence(0).world.rules_out(frozenset([name]), [noun(present)], noun(name))

    assert (lacks("giraffe"), lacks(label)) == (True, False)


def test_an_object_with_no_box_has_no_side():
    texts = asked("mirror", scene(thing("dog", 10), Entity("cat", area=5000)))
    assert any("dog" in text for text in texts)
    assert not any("the cat" in text for text in texts)


def test_class_names_and_requests_are_read_as_meant():
    assert noun("TrafficCone").indefinite == "a traffic cone"
    assert compose(~parse("Can you tell me if there is a dog?")) is None


def test_things_that_overlap_are_only_further_to_the_left():
    texts = asked("geometry", scene(thing("dog", 10, size=50), thing("cat", 50, size=50)))
    assert texts
    assert all("further to the" in text for text in texts)
