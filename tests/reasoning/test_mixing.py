from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from semlens.language.rewriting import Relation, label
from semlens.reasoning.mixing import converse, mix, vote

PROBABILITY = st.sampled_from([0.0, 0.1, 0.5, 0.9, 1.0]) | st.floats(0, 1)
RELATION = st.sampled_from(get_args(Relation))


def mixed(original, answers, weight=0.5, denied=False):
    return mix(original, [vote(converse(relation, denied), original, said) for relation, said in answers], weight)


@pytest.mark.parametrize(
    ("original", "answers", "expected"),
    [
        (0.6, [("equivalent", 0.2)], 0.4),
        (0.6, [("opposite", 0.9)], 0.35),
        (0.4, [("equivalent", 0.9), ("opposite", 0.3)], 0.6),
        (0.6, [("contrary", 0.9)], 0.35),
        (0.6, [("entailed", 0.2)], 0.4),
        (0.3, [("contrary", 0.1), ("entailed", 0.9)], 0.3),
        (0.1, [("contrary", 0.6)], 0.1),
        (0.8, [("equivalent", 0.6), ("contrary", 0.8), ("contrary", 0.2), ("opposite", None)], 0.6),
        (0.7, [], 0.7),
    ],
)
def test_worked_values(original, answers, expected):
    assert mixed(original, answers) == pytest.approx(expected)
    assert mixed(1 - original, answers, denied=True) == pytest.approx(1 - expected)


def test_the_weight_is_the_share_of_the_versions():
    assert [mix(0.8, [0.0], weight) for weight in (0, 0.25, 1)] == pytest.approx([0.8, 0.6, 0])


@given(PROBABILITY)
def test_a_tie_keeps_the_models_answer(said):
    assert (mixed(said, [("opposite", said)]) > 0.5) == (said > 0.5)


@given(st.booleans(), st.booleans(), st.lists(st.tuples(RELATION, st.booleans())), PROBABILITY)
def test_a_consistent_and_certain_model_is_unchanged(truth, denied, drawn, weight):
    answers = [(name, float(free if label(name, truth) is None else label(name, truth))) for name, free in drawn]
    assert mixed(float(truth != denied), answers, weight, denied) == float(truth != denied)


@given(PROBABILITY, st.lists(st.tuples(st.sampled_from(["contrary", "entailed"]), PROBABILITY)), PROBABILITY)
def test_one_way_versions_never_speak_for_a_statement(original, answers, weight):
    assert 0 <= mixed(original, answers, weight) <= original + 1e-6


@given(PROBABILITY, st.lists(st.tuples(RELATION, st.none() | PROBABILITY)), PROBABILITY)
def test_versions_that_say_nothing_leave_the_mixture_as_it_is(original, answers, weight):
    result = mixed(original, answers, weight)
    assert 0 <= result <= 1
    assert mixed(original, [*answers, ("contrary", 0.3), ("entailed", 0.7), ("opposite", None)], weight) == result
