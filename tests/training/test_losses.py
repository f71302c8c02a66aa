"""What every loss promises."""

import re
import subprocess
import sys

import pytest
import torch
from torch.testing import assert_close

from semlens.core import Atom, Constraint, Rule
from semlens.training.losses import (
    SDRO,
    AnswerProjection,
    ConstraintViolation,
    FrechetCompatibility,
    PairwiseConsistency,
    TypeExposure,
    answer_projection,
    hardest,
)

RULES = Constraint(4, (Rule(2, Atom(0) & Atom(1)), Rule(3, ~Atom(0), only=False)))
# Each loss's constructor, and its arguments given a tensor of shape (examples, 4).
LOSSES = {
    "compatibility": (FrechetCompatibility, lambda x: (x, RULES)),
    "violation": (ConstraintViolation, lambda x: (x, RULES)),
    "indices": (
        lambda **options: AnswerProjection(4, 3, 8, **options),
        lambda x: (x, torch.eye(3).to(x), torch.tensor([1] * len(x))),
    ),
    "scores": (lambda **options: AnswerProjection(4, 4, 8, **options), lambda x: (x, torch.eye(4).to(x), x.detach())),
    "types": (lambda **options: TypeExposure(4, 3, **options), lambda x: (x, torch.tensor([2] * len(x)))),
    "pairwise": (PairwiseConsistency, lambda x: (x, x.flip(-1), x, x.roll(1, -1))),
    "sdro": (lambda **options: SDRO("group", **options), lambda x: (x[:, 0], x[:, 1], range(len(x)), [0] * len(x))),
}
every_loss = pytest.mark.parametrize("name", LOSSES)


def run(name, values, reduction="mean", weights=torch.float32):
    torch.manual_seed(0)
    build, arguments = LOSSES[name]
    return build(reduction=reduction).to(values.device, weights)(*arguments(values))


@pytest.fixture
def values():
    return torch.rand(5, 4, generator=torch.Generator().manual_seed(1))


@every_loss
def test_reductions_agree(name, values):
    terms = run(name, values, "none")
    assert terms.numel() >= 5 and terms.sum() > 0
    assert_close(run(name, values, "sum"), terms.sum())
    assert_close(run(name, values), terms.mean())


@every_loss
def test_no_examples_give_a_zero_with_a_gradient(name):
    values = torch.zeros(0, 4, requires_grad=True)
    loss = run(name, values)
    loss.backward()
    assert loss.item() == 0 and values.grad.shape == (0, 4)


@pytest.mark.parametrize("loss", [FrechetCompatibility(), ConstraintViolation(detach_operands=True)])
@pytest.mark.parametrize("size", [0, 2])
def test_no_rules_give_a_zero_with_a_gradient(loss, size):
    values = torch.full((size,), 0.5, requires_grad=True)
    result = loss(values, Constraint(size, ()))
    result.backward()
    assert result.item() == 0 and values.grad.tolist() == [0] * size


@every_loss
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("how", ["inputs", "autocast", "weights"])
def test_half_precision_gives_a_float32_loss(name, dtype, how, values):
    values = values.to(dtype).requires_grad_()
    with torch.autocast("cpu", dtype, enabled=how == "autocast"):
        loss = run(name, values, weights=dtype if how == "weights" else torch.float32)
    loss.backward()
    # Only linear layers may round.
    tolerance = 0.02 if how != "inputs" and name in ("indices", "scores", "types") else 1e-6
    assert_close(loss, run(name, values.float()), atol=tolerance, rtol=0)
    assert values.grad.isfinite().all() and values.grad.any()


def test_cosines_stay_in_float32_under_autocast(values):
    with torch.autocast("cpu", torch.bfloat16):
        loss = answer_projection(values, values.flip(0), torch.arange(5), 0.01)
    assert loss.equal(answer_projection(values, values.flip(0), torch.arange(5), 0.01))


X, TWO = torch.zeros(2, 4), torch.tensor([0, 1])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: FrechetCompatibility("average"), "one of 'mean', 'sum', 'none', got 'average'"),
        (lambda: FrechetCompatibility()(X.T, RULES), "probabilities of shape (..., 4), got (4, 2)"),
        (lambda: FrechetCompatibility()(X - 3, RULES), "from 0 to 1, got -3: pass logits through sigmoid"),
        (lambda: ConstraintViolation(detach_operands=True)(X[0, 0], RULES), "of shape (..., 4), got ()"),
        (lambda: AnswerProjection(4, 4, temperature=0), "a temperature above 0, got 0"),
        (lambda: AnswerProjection(3, 4, 2)(X, X, TWO), "features of shape (..., 3), got (2, 4)"),
        (lambda: AnswerProjection(4, 4, 2)(X, X[0], TWO), "answer_vectors of shape (answers, 4), got (4,)"),
        (lambda: answer_projection(X, X, TWO[:1]), "targets, as indices, of shape (2,), got (1,)"),
        (lambda: answer_projection(X, X, TWO.float()), "targets, as scores, of shape (2, 2), got (2,)"),
        (lambda: answer_projection(X, X, TWO - 100), "targets from 0 to 1, got -100"),
        (lambda: answer_projection(X, X, -torch.eye(2)), "scores of 0 or more, got -1"),
        (lambda: TypeExposure(4, 0), "a number of types"),
        (lambda: TypeExposure(4, [0, -1]), "an integer from 0 for each answer"),
        (lambda: TypeExposure(4, 2)(X, TWO + 1), "types from 0 to 1, got 2"),
        (lambda: TypeExposure(4, 2).gate(X, X), "give answer_types as a tensor"),
        (lambda: TypeExposure(4, TWO).gate(X, X), "answer_scores of shape (2, 2), got (2, 4)"),
        (lambda: TypeExposure(4, TWO).gate(X, X[:, :2] - 1), "answer_scores from 0 to 1, got -1"),
        (lambda: PairwiseConsistency()(X, X[0], X, X), "gold_mutant of shape (2, 4), got (4,)"),
        (lambda: PairwiseConsistency()(X, X, X[:1], X[:1]), "predicted of shape (2, size), got (1, 4)"),
        (lambda: SDRO("batch"), "one of 'sample', 'group', got 'batch'"),
        (lambda: SDRO("group", 20), "a fraction from 0 to 1, got 20"),
        (lambda: SDRO("group")(X.mean(), X[0], "abcd", "abcd"), "original_losses of shape (originals,), got ()"),
        (lambda: hardest(X, "ab", "ab", "group"), "losses of shape (examples,), got (2, 4)"),
        (lambda: hardest(X[0], "abc", "abcd", "group"), "each of 4 losses, got 3 and 4"),
        (lambda: hardest(X[0], "abcd", "abcd", "group", -1), "a count of 0 or more, got -1"),
    ],
)
def test_bad_input_says_what_was_expected_and_what_came(call, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        call()


def test_the_losses_and_the_small_networks_start_without_transformers_or_peft():
    script = (
        "import sys; from semlens.training import commonsense, losses, running;"
        "import semlens.training.recipes.running; print({'torch', 'transformers', 'peft'} & set(sys.modules))"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout == "{'torch'}\n", result.stderr
