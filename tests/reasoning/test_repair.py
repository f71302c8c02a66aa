import json

import numpy as np
import pytest
import toy_world
from hypothesis import given
from hypothesis import strategies as st

import semlens
from semlens.core import Atom, frechet_bounds
from semlens.language import noun, question
from semlens.models import Answer, ModelInfo, OpenQuestion, Unfinished
from semlens.probes.forms import FORMS

NOUNS = dict(zip(["A", "B", "C", "object", "absent object"], map(noun, toy_world.THINGS), strict=False))
PICTURE = toy_world.picture(["dog", "skis"])
PROBABILITY = st.sampled_from([0.0, 0.2, 0.5, 0.6, 0.9, 1.0]) | st.floats(0, 1)


def recording(answers, asked):
    def model(image, text):
        asked.append(text)
        return answers[text]

    return model


@given(st.sampled_from(FORMS), st.lists(PROBABILITY, min_size=5, max_size=5))
def test_the_repaired_answer_follows_from_the_parts_and_lies_within_their_bounds(form, values):
    parts = {question(Atom(name)): value for name, value in zip(NOUNS.values(), values, strict=True)}
    formula = form.formula.substitute(NOUNS.get)
    plain = formula.substitute(lambda name: question(Atom(name)))
    result = semlens.ask(PICTURE, question(formula), recording(parts, asked := []))
    low, high = frechet_bounds(plain, lambda part: np.asarray(parts[part]))
    assert asked == list(plain.atoms()) == [part["question"] for part in result["parts"]]
    assert result["answer"] == ("yes" if plain.evaluate(lambda part: parts[part] > 0.5) else "no")
    assert low - 1e-5 <= result["probability"] <= high + 1e-5
    assert result["bounds"] == pytest.approx([low, high], abs=1e-6)


def test_a_missing_part_leaves_open_only_what_depends_on_it():
    model = recording({"Is there a dog?": 0.9, "Is there a cat?": None}, [])
    either, both = semlens.ask(PICTURE, ["Is there a dog or a cat?", "Is there a dog and a cat?"], model)
    assert (either["answer"], either["probability"], both["answer"]) == ("yes", 0.9, None)
    assert "Q2: Is there a cat? no answer" in both["explanation"]


def test_a_plain_question_is_asked_as_typed_and_lends_its_wording_to_parts():
    model = recording({"is there beer": 0.7}, asked := [])
    results = semlens.ask(PICTURE, ["Is it true that there is no beer?", "is there beer"], model)
    assert [result["probability"] for result in results] == pytest.approx([0.3, 0.7])
    assert asked == ["is there beer"]


def test_an_open_question_gets_words():
    result = semlens.ask(PICTURE, "How many dogs are there?", lambda image, text: "There are two dogs.")
    assert (result["answer"], result["probability"], result["parts"]) == ("2", None, [])


def test_a_wrapped_model_is_callable_and_passes_the_audit_that_it_failed(coco, tmp_path):
    repaired = semlens.consistent(toy_world.word_spotter)
    assert repaired(PICTURE, "Is it true that there is no dog?") == pytest.approx(0.1)
    assert semlens.consistent(repaired) is repaired
    before = semlens.audit(coco, toy_world.word_spotter, tmp_path / "before", repair=True)
    after = semlens.audit(coco, repaired, tmp_path / "after")
    assert before["contradiction_rate"] > 0.3
    assert before["repaired"] == {"contradiction_rate": 0, "composed": 1, "vqa_accuracy": None}
    assert (after["contradiction_rate"], after["accuracy"], after["repaired"]) == (0, {"plain": 1, "composed": 1}, None)
    plain = [row for row in toy_world.read_rows(tmp_path / "before") if row["role"] == "plain"]
    assert all(row["repaired"]["probability"] == row["probability"] for row in plain)


def test_repair_reads_the_text_and_not_the_generators_formula(coco, tmp_path, monkeypatch):
    monkeypatch.setattr("semlens.reasoning.repair.parse", Atom)
    summary = semlens.audit(coco, toy_world.word_spotter, tmp_path, repair=True)
    assert summary["repaired"]["contradiction_rate"] == summary["contradiction_rate"] > 0


def test_repair_can_be_added_to_a_finished_run_without_the_model(coco, tmp_path):
    def model(image, text):
        assert not (tmp_path / "summary.json").exists()
        return toy_world.word_spotter(image, text)

    semlens.audit(coco, model, tmp_path, revision="1")
    assert semlens.audit(coco, model, tmp_path, revision="1", repair=True)["repaired"]["contradiction_rate"] == 0


