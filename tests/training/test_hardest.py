import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from semlens.training.losses import SDRO, hardest

#             negation  antonym  paraphrase
# dog         0: 0.9    1: 0.7   2: 0.2
# cat         3: 0.8    4: 0.6   5: 0.1
# bus         6: 0.3    7: 0.4
LOSSES = torch.tensor([0.9, 0.7, 0.2, 0.8, 0.6, 0.1, 0.3, 0.4])
PARENTS = ["dog"] * 3 + ["cat"] * 3 + ["bus"] * 2
TRANSFORMATIONS = (["negation", "antonym", "paraphrase"] * 3)[:8]

examples = st.lists(st.tuples(st.integers(0, 4), st.sampled_from([0, "a", None, (1, 2)]), st.sampled_from("xyz")))


@pytest.mark.parametrize(
    ("mode", "count", "expected"),
    [
        ("sample", None, [0, 3, 7]),
        ("sample", 2, [0, 3]),
        ("sample", 99, [0, 3, 7]),
        ("group", None, [0, 1, 2]),
        ("group", 5, [0, 1, 2, 3, 4]),
        ("group", 99, [0, 1, 2, 3, 4, 5, 7, 6]),
        ("group", 0, []),
    ],
)
def test_selection_matches_the_worked_table(mode, count, expected):
    assert hardest(LOSSES, PARENTS, TRANSFORMATIONS, mode, count).tolist() == expected


@given(examples, st.sampled_from(["sample", "group"]), st.none() | st.integers(0, 12))
def test_selection_matches_dealing_from_piles(examples, mode, count):
    losses, parents, transformations = ([example[field] for example in examples] for field in range(3))
    keys, left, dealt = parents if mode == "sample" else transformations, set(range(len(losses))), []

    def ease(index):
        return -losses[index], index

    while left and (mode == "group" or not dealt):
        tops = {min((index for index in left if keys[index] == key), key=ease) for key in {keys[i] for i in left}}
        dealt += sorted(tops, key=ease)
        left -= tops
    chosen = hardest(torch.tensor(losses, dtype=torch.float32), parents, transformations, mode, count)
    assert chosen.dtype == torch.long
    assert chosen.tolist() == dealt[: len(set(parents)) if count is None else count]


@pytest.mark.parametrize("container", [torch.tensor, lambda ids: list(torch.tensor(ids))])
def test_ids_in_tensors_are_grouped_by_value(container):
    parents, transformations = container([0, 0, 0, 1, 1, 1, 2, 2]), container([0, 1, 2, 0, 1, 2, 0, 1])
    assert hardest(LOSSES, parents, transformations, "sample").tolist() == [0, 3, 7]
    assert SDRO("group")(torch.zeros(0), LOSSES, parents, transformations).item() == pytest.approx(1.8 / 3)


def test_a_nan_loss_is_not_hidden():
    assert hardest(torch.tensor([5, math.nan, 7]), [0, 0, 0], "xyz", "sample").tolist() == [1]


@pytest.mark.parametrize(
    ("mode", "fraction", "expected"),
    [
        ("sample", 1, (0.6 + 0.9 + 0.8 + 0.4) / 6),
        ("group", 1, (0.6 + 0.9 + 0.7 + 0.2) / 6),
        ("sample", 0.5, (0.6 + 0.9 + 0.8) / 5),  # Half of three parents is rounded up to two.
        ("group", 0.2, (0.6 + 0.9) / 4),
        ("group", 0, 0.6 / 3),
    ],
)
def test_sdro_matches_worked_values(mode, fraction, expected):
    loss = SDRO(mode, fraction)(torch.tensor([0.1, 0.2, 0.3]), LOSSES, PARENTS, TRANSFORMATIONS)
    assert loss.item() == pytest.approx(expected)


def test_a_whole_share_is_not_rounded_up_by_floating_point():
    assert math.ceil(0.28 * 25) == 8
    assert len(SDRO("sample", 0.28, reduction="none")(torch.zeros(0), torch.ones(25), range(25), [0] * 25)) == 7


def test_only_originals_and_the_chosen_get_a_gradient():
    inputs = torch.rand(3, dtype=torch.float64, requires_grad=True), LOSSES.double().requires_grad_()
    originals, transformed = torch.autograd.grad(SDRO("sample")(*inputs, PARENTS, TRANSFORMATIONS), inputs)
    assert (6 * originals).tolist() == [1, 1, 1] and (6 * transformed).tolist() == [1, 0, 0, 1, 0, 0, 0, 1]
    assert torch.autograd.gradcheck(lambda *losses: SDRO("group")(*losses, PARENTS, TRANSFORMATIONS), inputs)


def test_minimising_sdro_serves_the_worst_transformation_and_not_the_commonest():
    wanted, weight = torch.tensor([0.0, 0, 0, 0, 4]), torch.zeros(1, requires_grad=True)
    for _ in range(60):
        loss = SDRO("sample")((weight - 2) ** 2, (weight - wanted) ** 2, [0] * 5, range(5))
        weight.data -= 0.03 * torch.autograd.grad(loss, weight)[0]
    # The mean over all six examples is least at 1, where the worst loss is 9. At 2 it is 4.
    assert weight.item() == pytest.approx(2, abs=0.1)
