import json

import pytest
import toy_world
from toy_world import THINGS, read_rows

import semlens
from semlens.core import Formula


def write_questions(folder, per_image, images=6):
    lines = []
    for index in range(images):
        things = THINGS[index % 2 :: 2]
        toy_world.picture(things, index).save(folder / f"{index}.png")
        lines += [json.dumps({"image": f"{index}.png"} | record) for record in per_image(things)]
    (folder / "questions.jsonl").write_text("\n".join(lines))
    return folder / "questions.jsonl"


def mixed(things):
    return [
        *({"question": f"Is there a {name}?", "answer": name in things} for name in ("dog", "cat", "clock")),
        {"question": "Is there a dog or a cat?", "answer": "Yes.", "category": "logic"},
        {"question": "How many things are there?", "answers": ["four"] * 2 + ["3"] * 8, "category": "number", "id": 7},
    ]


def spotter(image, question):
    if question.startswith("How many"):
        return "Four."
    return toy_world.word_spotter(image, question)


def test_yes_no_questions_are_composed_and_all_are_scored(tmp_path):
    summary = semlens.audit(write_questions(tmp_path, mixed), spotter, tmp_path / "run", repair=True)
    rows = read_rows(tmp_path / "run")
    assert sum(row["given"] is not None for row in rows) == 30
    assert summary["questions"] == len({(row["image"], row["question"]) for row in rows}) == 6 * 48
    assert summary["vqa_accuracy"] == pytest.approx((4 + 0.6) / 5)
    assert summary["types"]["category"]["number"]["vqa_accuracy"]["value"] == pytest.approx(0.6)
    assert summary["contradiction_rate"] > 0.2
    assert (summary["repaired"]["contradiction_rate"], summary["repaired"]["composed"]) == (0, 1)
    labels = {(row["group"], row["question"]): row["label"] == "yes" for row in rows}
    for row in (row for row in rows if row["role"] == "composed" and row["family"] != "given"):
        follows = Formula.from_json(row["formula"]).evaluate(lambda part, row=row: labels[row["group"], part])
        assert follows == (row["label"] == "yes")
    counted = next(row for row in rows if row["kind"] == "open")
    assert (counted["answer"], counted["label"], counted["text"], counted["given"]["id"]) == ("4", "3", "Four.", "7")
    assert "Your questions, by type" in (tmp_path / "run/report.html").read_text()


def test_answers_are_optional(tmp_path):
    path = write_questions(tmp_path, lambda things: [{"question": f"Is there a {name}?"} for name in ("dog", "cat")])
    summary = semlens.audit(path, toy_world.logical, tmp_path / "run")
    assert (summary["verdict"]["status"], summary["accuracy"], summary["vqa_accuracy"]) == ("pass", None, None)


def test_a_disputed_answer_gives_no_label_to_build_on(tmp_path):
    path = write_questions(tmp_path, lambda _: [{"question": "Is there a dog?", "answers": ["yes"] * 7 + ["no"] * 3}])
    summary = semlens.audit(path, toy_world.logical, tmp_path / "run")
    assert {row["label"] for row in read_rows(tmp_path / "run")} == {None}
    assert summary["vqa_accuracy"] == pytest.approx(0.95)


@pytest.mark.parametrize("blank", ["N/A", "-1", "?", "unknown"])
def test_a_mark_for_no_answer_is_not_a_label(tmp_path, blank):
    path = write_questions(tmp_path, lambda _: [{"question": "Is there a dog?", "answer": blank}])
    summary = semlens.audit(path, toy_world.logical, tmp_path / "run")
    assert (summary["accuracy"], summary["vqa_accuracy"], summary["contradiction_rate"]) == (None, None, 0)


