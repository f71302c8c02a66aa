import math
from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import semlens
from semlens.core import Atom, Constraint, Rule
from semlens.language import noun, question
from semlens.probes.forms import CLAUSE_FORMS

NOUNS = {"A": noun("dog"), "B": noun("cat"), "C": noun("bus")}
FORMULAS = {question(f.substitute(NOUNS.get)): f for f in [*map(Atom, NOUNS), *(form.formula for form in CLAUSE_FORMS)]}
ANSWERS = st.dictionaries(st.sampled_from(list(FORMULAS)), st.floats(0.02, 0.98), min_size=1, max_size=8)
WORLDS = [dict(zip(NOUNS, values, strict=True)) for values in product([False, True], repeat=3)]


def overturned(answers, says):
    return sum(abs(math.log(p / (1 - p))) for text, p in answers.items() if says(text) != (p > 0.5))


@given(ANSWERS, st.booleans())
def test_projected_answers_are_true_of_one_world_and_overturn_the_least(answers, keep_plain):
    result = semlens.project(answers, keep_plain=keep_plain)
    plain = {text: p for text, p in answers.items() if isinstance(FORMULAS[text], Atom) and keep_plain}
    allowed = [w for w in WORLDS if all(FORMULAS[text].evaluate(w.get) == (p > 0.5) for text, p in plain.items())]
    assert {text: result[text] for text in plain} == plain
    assert any(all(FORMULAS[text].evaluate(w.get) == (p > 0.5) for text, p in result.items()) for w in allowed)
    least = min(overturned(answers, lambda text, w=w: FORMULAS[text].evaluate(w.get)) for w in allowed)
    assert overturned(answers, lambda text: result[text] > 0.5) == pytest.approx(least, rel=0.01, abs=1e-4)


def test_answers_that_agree_are_left_alone_and_a_missing_one_is_filled_in():
    answers = {"Is there a dog?": 0.9, "Is there a cat?": 0.7, "Is there a dog and a cat?": 0.65}
    assert semlens.project(answers | {"Is there no cat?": None, "Is it dark?": None}) == pytest.approx(
        answers | {"Is there no cat?": 0.3, "Is it dark?": None}
    )


def test_a_missing_answer_is_filled_in_only_if_it_follows():
    either = {"Is there a dog or a cat?": 0.9, "Is there a cat?": None}
    assert semlens.project(either | {"Is there a dog?": 0.9})["Is there a cat?"] is None
    assert semlens.project(either)["Is there a cat?"] is None
    assert semlens.project(either | {"Is there no dog?": 0.8})["Is there a cat?"] == 0.9
    assert semlens.project({"Is there a cat?": None}, keep_plain=False) == {"Is there a cat?": None}


@pytest.mark.parametrize("value", [70, "yes", "0.5", [1], np.ones(2), 10**400])
def test_what_is_no_probability_is_refused(value):
    with pytest.raises(semlens.SemlensError, match=r"The answer to 'Is it dark\?' is"):
        semlens.project({"Is it dark?": value})


def test_an_answer_under_an_id_is_refused():
    with pytest.raises(semlens.SemlensError, match="The question 7 is not text"):
        semlens.project({7: 0.5})


@given(st.sampled_from(CLAUSE_FORMS), st.lists(st.floats(0, 1) | st.just(0.5), min_size=4, max_size=4))
def test_an_enforced_constraint_is_satisfied_on_numpy_and_torch(form, values):
    constraint = Constraint(4, (Rule(3, form.formula.substitute("ABC".index)),))
    enforced = constraint.enforce(np.array(values))
    assert enforced[:3].tolist() == values[:3]
    assert constraint.violation(enforced)[0] < 1e-5
    assert constraint.implied((enforced > 0.5).tolist()) == [enforced[3] > 0.5]
    assert constraint.enforce(torch.tensor(values, dtype=torch.float64)).tolist() == pytest.approx(enforced.tolist())
