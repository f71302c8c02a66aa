import io
import operator
import random
import re
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
from PIL import Image

from semlens.core import Entity, Relation, Scene
from semlens.formats import Photo, Sample
from semlens.language.rewriting import TRANSFORMATIONS
from semlens.probes import rewrites
from semlens.probes.making import ProbeMaker
from semlens.probes.tools import Tools

ANIMALS = ("dog", "cat", "zebra", "giraffe", "horse", "elephant")
SEARCHED = frozenset([*ANIMALS, "person", "bus"])
NUMERALS = ["zero", "one", "two", "three", "four", "five", "six"]
BOUNDS = {
    "exactly": operator.eq, "not exactly": operator.ne, "at least": operator.ge, "no fewer than": operator.ge,
    "at most": operator.le, "no more than": operator.le, "more than": operator.gt, "over": operator.gt,
    "fewer than": operator.lt,
}  # fmt: skip


def sample(index):
    """Up to three small animals of one kind, and perhaps a tall man on one side of them."""
    rng = random.Random(index)
    animal, count, posture = rng.choice(ANIMALS), rng.randint(1, 3), rng.choice(["sitting", "standing"])
    entities = [Entity(animal, xyxy=(40, 10 + 25 * row, 56, 30 + 25 * row)) for row in range(count)]
    captions = [f"A {animal} jumps over a fence." if count == 1 else f"{NUMERALS[count]} {animal}s in a field"]
    if rng.random() < 0.6:
        left = rng.choice([3, 62])
        entities.append(Entity("person", xyxy=(left, 5, left + 34, 95)))
        captions += [f"A man {posture} on a sofa.", f"A man is feeding {'an' if animal[0] == 'e' else 'a'} {animal}."]
    scene = Scene(tuple(entities), (), 100, 100, SEARCHED)
    return Sample(f"{index}.png", Path(f"{index}.png"), scene, captions=tuple(captions))


SAMPLES = [sample(index) for index in range(150)]


def probes_of(samples, budget=48, view=None, seed=0, size=(8, 8)):
    maker, file = ProbeMaker(samples, seed, "clear", None, Tools()), io.BytesIO()
    Image.new("RGB", size).save(file, "PNG")
    photos = [Photo(file.getvalue() + each.name.encode()) for each in samples]
    return [maker.make(index, photo, view, ["rewrites"], budget, Counter()) for index, photo in enumerate(photos)]


@cache
def exported():
    made = zip(SAMPLES, probes_of(SAMPLES), strict=True)
    return [(each, query) for each, probes in made for probe in probes for query in probe.queries]


def matching(pattern):
    """Each image, match and truth. "Is it false that" inverts the label."""
    found = [
        (each, match, (query.label == "yes") == query.text.startswith("Is it true"))
        for each, query in exported()
        if (match := re.fullmatch(rf"Is it (?:true|false) that {pattern}\?", query.text))
    ]
    assert {truth for *_, truth in found} == {True, False}
    return found


def boxes(each, word):
    name = "person" if word in ("people", "man", "individual", "individuals") else word.removesuffix("s")
    return [entity.xyxy for entity in each.scene.entities if entity.name == name]


def test_every_transformation_is_exported_with_both_labels():
    seen = {(query.family, query.label) for _, query in exported()}
    assert seen == {(family, label) for family in ("plain", *TRANSFORMATIONS) for label in ("yes", "no")}
    assert tuple(rewrites.FAMILIES) == TRANSFORMATIONS


def test_no_common_form_leans_to_one_label():
    tally = Counter((query.form, query.label) for _, query in exported())
    totals = Counter(query.form for _, query in exported())
    assert {"pronoun_inverting: nobody", "noun_antonym: with no", "negation: no"} <= set(totals)
    for form, total in totals.items():
        assert abs(tally[form, "yes"] - tally[form, "no"]) <= 3 * total**0.5, form


def test_counts_are_labelled_as_the_scene_has_them():
    for each, match, truth in matching(rf"there (?:is|are) ({'|'.join(BOUNDS)}) (\w+) (\w+)"):
        value = int(match[2]) if match[2].isdigit() else NUMERALS.index(match[2])
        assert BOUNDS[match[1]](len(boxes(each, match[3])), value) == truth, match[0]
    for each, match, truth in matching(r"there are (more|fewer) (\w+) than (\w+)"):
        assert (len(boxes(each, match[2])) > len(boxes(each, match[3]))) == (truth == (match[1] == "more"))


