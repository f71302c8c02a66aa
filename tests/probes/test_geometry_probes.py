import re
from collections import Counter, defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from laid_out import made, maker, photo, queries, scene, thing
from PIL import Image

NAMES = ["dog", "cat", "zebra", "pizza", "laptop"]
# What each word says of the first thing's coordinate, against the second's.
MEANINGS = {
    "left": (0, -1), "right": (0, 1), "higher": (1, -1), "top of": (1, -1), "lower": (1, 1), "bottom": (1, 1),
    "closer to the camera": (2, -1), "nearer": (2, -1), "farther": (2, 1),
}  # fmt: skip
ROW = scene(thing("dog", 10, 5, depth=1), thing("cat", 80, 35, depth=2), thing("zebra", 150, 70, depth=4))


def understand(text, places):
    first, second = (places[name] for name in re.findall("|".join(NAMES), text))
    [(axis, sign)] = [meaning for word, meaning in MEANINGS.items() if word in text]
    return sign * (first[axis] - second[axis]) > 0


@given(
    st.lists(st.tuples(st.integers(5, 170), st.integers(5, 70), st.floats(1, 9)), min_size=2, max_size=5),
    st.integers(2, 60),
    st.integers(),
)
def test_labels_match_the_english_and_every_rule_holds_in_any_layout(spots, budget, seed):
    places = dict(zip(NAMES, spots, strict=False))
    one = scene(*(thing(name, x, y, depth=depth) for name, (x, y, depth) in places.items()))
    for probe in made("geometry", one, budget, seed=seed):
        assert len({query.text for query in probe.queries}) == len(probe.queries) <= budget
        assert all((query.label == "yes") == understand(query.text, places) for query in probe.queries)
        # Another picture, with things that are level, gives other answers to the same questions.
        other = {name: np.random.default_rng([abs(seed), i]).integers(0, 3, 3) for i, name in enumerate(NAMES)}
        for world in (places, other):
            answers = np.array([understand(query.text, world) for query in probe.queries], float)
            assert not probe.constraint.violation(answers).any()


def test_a_chain_gives_transitivity_that_binds_and_a_pair_gives_the_other_families():
    [probe] = made("geometry", ROW)
    implied = probe.constraint.implied([query.label == "yes" for query in probe.queries])
    assert {query.family for query in probe.queries} == {"plain", "transitivity"}
    assert Counter(implied) == {True: 3, None: 3}
    pair = queries("geometry", scene(thing("dog", 10), thing("cat", 90)))
    assert [query.family for query in pair] == ["plain", "opposite", "converse", "asymmetry"]


@pytest.mark.parametrize("budget", [2, 3, 7, 48])
def test_every_form_is_true_about_as_often_as_false(budget):
    one, labels = scene(*ROW.entities, thing("pizza", 110, 5, depth=8)), defaultdict(list)
    for seed in range(150):
        for query in queries("geometry", one, budget, seed=seed):
            labels[query.form].append(query.label == "yes")
    assert len(labels) == 12
    assert all(abs(sum(said) - len(said) / 2) <= 1.75 * len(said) ** 0.5 for said in labels.values())


def test_things_that_overlap_or_are_about_as_far_are_declined():
    declined = Counter()
    assert not queries("geometry", scene(thing("dog", 10, depth=5), thing("cat", 30, depth=5.5)), declined=declined)
    assert declined == {"no clear margin between two things": 3}


def test_boxes_that_may_belong_to_a_turned_picture_are_declined():
    assert not queries("geometry", ROW, shown=photo(picture=Image.new("RGB", (100, 200))))


def heights(scenes):
    probes = (maker(scenes).make(i, photo(i), None, ["geometry"], 48, Counter()) for i in range(len(scenes)))
    return [query for some in probes for probe in some for query in probe.queries]


def test_height_and_depth_are_not_exported_where_the_names_settle_them():
    usual = scene(thing("kite", 50, 5, depth=9), thing("dog", 50, 70, depth=2))
    assert not heights([usual] * 20)
    assert heights([scene(thing("cat", 50, 5), thing("dog", 50, 70))] * 20)
    assert heights([usual, scene(thing("dog", 50, 5), thing("kite", 50, 70))] * 10)


def test_plural_names_agree_with_their_verb():
    texts = [query.text.lower() for query in queries("geometry", scene(thing("scissors", 10), thing("cat", 90)))]
    assert [bool(re.search(r"\b(is the cat|are the scissors)\b", text)) for text in texts] == [True] * 4
