import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close

from semlens.core import And, Atom, Constraint, Not, Or, Rule
from semlens.training.losses import ConstraintViolation, FrechetCompatibility, pairs

A, B = Atom(0), Atom(1)
LOGIC = Constraint(6, (Rule(2, A & B), Rule(3, A | B), Rule(4, ~A), Rule(5, A & ~B)))
# The bounds are 0.7 to 0.8 for "A and B", 0.9 to 1 for "A or B", 0.1 for "not A", and 0.1 to 0.2 for "A and not B".
WORKED = [0.9, 0.8, 0.4, 0.95, 0.6, 0.7]


def extend(inner):
    operands = st.lists(inner, min_size=2, max_size=3).map(tuple)
    return inner.map(Not) | operands.map(And) | operands.map(Or)


formulas = st.recursive(st.integers(0, 2).map(Atom), extend, max_leaves=5)
rules = st.lists(st.builds(Rule, st.integers(3, 4), formulas, st.sampled_from([None, True, False])), max_size=4)
# Sixteenths add without rounding, so ties at a half are met exactly.
probabilities = st.lists(st.integers(0, 16).map(lambda n: n / 16), min_size=5, max_size=5)


def interval(formula, p):
    """Fréchet's inequalities in plain Python, folded over two operands at a time."""
    if isinstance(formula, Atom):
        return p[formula.key], p[formula.key]
    if isinstance(formula, Not):
        low, high = interval(formula.operand, p)
        return 1 - high, 1 - low
    (low, high), *rest = [interval(operand, p) for operand in formula.operands]
    for least, most in rest:
        if isinstance(formula, And):
            low, high = max(0, low + least - 1), min(high, most)
        else:
            low, high = max(low, least), min(1, high + most)
    return low, high


def gradient(loss, values, constraint):
    values = torch.tensor(values, requires_grad=True)
    loss(values, constraint).backward()
    return values.grad.tolist()


def test_frechet_compatibility_matches_worked_values():
    # The means are 0.75, 0.95, 0.1 and 0.15, so the goals are 1, 1, 0 and 0.
    expected = [(0.4 - 1) ** 2, (0.95 - 1) ** 2, 0.6**2, 0.7**2]
    assert_close(FrechetCompatibility("none")(torch.tensor(WORKED), LOGIC), torch.tensor(expected))
    assert FrechetCompatibility()(torch.tensor(WORKED), LOGIC).item() == pytest.approx(1.2125 / 4)
    # 2 (p - goal) for each target, and nothing for the operands.
    assert gradient(FrechetCompatibility("sum"), WORKED, LOGIC) == pytest.approx([0, 0, -1.2, -0.1, 1.2, 1.4], abs=1e-6)


@pytest.mark.parametrize(
    ("rule", "operands", "expected"),
    [
        (Rule(2, A), [0.5, 0], 0.4**2),  # A mean of a half counts as no.
        (Rule(2, A & B), [0.6, 0.6], 0.4**2),  # The bounds are 0.2 to 0.6: two weak yeses make a no.
        (Rule(2, A, only=True), [0.9, 0], 0.6**2),
        (Rule(2, A, only=True), [0.1, 0], 0),  # The widened bounds, 0.1 to 1, would ask for a yes.
        (Rule(2, ~A, only=False), [0.9, 0], 0.4**2),
        (Rule(2, ~A, only=False), [0.1, 0], 0),  # The widened bounds, 0 to 0.9, would ask for a no.
        (Rule(2, A & B, only=False), [0.6, 0.6], 0),  # The mean says no, but the answers leave the target free.
        (Rule(2, A & B, only=True), [0.6, 0.6], 0),  # The answers ask for a yes, and the mean does not.
    ],
)
def test_frechet_compatibility_at_ties_and_on_one_way_rules(rule, operands, expected):
    loss = FrechetCompatibility()(torch.tensor([*operands, 0.4]), Constraint(3, (rule,)))
    assert loss.item() == pytest.approx(expected)


def test_violation_matches_worked_values():
    distances = torch.tensor([0.7 - 0.4, 0, 0.6 - 0.1, 0.7 - 0.2])
    assert_close(ConstraintViolation(squared=False, reduction="none")(torch.tensor(WORKED), LOGIC), distances)
    assert ConstraintViolation()(torch.tensor(WORKED), LOGIC).item() == pytest.approx((0.09 + 0.25 + 0.25) / 4)
    # The terms are (A + B - 1 - p2)², (p4 - 1 + A)² and (p5 - 1 + B)², whose slopes are 0.6, 1 and 1.
    assert gradient(ConstraintViolation(reduction="sum"), WORKED, LOGIC) == pytest.approx([1.6, 1.6, -0.6, 0, 1, 1])


