import subprocess
import sys
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import semlens
from semlens.captions.lens.conflicts import conflicts
from semlens.captions.lens.evidence import weighed
from semlens.captions.lens.reading import read

WORDS = "a two no not the dog dogs cat man red blue is sits standing on under left of and with at least all , picture"
sentences = st.lists(st.sampled_from(WORDS.split()), max_size=12).map(" ".join)


def against(candidate, *references):
    return [(c.ours, c.theirs) for c in conflicts(read(candidate), list(map(read, references))) if c.is_sure]


def evidence(candidate, *references):
    """With no word like another by its vector."""
    return weighed(candidate, read(candidate), list(map(read, references)), 0.5, defaultdict(lambda: np.zeros(2)))


@pytest.mark.parametrize(
    ("candidate", "reference", "expected"),
    [
        ("The dog isn't sleeping.", "A dog sleeps.", ("not sleeping", "sleeps")),
        ("A man with a hat.", "A man without a hat.", ("hat", "no hat")),
        ("Nobody rides the horse.", "A girl rides the horse.", ("no person", "girl")),
        ("Three dogs run.", "2 puppies run.", ("three dogs", "2 puppies")),
        ("Fewer than four owls.", "At least four owls.", ("fewer than four owls", "at least four owls")),
        ("A red bus by a blue car.", "A blue bus by a red car.", ("red bus", "blue bus")),
        ("A left cup, a right jug.", "A right cup, a left jug.", ("left cup", "right cup")),
        ("A kitten on a bed.", "A dog on a bed.", ("kitten", "dog")),
        ("A cat chases a dog.", "A cat is chased by a dog.", ("cat chases dog", "cat is chased by dog")),
        ("A cup under a table.", "A cup on a table.", ("cup under table", "cup on table")),
    ],
)
def test_contradictions_are_found(candidate, reference, expected):
    assert expected in against(candidate, reference)


@pytest.mark.parametrize(
    ("candidate", "references"),
    [
        ("A horse is being ridden by a man.", ["A man is riding a horse."]),
        ("A table under a cup.", ["A cup on top of a table."]),
        ("No more than five owls.", ["Three owls."]),
        ("A white and black dog.", ["A black and white dog."]),
        ("A man with no hat.", ["A man without a hat."]),
        ("Three dogs run.", ["Two dogs run.", "Three dogs play."]),
        ("Two men sit and one man stands.", ["One man stands and two men sit."]),
        ("A no parking sign.", ["A sign."]),
        ("Twenty two dogs.", ["22 dogs."]),
        ("A red shirt.", ["A blue car."]),
        ("A man with a bike on a street.", ["A man rides down a street on a bike."]),
    ],
)
def test_agreement_is_not_taken_for_contradiction(candidate, references):
    assert against(candidate, *references) == []


@given(sentences, sentences)
def test_signs_are_shares_and_no_caption_contradicts_itself(first, second):
    found = evidence(first, second, first + " dog")
    assert all(0 <= value <= 1 + 1e-9 for value in (*found.signs, found.conflict))
    assert evidence(first, second, first).conflict == 0


def test_the_explanation_sorts_every_concept():
    references = ["Two dogs run on the grass.", "Two brown dogs chase a ball.", "Puppies with a ball."]
    assert evidence("Three dogs run with a kite.", *references).explanation == {
        "candidate": "Three dogs run with a kite.",
        "matched": ["dogs", "run"],
        "missed": ["ball"],
        "invented": ["kite"],
        "contradicted": [{"candidate": "three dogs", "reference": "two dogs"}],
    }


def test_repeating_a_word_earns_nothing():
    assert evidence("A dog, a dog, a dog.", "A dog on a bed.").signs == evidence("A dog.", "A dog on a bed.").signs


@pytest.mark.pretrained
def test_scores_follow_meaning_in_any_company(tmp_path):
    reference = "Two men are carrying a ladder."
    candidates = [
        reference,
        "A ladder is being carried by two guys.",
        "Two men are not carrying a ladder.",
        "A cake.",
        "",
    ]
    scores = [item["lens"] for item in semlens.caption_score(candidates, [[reference]] * 5, metrics="lens")["items"]]
    assert scores == sorted(scores, reverse=True)
    assert (scores[0], scores[-1]) == pytest.approx((1, 0), abs=1e-5)
    assert scores[1] > scores[2] + 0.15
    (path := tmp_path / "one.csv").write_text(f"candidate,reference\n{candidates[2]},{reference}")
    command = [sys.executable, "-m", "semlens", "caption", "score", path, "--explain"]
    printed = subprocess.run(command, capture_output=True, text=True).stdout
    assert f"1: {scores[2]:.3f}" in printed
    assert "contradicted: not carrying (against: carrying)" in printed