def test_sides_and_sizes_are_labelled_as_the_boxes_have_them():
    for each, match, truth in matching(r"the (\w+) is (not )?to the (left|right) of the (\w+)"):
        (first,), (second,) = boxes(each, match[1]), boxes(each, match[4])
        assert (first[0] < second[0]) == (truth ^ bool(match[2]) ^ (match[3] == "right"))
    for _, match, truth in matching(r"the (\w+) appears (larger|bigger|smaller) than the \w+ in this \w+"):
        assert (match[1] not in ANIMALS) == (truth ^ (match[2] == "smaller"))


def test_telltale_rewrites_are_labelled_as_the_scene_has_them():
    for each, match, truth in matching(r"(?:there is )?(nobody|someone) (?:is )?feeding an? (\w+)"):
        assert bool(boxes(each, "man") and boxes(each, match[2])) == (truth == (match[1] == "someone"))
    for each, match, truth in matching(r"a man is feeding an? (\w+), with no (\w+) anywhere"):
        assert bool(boxes(each, match[1]) and not boxes(each, match[2])) == truth
    for each, match, truth in matching(r"the man is (not )?(sitting|standing) on a (?:sofa|couch)"):
        assert (f"A man {match[2]} on a sofa." in each.captions) == (truth ^ bool(match[1]))


@pytest.mark.parametrize("budget", [1, 2, 6, 48])
@pytest.mark.parametrize("view", [None, "a model"])
def test_labels_obey_the_rules_within_the_budget(budget, view):
    for probes in probes_of(SAMPLES[:20], budget, view):
        texts = [query.text for probe in probes for query in probe.queries]
        assert len(set(texts)) == len(texts) <= budget
        assert len({probe.group for probe in probes}) == len(probes)
        for probe in probes:
            labels = [query.label and query.label == "yes" for query in probe.queries]
            implied = probe.constraint.implied(labels)
            assert all(
                due in (None, labels[rule.target]) for rule, due in zip(probe.constraint.rules, implied, strict=True)
            )


def test_only_an_audit_asks_what_has_no_label():
    assert any(
        query.label is None for probes in probes_of(SAMPLES[:20], view="a model") for p in probes for query in p.queries
    )
    assert all(query.label for _, query in exported())


def test_captions_alone_give_both_labels_and_claim_no_absence():
    made = probes_of([replace(each, scene=None) for each in SAMPLES])
    queries = [query for probes in made for probe in probes for query in probe.queries]
    assert 0.4 < sum(query.label == "yes" for query in queries) / len(queries) < 0.6
    assert not any(re.search(r"\b(no|nobody|nothing)\b", query.text) for query in queries)


def test_one_photo_gets_what_is_sure_and_keeps_its_caption_as_parent():
    photo = Sample("a.png", Path("a.png"), captions=("A girl carrying a ladder.", "A gril on teh lawn."))
    [[probe]] = probes_of([photo])
    original, *others = probe.queries
    assert (original.text, original.label) == ("Is it true that there is a girl carrying a ladder?", "yes")
    assert original.parent == "A girl carrying a ladder."
    assert others
    assert all(query.label for query in others)


def test_a_second_man_stops_statements_about_the_man():
    photo = Sample("a.png", Path("a.png"), captions=("A man sitting on a bench.", "Two men in a park."))
    texts = [query.text for seed in range(8) for p in probes_of([photo], seed=seed)[0] for query in p.queries[:1]]
    assert texts
    assert not any("the man" in text for text in texts)


def test_boxes_of_a_turned_picture_give_no_left_or_right():
    made = probes_of(SAMPLES[:30], size=(8, 16))
    assert not any("left" in query.text for probes in made for probe in probes for query in probe.queries)


def test_a_scene_graph_gives_statements_of_attributes_and_relations():
    horse = Entity("horse", attributes={"brown": 1.0}, xyxy=(10, 40, 90, 95))
    scene = Scene((Entity("woman", xyxy=(30, 5, 60, 60)), horse), (Relation(0, "riding", 1),), 100, 100)
    [probes] = probes_of([Sample("a.png", Path("a.png"), scene)])
    true = {probe.queries[0].text for probe in probes if probe.queries[0].label == "yes"}
    assert {"Is it true that there is a brown horse?", "Is it true that a woman is riding a horse?"} <= true


def test_the_same_seed_gives_the_same_probes():
    assert probes_of(SAMPLES[:15]) == probes_of(SAMPLES[:15]) != probes_of(SAMPLES[:15], seed=1)