@pytest.mark.parametrize(
    ("question", "answer", "reply"),
    [
        ("How many dogs are there?", "There are two dogs.", "There are two dogs."),
        ("Can you read the serial number?", "X12", "x12."),
        ("What is it?\nA. a crack\nB. a dent\nAnswer with the option's letter.", "B", "A dent."),
    ],
)
def test_answers_are_read_as_replies_are(tmp_path, question, answer, reply):
    path = write_questions(tmp_path, lambda _: [{"question": question, "answer": answer}])
    assert semlens.audit(path, lambda image, text: reply, tmp_path / "run")["vqa_accuracy"] == 1


def test_an_unreadable_answer_is_not_a_no(tmp_path):
    path = write_questions(tmp_path, lambda _: [{"question": "Is there a cow?", "answer": "no"}])
    summary = semlens.audit(path, lambda image, question: "Hard to say.", tmp_path / "run")
    assert (summary["answered"], summary["vqa_accuracy"], summary["verdict"]["status"]) == (0, 0, "inconclusive")


def test_open_questions_alone_are_scored_and_get_no_verdict(tmp_path):
    path = write_questions(tmp_path, lambda _: [{"question": "What is it?", "answer": "The Stripes"}] * 2)
    summary = semlens.audit(path, lambda image, question: "stripes.", tmp_path / "run")
    assert (summary["vqa_accuracy"], summary["figures"]["vqa_accuracy"]["total"], summary["questions"]) == (1, 12, 6)
    assert "not measured" in summary["verdict"]["reason"]


def test_every_question_is_asked_however_small_the_budget(tmp_path):
    semlens.audit(write_questions(tmp_path, mixed), spotter, tmp_path / "run", questions_per_image=2)
    assert sum(row["given"] is not None for row in read_rows(tmp_path / "run")) == 30


def choice(options):
    return lambda things: [{"question": "Which is there?", "options": options, "answer": things[0]}]


def reader(image, question):
    return next(line[0] for line in question.split("\n")[1:] if line[3:] in toy_world.seen(image))


def test_options_are_rotated_and_a_fixed_letter_is_a_contradiction(tmp_path):
    path = write_questions(tmp_path, choice(["cow", "dog", "cat", "None of the above"]))
    steady = semlens.audit(path, reader, tmp_path / "steady")
    biased = semlens.audit(path, lambda image, question: "B", tmp_path / "biased", repair=True)
    assert (steady["contradiction_rate"], steady["vqa_accuracy"], steady["verdict"]["status"]) == (0, 1, "pass")
    assert (biased["contradiction_rate"], biased["vqa_accuracy"]) == (1, 0.5)
    assert biased["repaired"]["contradiction_rate"] == 0
    asked = {row["question"] for row in read_rows(tmp_path / "biased")}
    assert len(asked) == 3
    assert all(text.endswith("D. None of the above") for text in asked)
    assert semlens.compare(tmp_path / "steady", tmp_path / "biased")["figures"]["vqa_accuracy"]["difference"] == -0.5


def test_options_that_name_each_other_are_not_rotated(tmp_path):
    summary = semlens.audit(write_questions(tmp_path, choice(["dog", "cat", "Both A and B"])), reader, tmp_path / "run")
    assert (summary["questions"], summary["declined"]) == (6, {"options depend on their order": 6})


def test_missing_images_are_listed_before_the_model_loads(tmp_path, caplog):
    path = write_questions(tmp_path, mixed)
    (tmp_path / "2.png").unlink()
    with pytest.raises(semlens.SemlensError, match="no file"):
        semlens.audit(path, "absent.py:answer", tmp_path / "run")
    assert "(1 of 6): '2.png'" in caplog.text


def test_stored_replies_are_not_asked_again_and_a_changed_model_is_noticed(tmp_path):
    path = write_questions(tmp_path, lambda _: [{"question": "What is it?"}])
    words, asked = ["stripes"], []

    def model(image, question):
        asked.append(question)
        return words[0]

    for _ in range(2):
        semlens.audit(path, model, tmp_path / "run")
    assert len(asked) == 6 + 3
    words[0] = "bars"
    with pytest.raises(semlens.SemlensError, match="now answers differently"):
        semlens.audit(path, model, tmp_path / "run")
