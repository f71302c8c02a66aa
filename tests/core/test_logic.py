import itertools
import json

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from semlens.core import And, Atom, Constraint, Entity, Formula, Not, Or, Probe, Query, Relation, Rule, Scene
from semlens.core import frechet_bounds as bounds

WORLDS = list(itertools.product([False, True], repeat=4))


def extend(inner):
    operands = st.lists(inner, min_size=2, max_size=3).map(tuple)
    return inner.map(Not) | operands.map(And) | operands.map(Or)


formulas = st.recursive(st.integers(0, 3).map(Atom), extend, max_leaves=8)
marginals = st.lists(st.integers(0, 20).map(lambda n: n / 20), min_size=4, max_size=4).map(np.array)


def truth_table(formula):
    """By Python's own operators, from the printed formula."""
    source = str(formula.substitute(lambda index: f"world[{index}]"))
    return np.array([eval(source, {"world": world}) for world in WORLDS])


def read_once(formula):
    return sum(map(str.isdigit, str(formula))) == len(formula.atoms())


@given(formulas)
def test_evaluation_and_crisp_bounds_match_the_truth_table(formula):
    table = truth_table(formula)
    assert [formula.evaluate(world.__getitem__) for world in WORLDS] == table.tolist()
    low, high = bounds(formula, np.array(WORLDS, dtype=float).T.__getitem__)
    assert (low == table).all() and (high == table).all()


@given(formulas, st.lists(st.sampled_from([True, False, None]), min_size=4, max_size=4))
def test_with_unknown_atoms_a_value_is_given_only_if_every_completion_has_it(formula, known):
    fits = [all(k in (None, w) for k, w in zip(known, world, strict=True)) for world in WORLDS]
    possible, value = set(truth_table(formula)[fits].tolist()), formula.evaluate(known.__getitem__)
    assert possible == {value} if value is not None else len(possible) == 2 or not read_once(formula)


@given(formulas, marginals)
def test_bounds_contain_every_joint_distribution_and_are_tight_without_repeats(formula, p):
    equalities = {"A_eq": np.vstack([np.array(WORLDS).T, np.ones(16)]), "b_eq": [*p, 1]}
    table = truth_table(formula).astype(float)
    least, most = linprog(table, **equalities).fun, -linprog(-table, **equalities).fun
    low, high = bounds(formula, p.__getitem__)
    assert -1e-9 <= low <= least + 1e-7 and most - 1e-7 <= high <= 1 + 1e-9
    if read_once(formula):
        assert (low, high) == pytest.approx((least, most), abs=1e-7)


@given(formulas)
def test_a_formula_survives_json(formula):
    assert Formula.from_json(json.loads(json.dumps(formula.to_json()))) == formula


def test_and_is_not_or():
    assert len({Atom(0) & Atom(1), Atom(0) | Atom(1), Atom(1) & Atom(0), Atom(0) & Atom(1)}) == 3


@given(formulas)
def test_a_crisp_violation_is_one_exactly_where_the_answer_breaks_the_truth_table(formula):
    constraint, table = Constraint(5, (Rule(4, formula),)), truth_table(formula)
    for answer in (False, True):
        answers = np.array([[*world, answer] for world in WORLDS], dtype=float)
        assert (constraint.violation(answers)[:, 0] == (table != answer)).all()
    assert [constraint.implied([*world, None])[0] for world in WORLDS] == table.tolist()


@given(formulas, st.booleans())
def test_a_one_way_rule_binds_only_where_its_formula_has_that_value(formula, only):
    constraint, table = Constraint(5, (Rule(4, formula, only),)), truth_table(formula)
    for answer in (False, True):
        answers = np.array([[*world, answer] for world in WORLDS], dtype=float)
        broken = (table == only) & (answer != only)
        assert (constraint.violation(answers)[:, 0] == broken).all()
        assert (constraint.enforce(answers)[:, 4] == np.where(broken, only, answer)).all()
    assert [constraint.implied([*world, None])[0] for world in WORLDS] == [only if t == only else None for t in table]


@given(formulas, marginals, st.floats(0, 1), st.booleans())
def test_enforcing_a_one_way_rule_leaves_no_violation(formula, p, answer, only):
    constraint = Constraint(5, (Rule(4, formula, only),))
    assert constraint.violation(constraint.enforce(np.append(p, answer))).max() < 1e-5


@given(formulas, marginals, st.floats(0, 1), st.sampled_from([None, True, False]))
def test_numpy_and_torch_agree(formula, p, answer, only):
    constraint, values = Constraint(5, (Rule(4, formula, only), Rule(4, ~Atom(0)))), np.append(p, answer)
    assert constraint.violation(torch.tensor(values)).tolist() == pytest.approx(constraint.violation(values).tolist())


def test_every_one_way_rule_on_a_target_is_enforced():
    either = Constraint(3, (Rule(2, Atom(0), only=True), Rule(2, Atom(1), only=True)))
    assert either.enforce(np.array([0.1, 0.9, 0.2])).tolist() == [0.1, 0.9, 0.9]


def test_descending_the_violation_satisfies_the_constraint():
    constraint = Constraint(4, (Rule(2, Atom(0) & ~Atom(1)), Rule(3, ~Atom(0))))
    logits = torch.tensor([2.0, -2.0, -1.0, 2.0], requires_grad=True)
    optimiser = torch.optim.Adam([logits], lr=0.05)
    assert constraint.violation(logits.sigmoid()).min() > 0.4
    for _ in range(200):
        optimiser.zero_grad()
        constraint.violation(logits.sigmoid()).square().sum().backward()
        optimiser.step()
    assert constraint.violation(logits.sigmoid()).max() < 0.01


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: And((Atom(0),)), "two or more"),
        (lambda: Formula.from_json(["xor", 0, 1]), "not a formula"),
        (lambda: Constraint(2, (Rule(2, Atom(0)),)), "outside 0 to 1"),
        (lambda: Constraint(2, (Rule(0, ~Atom(0)),)), "by itself"),
        (lambda: Constraint(2, (Rule(1, Atom(0)),)).violation(np.zeros(3)), r"expected shape \(..., 2\), got \(3,\)"),
        (lambda: Probe("k", "g", (Query((), "?"),), Constraint(2, (Rule(1, Atom(0)),))), "got 1 queries"),
        (lambda: Query((), "?", label="maybe"), "not among the choices"),
        (lambda: Entity("dog", confidence=2), "between 0 and 1"),
        (lambda: Entity("dog", xyxy=(5, 5, 1, 9)), "left, top, right, bottom"),
        (lambda: Scene((Entity("dog"),), (Relation(0, "on", 1),)), "outside the scene"),
    ],
)
def test_invalid_values_are_refused(build, message):
    with pytest.raises(ValueError, match=message):
        build()


def test_coverage_prefers_the_area_to_the_box():
    scene = Scene(width=10, height=10)
    assert scene.coverage(Entity("a", xyxy=(0, 0, 5, 4))) == 0.2
    assert scene.coverage(Entity("a", xyxy=(0, 0, 5, 4), area=5)) == 0.05
    assert scene.coverage(Entity("a")) is None
