import random
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy_world import THINGS, understand

from semlens.core import And, Not, Or
from semlens.language import noun
from semlens.probes import Subject
from semlens.probes.logic import logic_probe


def probe(truths, budget=48, seed=0, wording="clear", labelled=True):
    subjects = [Subject(noun(thing), truth, labelled) for thing, truth in zip(THINGS, truths, strict=False)]
    return logic_probe("a.jpg", subjects, budget, random.Random(seed), wording)


@given(
    st.lists(st.booleans(), min_size=3, max_size=6),
    st.integers(7, 90),
    st.integers(),
    st.sampled_from(["clear", "paper"]),
)
def test_labels_match_the_english_and_satisfy_the_constraint(truths, budget, seed, wording):
    made = probe(truths, budget, seed, wording)
    present = {thing for thing, truth in zip(THINGS, truths, strict=False) if truth}
    labels = [query.label == "yes" for query in made.queries]
    assert len({query.text for query in made.queries}) == len(made.queries) == budget
    assert [understand(query.text, present) for query in made.queries] == labels
    assert not made.constraint.violation(np.array(labels, dtype=float)).any()


def test_48_questions_hold_the_ten_forms_and_every_family():
    queries = probe([True, True, False, False]).queries
    binary = {f"{a} {word} {b}" for a in ("A", "not A") for b in ("B", "not B") for word in ("and", "or")}
    assert binary | {"not A", "not B", "A and object", "A or absent object"} <= {query.form for query in queries}
    assert {query.family for query in queries} == {
        "plain", "not", "and", "or", "object", "absent_object", "de_morgan", "order", "three_operands",
    }  # fmt: skip


@pytest.mark.parametrize("truths", [[True, False, False], [True, True, False], [True, True, False, False]])
def test_yes_and_no_are_balanced_under_each_connective(truths):
    labels = defaultdict(list)
    for made in (probe(truths, seed=seed) for seed in range(30)):
        for rule in made.constraint.rules:
            labels[type(rule.formula)].append(made.queries[rule.target].label == "yes")
    assert np.mean(labels[And] + labels[Or] + labels[Not]) == pytest.approx(0.5, abs=0.03)
    for connective in (And, Or):
        assert np.mean(labels[connective]) == pytest.approx(0.5, abs=0.08)


def test_few_subjects_give_fewer_questions_not_repeats():
    assert [len(probe(truths).queries) for truths in ([True], [True, False])] == [2, 24]


def test_the_models_own_answers_are_no_labels():
    assert {query.label for query in probe([True, False, True], labelled=False).queries} == {None}