def test_options_in_a_new_order_get_the_same_option():
    view = semlens.consistent(lambda image, text: "B").look(PICTURE)
    assert view.reply([OpenQuestion("Which?", ("x", "y", "z")), OpenQuestion("Which?", ("y", "z", "x"))]) == ["B", "A"]


def test_a_model_that_stops_partway_reports_the_questions_that_are_settled():
    class Stopping:
        info, engine = ModelInfo("stopping", "1", "{question}"), "test"

        def look(self, image):
            return self

        def ask(self, questions):
            raise Unfinished("It stopped.", {questions.index("Is there a cat?"): Answer(0.25)})

    view = semlens.consistent(Stopping()).look(PICTURE)
    with pytest.raises(Unfinished) as caught:
        view.ask(["Is there a dog and a cat?", "Is there no dog?", "Is there no cat?"])
    assert caught.value.finished == {2: Answer(0.75)}


def write_batch(folder, *items):
    (path := folder / "batch.jsonl").write_text(
        "".join(json.dumps({"image": i, "question": q}) + "\n" for i, q in items)
    )
    return path


def test_a_batch_keeps_its_order_and_survives_a_damaged_image(tmp_path):
    PICTURE.save(tmp_path / "a.png")
    toy_world.picture(["cat"]).save(tmp_path / "b.png")
    (tmp_path / "c.png").write_text("not a picture")
    items = [(name, "Is there no dog?") for name in ("a.png", "b.png", "c.png")] + [("a.png", "Is there a dog?")]
    results = list(semlens.ask_batch(write_batch(tmp_path, *items), toy_world.word_spotter))
    assert [(r["image"], r["answer"]) for r in results] == [
        ("a.png", "no"),
        ("b.png", "yes"),
        ("c.png", None),
        ("a.png", "yes"),
    ]
    assert "damaged" in results[2]["error"]


def test_a_batch_with_a_missing_image_is_refused_before_the_model_loads(tmp_path):
    with pytest.raises(semlens.SemlensError, match=r"missing images \(1\): 'gone.png'"):
        next(semlens.ask_batch(write_batch(tmp_path, ("gone.png", "Is it red?")), "no/such-model"))


def test_a_batch_with_a_repeated_column_is_refused_with_its_line(tmp_path):
    (path := tmp_path / "batch.jsonl").write_text('{"image": "a.png", "Image": "b.png", "question": "Is it red?"}')
    with pytest.raises(semlens.SemlensError, match=r"line 1: the columns .* repeat a name"):
        next(semlens.ask_batch(path, "no/such-model"))


@pytest.mark.parametrize(
    ("fault", "message"),
    [({"choices": ["x", "y", "x"]}, ": the choice 'x' is repeated"), ({"image": ["a.png"] * 17}, " has 17 images")],
)
def test_a_batch_with_a_faulty_record_is_refused_before_the_model_loads(tmp_path, fault, message):
    PICTURE.save(tmp_path / "a.png")
    sound = {"image": "a.png", "question": "Which?"}
    (path := tmp_path / "batch.jsonl").write_text(f"{json.dumps(sound)}\n{json.dumps(sound | fault)}")
    with pytest.raises(semlens.SemlensError, match=f"batch.jsonl, record 2{message}"):
        next(semlens.ask_batch(path, "no/such-model"))


@pytest.mark.parametrize("rest", [[], ["--choices", "dog", "cat", "Pick one."]])
def test_an_image_is_not_taken_for_the_question(command, photos, rest):
    status, _, errors = command("ask", photos / "000.png", photos / "001.png", *rest, "--model", "toy_world:logical")
    assert status == 2 and "QUESTION is the file" in errors


WORDS = ["Is", "is", "there", "it true that", "a", "the", "dog", "cat", "red", "no", "not", "and", "or", "neither",
         "nor", "both", ",", "?", "\n", "(", "{0}", "狗"]  # fmt: skip


@given(st.lists(st.lists(st.sampled_from(WORDS), min_size=1, max_size=14).map(" ".join), max_size=3), st.booleans())
def test_any_words_are_answered_and_projected(texts, ensemble):
    texts = [f"Is there {text}" for text in texts]
    results = semlens.ask(PICTURE, texts, toy_world.word_spotter, ensemble=ensemble)
    assert len(results) == len(texts) and all(result["explanation"] for result in results)
    projected = semlens.project(dict.fromkeys(texts, 0.9))
    assert all(0 <= projected[text] <= 1 for text in texts)
