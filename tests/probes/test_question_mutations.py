import json

import pytest
import toy_world
from hypothesis import given
from hypothesis import strategies as st

import semlens
from semlens.language import noun
from semlens.language.mutating import coloured, masked, slots


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Is the lady holding the baby?", ["Is an owl holding the baby?", "Is the lady holding an owl?"]),
        ("Are these cows grazing?", ["Are any owls grazing?"]),
        ("is there a goat on the roof", ["Is there an owl on the roof?", "Is there a goat on an owl?"]),
        ("Is the girl looking for a goat?", []),
        ("Is the goat white?", []),
        ("Is the girl not riding a goat?", []),
        ("Are all the girls riding a goat?", []),
        ("Is the girl holding her goat?", []),
        ("Could the girl ride a goat?", []),
        ("Are the sheep eating?", []),
        ("Is the gril riding a goat?", []),
    ],
)
def test_only_a_noun_that_a_yes_needs_is_exchanged(question, expected):
    assert [slot.filled(noun("owl")) for slot in slots(question, lambda _: True)] == expected


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("What color is the umbrella ?", ("What color is the [MASK]?", "color")),
        ("What is the color of the man's shirt?", ("What is the color of the [MASK]?", "color")),
        ("How many red buses can you see?", ("How many [MASK] can you see?", "number")),
        ("Is there an old owl on the roof?", ("Is there a [MASK] on the roof?", "can't say")),
        ("Is it raining?", None),
        ("Is the sky partly cloudy?", None),
        ("Why is the dog wet?", None),
    ],
)
def test_masking_hides_all_of_the_subject(question, expected):
    assert masked(question) == expected


@pytest.mark.parametrize(
    "question",
    ["What color is the woman?", "What color is the girls shirt?", "What color is the car closest to the camera?"],
)
def test_an_unclear_thing_gets_no_colour_question(question):
    assert coloured(question) is None


@given(st.lists(st.sampled_from("Is is are there the a any how many what color of dog dogs red on , ? 's".split())))  # noqa: SIM905
def test_any_words_are_read_or_declined(words):
    question = " ".join(words)
    assert all(slot.filled().endswith("?") for slot in slots(question, lambda _: True))
    assert masked(question) is None or masked(question)[0].count("[MASK]") == 1


@pytest.fixture
def asked(coco, tmp_path):
    """For each toy picture, questions about a thing that it has."""
    data, path = json.loads(coco.read_text()), tmp_path / "questions.jsonl"
    things = {a["image_id"]: toy_world.THINGS[a["category_id"]] for a in data["annotations"] if a["category_id"] < 2}
    rows = [
        {"image": f"{image:03}.png", "question": question, "answer": answer}
        for image, thing in things.items()
        for question, answer in ((f"Is there a {thing}?", "yes"), (f"What color is the {thing}?", "blue"))
    ]
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def test_a_noun_is_exchanged_only_for_one_that_the_labels_rule_out(asked, coco, photos, tmp_path):
    def exchanged(out, **options):
        semlens.audit(asked, toy_world.logical, tmp_path / out, images=photos, probes="questions", **options)
        return [row for row in toy_world.read_rows(tmp_path / out) if row["family"] == "substitution"]

    assert {row["label"] for row in exchanged("bare")} == {None}
    labelled = [row for row in exchanged("labelled", annotations=coco) if row["label"]]
    assert len(labelled) > 2
    assert all(row["label"] == row["answer"] == "no" for row in labelled)


def test_mutants_name_their_parent(asked, photos, tmp_path):
    semlens.augment(asked, tmp_path / "out", images=photos, probes="questions")
    rows = [json.loads(line) for line in (tmp_path / "out/metadata.jsonl").read_text().splitlines()]
    made = {(row["transformation"], row["answer"], row["parent_answer"]) for row in rows}
    assert {("negation", "no", "yes"), ("masking", "color", "blue"), ("masking", "can't say", "yes")} <= made
    assert all(("blue" in r["question"]) == (r["answer"] == "yes") for r in rows if r["transformation"] == "colour")
    assert all(r["answer"] != r["rejected"] == "blue" for r in rows if r["transformation"] == "negated_choice")
