import math

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import erf, log_softmax
from torch.testing import assert_close

from semlens.training.losses import (
    ANSWER_TYPES,
    AnswerProjection,
    PairwiseConsistency,
    TypeExposure,
    answer_projection,
    answer_type,
)

seeds = st.integers(0, 2**16)
batches = st.lists(st.integers(1, 3), max_size=2).map(tuple)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def perceptron(module, vectors):
    first, first_bias, second, second_bias = (weight.detach().numpy() for weight in module.parameters())
    hidden = vectors.numpy() @ first.T + first_bias
    return hidden * (1 + erf(hidden / math.sqrt(2))) / 2 @ second.T + second_bias


def cosine(first, second):
    return np.sum(first * second, -1) / np.sqrt(np.sum(first**2, -1) * np.sum(second**2, -1))


def minimise(loss, parameters, rate, steps=40):
    for _ in range(steps):
        for parameter, slope in zip(parameters, torch.autograd.grad(loss(), parameters), strict=True):
            parameter.data -= rate * slope


def test_answer_projection_matches_worked_values():
    # (3, 4) has length 5, so its cosines with the three answers are 0.6, 0.8 and -0.6.
    feature, answers = torch.tensor([3.0, 4]), torch.tensor([[2.0, 0], [0, 5], [-1, 0]])

    def loss(targets, temperature=1.0):
        return answer_projection(feature, answers, torch.tensor(targets), temperature).item()

    # e^0.6 + e^0.8 + e^-0.6 = 1.82212 + 2.22554 + 0.54881 = 4.59647, whose log is 1.52529.
    assert loss(1) == pytest.approx(1.52529 - 0.8, abs=1e-5)
    # Scores of 0.3 and 0.9 become a quarter and three quarters.
    assert loss([0.3, 0.9, 0]) == pytest.approx(1.52529 - (0.25 * 0.6 + 0.75 * 0.8), abs=1e-5)
    assert loss([0.0, 0, 0]) == 0
    # At a temperature of 0.1 it is log(e^6 + e^8 + e^-6) - 8 = log(1 + 0.135335 + 0.000001).
    assert loss(1, 0.1) == pytest.approx(0.12693, abs=1e-5)


@settings(max_examples=30)
@given(seeds, batches, st.integers(1, 5), st.floats(0.05, 2), st.booleans())
def test_answer_projection_matches_numpy(seed, batch, count, temperature, soft):
    torch.manual_seed(seed)
    loss = AnswerProjection(4, 3, 5, temperature, reduction="none").double()
    features, answers = torch.randn(*batch, 4), torch.randn(count, 3)
    targets = torch.rand(*batch, count) if soft else torch.randint(count, batch)
    weights = (targets / targets.sum(-1, keepdim=True)).numpy() if soft else np.eye(count)[targets.numpy()]
    cosines = cosine(perceptron(loss.features, features)[..., None, :], perceptron(loss.answers, answers))
    expected = -(weights * log_softmax(cosines / temperature, axis=-1)).sum(-1)
    assert loss(features, answers, targets).detach().numpy() == pytest.approx(expected, abs=1e-5)


def test_minimising_answer_projection_brings_each_feature_nearest_its_answer():
    loss, features, answers = AnswerProjection(6, 4, 16, 0.2), torch.randn(6, 6), torch.randn(4, 4)
    targets = torch.tensor([0, 1, 2, 3, 0, 1])

    def nearest():
        projected = loss.project_features(features)[:, None]
        return torch.cosine_similarity(projected, loss.project_answers(answers), dim=-1).argmax(-1)

    assert not nearest().equal(targets)
    minimise(lambda: loss(features, answers, targets), list(loss.parameters()), 0.1)
    assert nearest().equal(targets)


def test_type_exposure_matches_worked_values():
    exposure, features = TypeExposure(2, torch.tensor([0, 0, 1, 2]), reduction="none"), torch.ones(2, 2)
    # Whatever the features, the three types have probabilities 1/8, 2/8 and 5/8.
    exposure.head.output.weight.data.zero_()
    exposure.head.output.bias.data = torch.tensor([1.0, 2, 5]).log()
    assert_close(exposure(features, torch.tensor([0, 2])), torch.tensor([math.log(8), math.log(8 / 5)]))
    gated = exposure.gate(features[0], torch.tensor([0.8, 0.4, 1, 0.48]))
    assert_close(gated, torch.tensor([0.8 / 8, 0.4 / 8, 2 / 8, 0.48 * 5 / 8]))