def test_a_detached_operand_still_learns_as_another_rules_target():
    chain = Constraint(3, (Rule(1, A), Rule(2, B)))
    loss = ConstraintViolation(detach_operands=True, reduction="sum")
    assert gradient(loss, [0.9, 0.6, 0.1], chain) == pytest.approx([0, 2 * (0.6 - 0.9), 2 * (0.1 - 0.6)])


@settings(max_examples=60)
@given(rules, st.lists(probabilities, min_size=1, max_size=3), st.booleans(), st.booleans())
def test_both_losses_match_plain_python(rules, rows, squared, detach):
    def compatibility(rule, p):
        goal = sum(interval(rule.formula, p)) / 2 > 0.5
        free = rule.only is not None and rule.implied(lambda index: p[index] > 0.5) != goal
        return 0.0 if free else (p[rule.target] - goal) ** 2

    def violation(rule, p):
        low, high = interval(rule.formula, p)
        under = 0.0 if rule.only is False else low - p[rule.target]
        over = 0.0 if rule.only is True else p[rule.target] - high
        return max(0.0, under, over) ** (1 + squared)

    for loss, reference in [
        (FrechetCompatibility("none"), compatibility),
        (ConstraintViolation(squared=squared, detach_operands=detach, reduction="none"), violation),
    ]:
        expected = [[reference(rule, p) for rule in rules] for p in rows]
        assert loss(torch.tensor(rows), Constraint(5, tuple(rules))).tolist() == expected


@pytest.mark.parametrize("loss", [FrechetCompatibility(), ConstraintViolation(), ConstraintViolation(squared=False)])
def test_gradients_match_finite_differences(loss):
    values = torch.rand(3, 6, dtype=torch.float64, generator=torch.Generator().manual_seed(0), requires_grad=True)
    constraint = Constraint(6, (*LOGIC.rules, Rule(1, A, only=True), Rule(5, ~B, only=False)))
    assert torch.autograd.gradcheck(lambda p: loss(p, constraint), values)


def test_the_graph_of_frechet_compatibility_does_not_grow_with_the_rules():
    def nodes(count):
        constraint = Constraint(2 + count, tuple(Rule(2 + index, A & ~B) for index in range(count)))
        found = [FrechetCompatibility()(torch.full((2 + count,), 0.3, requires_grad=True), constraint).grad_fn]
        for node in found:
            found.extend(earlier for earlier, _ in node.next_functions if earlier)
        return len(found)

    assert nodes(50) == nodes(2) < 10


@pytest.mark.parametrize("loss", [FrechetCompatibility(), ConstraintViolation(detach_operands=True)])
def test_minimising_teaches_the_truth_table_and_leaves_the_plain_answers(loss):
    plain = torch.tensor([[-3.0, -3], [-3, 3], [3, -3], [3, 3]])
    logits = torch.cat([plain, torch.full((4, 4), 0.5)], dim=1).requires_grad_()
    for _ in range(30):
        logits.data -= 30 * torch.autograd.grad(loss(logits.sigmoid(), LOGIC), logits)[0]
    assert (logits[:, 2:] > 0).int().tolist() == [[0, 0, 1, 0], [0, 1, 1, 0], [0, 1, 0, 1], [1, 1, 0, 0]]
    assert logits[:, :2].equal(plain)


def test_minimising_the_violation_moves_the_less_sure_side_further():
    opposite, logits = Constraint(2, (Rule(1, ~A),)), torch.tensor([0.5, 4.0], requires_grad=True)
    for _ in range(30):
        logits.data -= 10 * torch.autograd.grad(ConstraintViolation()(logits.sigmoid(), opposite), logits)[0]
    assert logits.sigmoid().sum().item() == pytest.approx(1, abs=0.05)
    assert (logits > 0).tolist() == [False, True]


def test_pairs_come_from_the_rules_over_one_atom():
    constraint = Constraint(6, (*LOGIC.rules, Rule(3, B, only=True), Rule(0, B)))
    assert pairs(constraint) == [(0, 4), (1, 3), (1, 0)]
