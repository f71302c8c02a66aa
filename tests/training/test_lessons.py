import random
import re
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import toy_world
from hypothesis import given
from hypothesis import strategies as st

from semlens.core import Atom, Constraint, InputError, Probe, Query, Rule, yes_or_no
from semlens.formats import Question
from semlens.language import noun
from semlens.models import Answer
from semlens.probes import Subject, remaining
from semlens.probes.logic import logic_probe
from semlens.training.anchors import Anchor, drift
from semlens.training.lessons import implied_labels, lesson_of
from semlens.training.rewording import reworded
from semlens.training.self_labelling import SelfLabeller, balancing_weights, guesses

NAMES = [noun(name) for name in ("dog", "clock", "pizza", "umbrella", "bus", "vase")]
LEARNER = SimpleNamespace(prompt=str, spelled=lambda question, answer: tuple(answer.encode()))


def probe_of(truths, seed):
    subjects = [Subject(name, truth, True) for name, truth in zip(NAMES, truths, strict=False)]
    return logic_probe("a.png", subjects, 30, random.Random(seed))


def bare(probe):
    return replace(probe, queries=tuple(replace(query, label=None) for query in probe.queries))


@given(st.lists(st.booleans(), min_size=3, max_size=5), st.lists(st.booleans(), min_size=5), st.integers(0, 99))
def test_labels_that_follow_from_right_guesses_are_right(truths, sure, seed):
    probe = probe_of(truths, seed)
    guessed = [yes_or_no(truth) if known else None for truth, known in zip(truths, sure, strict=False)]
    # What the model says to a composed question must never become its label.
    labels = implied_labels(bare(probe), dict(enumerate(guessed + ["yes"] * len(probe.queries))))
    assert all(label in (None, query.label) for label, query in zip(labels, probe.queries, strict=True))
    assert (None in labels) == (None in guessed)


@given(st.lists(st.booleans(), min_size=3, max_size=5), st.integers(0, 99))
def test_probes_merge_into_a_lesson_whose_labels_satisfy_its_rules(truths, seed):
    probes = [probe_of(truths, seed), probe_of(truths, seed + 1)]
    lesson = lesson_of([(p, [q.label for q in p.queries], False) for p in probes], LEARNER, str, Counter())
    assert sorted(task.prompt for task in lesson.tasks) == sorted({q.text for p in probes for q in p.queries})
    assert len(lesson.rules) == sum(len(probe.constraint.rules) for probe in probes)
    assert not lesson.constraint.violation(np.array([task.label for task in lesson.tasks], dtype=float)).any()


@given(st.lists(st.booleans(), min_size=3, max_size=4), st.integers(0, 999))
def test_a_reworded_question_keeps_its_answer(truths, seed):
    probe, present = probe_of(truths, seed), {name.text for name, truth in zip(NAMES, truths, strict=False) if truth}
    changed = reworded(probe, random.Random(seed), about_things=True).queries
    frame = (
        r"^(In this picture, |.*? that |Does .*? (show|contain) |Can you see |Do we have )|(\. Is that \w+| here)?\?$"
    )
    assert changed != probe.queries
    for query in changed:
        assert yes_or_no(toy_world.understand(re.sub(frame, "", query.text), present)) == query.label
        assert "there" in query.text or not re.search(r"\bno (\w+ )+(or|and) |not both", query.text)


@pytest.mark.parametrize(("typed", "taught"), [("1/2", "1/2"), ("St. John's.", "St. John's"), ("It is red.", "red")])
def test_an_open_answer_is_taught_as_it_was_typed(typed, taught):
    [probe] = remaining("a.png", [Question("What is it?", (typed,))], [])
    [task] = lesson_of([(probe, implied_labels(probe, {}), False)], LEARNER, str, Counter()).tasks
    assert bytes(task.reply).decode() == taught


def test_a_disputed_label_is_dropped_with_its_rules():
    queries = Query(("a",), "A?", label="yes"), Query(("a",), "Not A?", label="no")
    first = Probe("logic", "a", queries, Constraint(2, (Rule(1, ~Atom(0)),)))
    second = Probe("given", "a", (Query(("a",), "A?", label="no"),), Constraint(1, ()))
    declined = Counter()
    lesson = lesson_of([(first, ["yes", "no"], False), (second, ["no"], False)], LEARNER, str, declined)
    assert ([task.prompt for task in lesson.tasks], lesson.rules) == (["Not A?"], [])
    assert "sources disagree on the label" in declined


def test_only_confident_answers_become_guesses():
    beliefs, replies = {"A?": 0.99, "B?": 0.4, "C?": 0.001, "D?": None}, {"W?": "red", "X?": "blue", "Y?": "red"}
    view = SimpleNamespace(
        ask=lambda texts: [Answer(beliefs[text]) for text in texts],
        reply=lambda questions: [replies[question.text] for question in questions],
    )
    polar = Probe("logic", "a", tuple(Query(("a",), text) for text in beliefs), Constraint(4, ()))
    assert guesses(polar, {None: view}) == {0: "yes", 1: None, 2: "no", 3: None}
    for texts, expected in (("W? X? Y?", ["red"] * 3), ("W? X?", [None] * 2), ("W?", [None])):
        queries = tuple(Query(("a",), text, ()) for text in texts.split())
        same = Probe(
            "mirror", "a", queries, Constraint(len(queries), tuple(Rule(i, Atom(0)) for i in range(1, len(queries))))
        )
        assert implied_labels(same, guesses(same, {None: view})) == expected


def test_a_name_is_denied_about_as_often_as_it_is_seen():
    rng, shares = random.Random(0), [0.5, 0.4, 0.3, 0.05, 0.05, 0.02]
    surveys = [
        {n.text: 0.99 if rng.random() < s else 0.001 for n, s in zip(NAMES, shares, strict=True)} for _ in range(2000)
    ]
    labeller, asked = SelfLabeller(surveys, NAMES), Counter()
    for beliefs in surveys:
        for subject in labeller.subjects(beliefs, 3, rng):
            assert subject.present == (beliefs[subject.noun.text] > 0.5)
            asked[subject.noun, subject.present] += 1
    assert sum(max(asked[name, True], asked[name, False]) for name in NAMES) < 0.65 * asked.total()


def test_guessed_yeses_and_noes_count_equally_unless_one_is_too_rare():
    no, yes = balancing_weights(yeses=20, noes=80)
    assert 20 * yes == 80 * no == 50
    with pytest.raises(InputError, match="say no to everything"):
        balancing_weights(yeses=3, noes=97)


@given(st.integers(0, 99))
def test_drift_is_the_divergence_with_the_unlikely_tokens_as_one(seed):
    torch.manual_seed(seed)
    before, now = torch.randn(2, 3, 6).softmax(-1)
    chances, tokens = before.topk(5)
    anchor = Anchor("", (1, 2, 3), tokens.tolist(), chances.tolist())
    assert drift(anchor, now.log()).item() == pytest.approx((before * (before / now).log()).sum().item(), abs=1e-4)
    assert drift(anchor, before.log()).item() == pytest.approx(0, abs=1e-5)
