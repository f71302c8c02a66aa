import random
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semlens.core import Entity, Probe, Query, Scene
from semlens.formats import Photo, Sample
from semlens.probes import ProbeMaker, Tools
from semlens.probes.captions import FAMILIES

SEARCHED = frozenset(["person", "horse", "dog", "cat", "zebra", "bus", "toilet", "bed", "kite"])
WORLD = [
    ("A man riding a horse on a beach.", ["person", "horse"]),
    ("A black cat lying on a bed in a bedroom.", ["cat", "bed"]),
    ("Two zebras grazing in a field.", ["zebra", "zebra"]),
    ("A red bus driving down a street at night.", ["bus"]),
    ("A bathroom with a white toilet.", ["toilet"]),
    ("A woman standing in a kitchen.", ["person"]),
]


def sample(*captions: str, things: list[str] | None = None, name: str = "a.jpg") -> Sample:
    entities = tuple(Entity(thing, area=2000) for thing in things or ())
    scene = Scene(entities, width=100, height=100, searched=SEARCHED) if things else None
    return Sample(name, Path(name), scene, captions=captions)


def world(size: int, scenes: bool) -> list[Sample]:
    drawn = random.Random(0).choices(WORLD, k=size)
    return [sample(text, things=things if scenes else None, name=f"{i}.jpg") for i, (text, things) in enumerate(drawn)]


def probes(samples: list[Sample], budget: int = 48, seed: int = 0) -> list[Probe]:
    maker = ProbeMaker(samples, seed, "clear", None, Tools())
    return [
        probe
        for index, each in enumerate(samples)
        for probe in maker.make(index, Photo(each.name.encode()), None, ["captions"], budget, Counter())
    ]


def queries(samples: list[Sample]) -> list[Query]:
    return [query for probe in probes(samples) for query in probe.queries]


def answers(*captions: str, things: list[str] | None = None) -> dict[str, str | None]:
    return {query.text: query.label for query in queries([sample(*captions, things=things)])}


@pytest.mark.parametrize(
    ("caption", "question", "answer"),
    [
        ("A man riding a horse.", "Is there a man riding a horse?", "yes"),
        ("A man riding a horse.", "What is the man riding?", "horse"),
        ("A lady holding an umbrella.", "Who is holding an umbrella?", "woman"),
        ("A boy riding a wave.", "What is the boy doing?", "surfing"),
        ("Three giraffes in a field.", "How many giraffes are there?", "3"),
        ("Two men riding horses.", "How many people are riding horses?", "2"),
        ("A girl in a pink jacket.", "What color is the girl's jacket?", "pink"),
        ("A puppy sleeping on a couch.", "What kind of animal is sleeping on the couch?", "dog"),
        ("A woman cooking in a kitchen.", "Where is the woman cooking?", "kitchen"),
        ("A clock tower at night.", "When was this picture taken, in the daytime or at night?", "night"),
    ],
)
def test_one_caption_is_enough_for_each_family(caption: str, question: str, answer: str) -> None:
    assert answers(caption)[question] == answer


@pytest.mark.parametrize(
    ("question", "caption", "against"),
    [
        ("What color is the bus?", "A red bus on a street.", "An orange bus on a street."),
        ("What color is the bus?", "A red bus on a street.", "Two buses on a street."),
        ("What color is the cat?", "A black cat on a bed.", "A black and white photo of a cat."),
        ("How many zebras are there?", "Two zebras in a field.", "Three zebras in a field."),
        ("How many zebras are there?", "Two zebras in a field.", "A herd of zebras in a field."),
        ("What is the man holding?", "A man holding a kite.", "A man holding a bottle."),
        ("What is the man holding?", "A man holding a kite.", "A man holding a kite and a bag."),
        ("What is the man holding?", "A man holding a kite.", "A man talking to another man."),
        ("Who is riding a horse?", "A man riding a horse.", "A woman riding a horse."),
        ("Where is the dog?", "A dog in a field.", "A dog on a beach."),
    ],
)
def test_a_second_caption_can_leave_the_answer_in_doubt(question: str, caption: str, against: str) -> None:
    assert question in answers(caption)
    assert question not in answers(caption, against)


def test_among_several_captions_one_is_not_believed_alone() -> None:
    others = "A man in a park.", "A man standing outside."
    assert "What is the man holding?" not in answers("A man holding a kite.", *others)
    assert answers("A man holding a kite.", *others, things=["person", "kite"])["What is the man holding?"] == "kite"


def test_the_scene_overrules_a_caption() -> None:
    assert "How many zebras are there?" not in answers("Two zebras in a field.", things=["zebra"] * 3)
    assert "What is the man riding?" not in answers("A man riding a horse.", things=["person", "person", "horse"])


def test_what_is_not_mentioned_is_not_absent() -> None:
    captions = "A man riding a horse.", "A cat lying on a bed."
    found = queries([sample(captions[i % 2], name=f"{i}.jpg") for i in range(30)])
    assert found
    assert not [query for query in found if query.form == "C"]


@pytest.mark.parametrize("scenes", [True, False])
def test_another_images_caption_is_asked_as_often_as_its_own(scenes: bool) -> None:
    samples = world(120, scenes)
    own = {each.name: each.captions[0] for each in samples}
    claims = [query for query in queries(samples) if query.form == "C"]
    assert len(claims) > 100
    assert all((query.label == "yes") == (query.parent == own[query.images[0]]) for query in claims)
    assert Counter(query.label for query in claims)["yes"] * 2 == len(claims)


def test_a_usual_colour_is_no_as_often_as_yes() -> None:
    colours = random.Random(0).choices(["brown", "black", "white"], [45, 28, 27], k=600)
    found = queries([sample(f"A {colour} horse.", name=f"{i}.jpg") for i, colour in enumerate(colours)])
    labels = Counter(query.label for query in found if query.text == "Is the horse brown?")
    assert labels.total() > 100
    assert 0.4 < labels["yes"] / labels.total() < 0.6


def test_every_family_is_made_and_wrong_answers_differ() -> None:
    found = queries(world(60, scenes=True))
    assert {query.family for query in found} == set(FAMILIES)
    assert all(query.parent and query.wrong != query.label for query in found)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(1, 14), st.booleans(), st.sampled_from([2, 3, 6, 48]), st.integers(0, 99))
def test_labels_keep_every_rule_within_the_budget(size: int, scenes: bool, budget: int, seed: int) -> None:
    made = probes(world(size, scenes), budget, seed)
    assert made == probes(world(size, scenes), budget, seed)
    for probe in made:
        labels = [query.label for query in probe.queries]
        assert len(labels) <= budget
        assert probe.constraint.rules
        targets = {rule.target for rule in probe.constraint.rules}
        for rule in probe.constraint.rules:
            assert targets.isdisjoint(rule.formula.atoms())
            if probe.queries[rule.target].choices:
                assert rule.implied([label == "yes" for label in labels].__getitem__) in (
                    None,
                    labels[rule.target] == "yes",
                )
            else:
                assert labels[rule.target] == labels[rule.formula.atoms()[0]]
