import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from laid_out import made, photo, queries, scene, thing
from PIL import Image

from semlens.formats import Question, Sample
from semlens.language.sides import mirrored
from semlens.models import Answer
from semlens.probes import mirror

COLOURS = {"dog": (255, 0, 0), "cat": (0, 255, 0), "person": (0, 0, 255)}


def painted(one):
    picture = Image.new("RGB", (200, 100))
    for entity in one.entities:
        picture.paste(COLOURS[entity.name], entity.xyxy)
    return picture


def look(picture, text):
    """Answers from the pixels and the words alone."""
    names = re.findall(rf"\b({'|'.join(COLOURS)})\b", text)
    spots = [np.argwhere((np.asarray(picture) == COLOURS[name]).all(axis=2)) for name in names]
    if not spots or not all(map(len, spots)):
        return False
    first, second = [*(pixels.mean(axis=0) for pixels in spots), (49.5, 99.5)][:2]
    for words, axis, sign in (("left", 1, -1), ("right", 1, 1), ("higher|top", 0, -1), ("lower|bottom", 0, 1)):
        if re.search(words, text):
            return bool(sign * (first[axis] - second[axis]) > 0)
    return True


class Seeing:
    def __init__(self, picture):
        self.picture = picture

    def ask(self, questions):
        return [Answer(float(look(self.picture, text))) for text in questions]

    def suggest(self, names, count):
        return list(COLOURS)


@given(
    st.lists(st.tuples(st.integers(5, 170), st.integers(5, 70)), min_size=1, max_size=3),
    st.integers(2, 48),
    st.booleans(),
)
def test_one_who_sees_breaks_no_rule_and_matches_every_label(spots, budget, labelled):
    one = scene(*(thing(name, *spot) for name, spot in zip(COLOURS, spots, strict=False)))
    picture = painted(one)
    [probe] = made("mirror", one if labelled else None, budget, Seeing(picture), photo(picture=picture))
    answers = [look(query.edit.render() if query.edit else picture, query.text) for query in probe.queries]
    assert len({(query.edit, query.text) for query in probe.queries}) == len(answers) <= budget
    assert not probe.constraint.violation(np.array(answers, float)).any()
    assert labelled or not any(query.label for query in probe.queries)
    if all(abs(a[0] - b[0]) > 22 for a in spots for b in spots if a is not b):  # None is painted over.
        assert all(q.label in (None, "yes" if yes else "no") for q, yes in zip(probe.queries, answers, strict=True))


def test_a_model_that_ignores_the_mirror_is_caught_without_labels():
    picture = painted(scene(thing("dog", 10), thing("cat", 150)))
    [probe] = made("mirror", None, 48, Seeing(picture), photo(picture=picture))
    broken = probe.constraint.violation(np.array([look(picture, query.text) for query in probe.queries], float))
    families = {
        probe.queries[rule.target].family for rule, by in zip(probe.constraint.rules, broken, strict=True) if by
    }
    assert families == {"mirrored_side", "mirrored_order"}


def test_each_exported_text_is_once_true_and_once_false():
    asked = queries("mirror", scene(thing("dog", 10), thing("cat", 150), thing("left arrow", 60)))
    assert len(asked) == 12
    assert Counter((q.text, q.label) for q in asked) == {(q.text, label): 1 for q in asked for label in ("yes", "no")}


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Is the man on the right wearing a hat?", "Is the man on the left wearing a hat?"),
        ("What is in the top-left corner?", "What is in the top-right corner?"),
        ("Is the Leftmost zebra eating?", "Is the Rightmost zebra eating?"),
        ("Is the cat on the left side of the photo?", "Is the cat on the right side of the photo?"),
        ("Is the ball in his left hand?", None),
        ("Is the ring on the left hand?", None),
        ("Is this the right size?", None),
        ("Is he in the right?", None),
        ("Is the train on the right track?", None),
        ("Is there any pizza left on the plate?", None),
        ("Is the bus on the right side of the road?", None),
        ("Do they drive on the left?", None),
        ("What does the sign on the left say?", None),
        ("Does the clock on the right show noon?", None),
        ('Is "EXIT" on the left?', None),
        ("Is the dog on the left or on the right?", None),
        ("Is the cup to the left of the man's left hand?", None),
        ("Is the room bright?", None),
    ],
)
def test_only_places_change_sides(question, expected):
    assert mirrored(question) == expected


@given(st.lists(st.sampled_from(["is", "to the", "on the", "left", "right", "of", "side", "dog", "?"])).map(" ".join))
def test_mirroring_twice_gives_the_question_back(question):
    once = mirrored(question)
    assert once is None or (once != question and mirrored(once) == question)


def test_own_questions_keep_their_answers_on_the_mirror_image():
    own = (
        Question("What is to the left of the dog?", ("cat",)),
        Question("Who is on the right?", ("a boy",), ("a girl", "a boy")),
        Question("Where is the cat on the left looking?", ("right",)),
    )
    declined = Counter()
    edited = {q.text: q.label for q in queries("mirror", None, questions=own, declined=declined) if q.edit}
    assert edited == {"What is to the right of the dog?": "cat", "Who is on the left?\nA. a girl\nB. a boy": "a boy"}
    assert declined == {"left or right may not change sides in a mirror": 1}


def test_an_export_needs_labels_and_an_audit_does_not():
    def suits(asking, *questions):
        return mirror.suits(Sample("a.png", Path("a.png"), questions=questions), asking)

    assert suits(True)
    assert suits(False, Question("Is the dog on the left?", ("yes",)))
    assert not suits(False)
    assert not suits(False, Question("Is the dog on the left?"), Question("Is any left?", ("no",)))