@settings(max_examples=30)
@given(seeds, batches, st.lists(st.integers(0, 3), min_size=1, max_size=6))
def test_type_exposure_matches_numpy(seed, batch, kinds):
    torch.manual_seed(seed)
    exposure = TypeExposure(4, kinds, reduction="none").double()
    features, types, scores = (
        torch.randn(*batch, 4),
        torch.randint(max(kinds) + 1, batch),
        torch.rand(*batch, len(kinds)),
    )
    logs, one_hot = log_softmax(perceptron(exposure.head, features), axis=-1), np.eye(max(kinds) + 1)
    assert exposure(features, types).detach().numpy() == pytest.approx(-(logs * one_hot[types.numpy()]).sum(-1))
    gated = scores.numpy() * (np.exp(logs) @ one_hot[kinds].T)
    assert exposure.gate(features, scores).detach().numpy() == pytest.approx(gated)


def test_a_trained_gate_overrules_a_favourite_answer_of_the_wrong_type():
    exposure = TypeExposure(8, [answer_type(answer) for answer in ("yes", "2", "red", "dog")])
    features, scores = torch.randn(4, 8), torch.tensor([0.9, 0.3, 0.3, 0.3]).expand(4, 4)
    assert exposure.gate(features, scores).argmax(-1).tolist() == [0, 0, 0, 0]
    minimise(lambda: exposure(features, torch.arange(4)), list(exposure.parameters()), 0.5)
    assert exposure.gate(features, scores).argmax(-1).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("kind", "answers"),
    [
        ("yes/no", ["yes", " No.", "YES!"]),
        ("number", ["0", "none", "Two", "twenty-one", "1,000", "3.5", "one hundred and twelve"]),
        ("colour", ["Red", "grey", "gray", "light blue", "black-and-white", "red, white and blue"]),
        ("other", ["", "?", "and", "light", "no parking", "no one", "2 dogs", "red sox", "nan", "dog", "'", "猫"]),
    ],
)
def test_answers_get_their_type(kind, answers):
    assert {answer: ANSWER_TYPES[answer_type(answer)] for answer in answers} == dict.fromkeys(answers, kind)


def test_pairwise_consistency_matches_worked_values():
    gold, gold_mutant = torch.tensor([[1.0, 0], [3, 4]]), torch.tensor([[0.0, 2], [4, 3]])
    predicted, predicted_mutant = torch.tensor([[1.0, 2, 2], [1, 0, 0]]), torch.tensor([[2.0, 1, 2], [-2, 0, 0]])
    # The gold cosines are 0 and (12 + 12) / (5 * 5). The predicted are (2 + 2 + 4) / (3 * 3) and -1.
    loss = PairwiseConsistency("none")(gold, gold_mutant, predicted, predicted_mutant)
    assert_close(loss, torch.tensor([8 / 9, 24 / 25 + 1]))


@settings(max_examples=30)
@given(seeds, batches, st.floats(1e-3, 1e3))
def test_pairwise_consistency_matches_numpy_at_any_scale(seed, batch, scale):
    vectors = np.random.default_rng(seed).normal(size=(4, *batch, 3))
    expected = abs(cosine(*vectors[:2]) - cosine(*vectors[2:]))
    assert PairwiseConsistency("none")(*torch.tensor(vectors * scale)).numpy() == pytest.approx(expected)


def test_minimising_pairwise_consistency_moves_predictions_only_where_the_answer_changed():
    gold, gold_mutant = torch.tensor([[1.0, 0], [1, 0]]), torch.tensor([[1.0, 0], [0, 1]])
    predicted = torch.tensor([[[1.0, 0], [1, 0]], [[0.6, 0.8], [0.8, 0.6]]], requires_grad=True)
    minimise(lambda: PairwiseConsistency("sum")(gold, gold_mutant, *predicted), [predicted], 0.02, steps=60)
    assert torch.cosine_similarity(*predicted).tolist() == pytest.approx([1, 0], abs=0.05)


def test_a_zero_vector_has_a_cosine_of_zero_and_a_small_gradient():
    zero, one = torch.zeros(2, dtype=torch.float16, requires_grad=True), torch.tensor([1.0, 0])
    loss = PairwiseConsistency()(one, one, zero, one)
    loss.backward()
    assert loss.item() == 1 and zero.grad.tolist() == [-1, 0]


def test_gradients_match_finite_differences():
    def vectors(*shape):
        return torch.randn(*shape, dtype=torch.float64, requires_grad=True)

    projection, exposure = AnswerProjection(3, 2, 4, 0.5).double(), TypeExposure(3, [0, 1, 1]).double()
    indices, scores = torch.tensor([1, 0]), torch.rand(2, 3, dtype=torch.float64)
    assert torch.autograd.gradcheck(projection, (vectors(2, 3), vectors(3, 2), indices))
    assert torch.autograd.gradcheck(projection, (vectors(2, 3), vectors(3, 2), scores))
    assert torch.autograd.gradcheck(exposure, (vectors(2, 3), indices))
    assert torch.autograd.gradcheck(exposure.gate, (vectors(2, 3), scores.requires_grad_()))
    assert torch.autograd.gradcheck(PairwiseConsistency(), [vectors(2, 3) for _ in range(4)])
