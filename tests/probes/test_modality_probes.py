import json
import re

import pytest
import toy_world

import semlens
from semlens.core import InputError
from semlens.formats import read_input


def reading(image, prompt):
    """Applies the passage to the pixels. On a blank picture it sees nothing."""
    present = set() if image.getpixel((0, 0)) == (128, 128, 128) else toy_world.seen(image)
    if "photo" not in prompt:
        return toy_world.logical(image, prompt)
    rules = re.findall(r"Photos with (no )?(?:an? )?(\w+) go \w+ the ([^.]+)\.", prompt)
    place = next((place for denied, name, place in rules if (name in present) != bool(denied)), None)
    if asked := re.search(r"Does this photo go \w+ the (.+)\?", prompt):
        return "yes" if place == asked[1] else "no"
    return place or "A"


def values(summary):
    return {name: rate["value"] for name, rate in summary["figures"].items()}


def test_generated_items_need_both_halves(tmp_path):
    labelled = toy_world.write_coco(tmp_path, 60)
    figures = values(semlens.audit(labelled, reading, tmp_path / "run", probes="modality"))
    assert figures["accuracy_with_both"] == figures["plain_accuracy"] == 1 and figures["contradiction_rate"] == 0
    assert figures["accuracy_without_image"] == pytest.approx(0.5, abs=0.1)
    assert figures["accuracy_without_passage"] == pytest.approx(0.5, abs=0.1)
    assert "Right without the image" in (tmp_path / "run" / "report.html").read_text()

    blind = values(
        semlens.audit(labelled, lambda _, text: reading(toy_world.picture([]), text), tmp_path / "b", probes="modality")
    )
    assert blind["same_without_image"] == 1 and blind["accuracy_with_both"] == pytest.approx(0.5, abs=0.1)

    semlens.augment(labelled, out := tmp_path.with_name("joint"), probes="modality")
    rows = [json.loads(line) for line in (out / "metadata.jsonl").read_text().splitlines()]
    assert len(rows) > 100 and all(row["question"].startswith("Photos with") for row in rows)


@pytest.fixture
def vlqa(tmp_path):
    for name in ("dog", "cat"):
        toy_world.picture([name]).save(tmp_path / f"{name}.png")
    passage = "Photos with a dog go in the 1. Photos with a cat go in the 0."
    record = {"passage": passage, "question": "Which is this photo's?", "answer_choices": [1, 0]}
    records = [
        record | {"question_id": 1, "images_path": ["./dog.png"], "correct_answer_choice": 0},
        record | {"question_id": 2, "images_path": ["cat.png"], "correct_answer_choice": 1},
    ]
    (tmp_path / "vlqa.jsonl").write_text("\n".join(map(json.dumps, records)))
    return tmp_path / "vlqa.jsonl"


def test_vlqas_own_records_are_audited_with_and_without_each_half(vlqa, tmp_path):
    figures = values(semlens.audit(vlqa, reading, tmp_path / "run", probes="modality"))
    assert [figures[f"accuracy_{own}"] for own in ("with_both", "without_image", "without_passage")] == [1, 0.5, 0.5]
    assert [result["answer"] for result in semlens.ask_batch(vlqa, reading)] == ["1", "0"]


def test_several_images_are_read_side_by_side_and_a_missing_one_is_counted(vlqa):
    record = json.loads(vlqa.read_text().splitlines()[0])
    vlqa.write_text(
        "\n".join(json.dumps(record | {"images_path": ["dog.png", name]}) for name in ("cat.png", "gone.png"))
    )
    dataset = read_input(vlqa)
    assert [sample.name for sample in dataset.samples] == ["dog+cat.jpg"]
    assert dataset.left_out == {"an image that cannot be read": 1}


def test_the_copy_with_one_text_has_its_passage_found(vlqa):
    record = {
        "subset": "COCO",
        "image": "dog.png",
        "text": "Is it true of [0]? A dog.",
        "choices": ["True", "False"],
        "answer": 1,
    }
    vlqa.write_text(json.dumps(record))
    [question] = read_input(vlqa).samples[0].questions
    assert (question.passage, question.answers) == ("A dog.", ("False",))


def test_scoring_in_several_orders_undoes_a_liking_for_the_first_place(photos):
    def biased(image, prompt):
        return "B" if "B. cat" in prompt else "A"

    result = semlens.ask(photos / "000.png", "Which?", biased, passage="Think.", choices=["dog", "cat", "eel"])
    assert result["answer"] == "cat" and result["question"] == "Which?"
    assert [own["probability"] for own in result["choices"]] == pytest.approx([0, 2 / 3, 1 / 3], abs=1e-5)
    assert semlens.ask(photos / "000.png", "Which?", lambda *_: "Hm.", choices="dog,cat")["answer"] is None
    with pytest.raises(InputError, match="2 to 26"):
        semlens.ask(photos / "000.png", "Which?", biased, choices=["dog"])


@pytest.mark.parametrize("choices", [["one,two"], ["one", "-1", "two"], ["one", "--choices", "two"]])
def test_the_command_takes_several_images_and_choices_however_they_are_listed(command, photos, tmp_path, choices):
    model = tmp_path / "model.py"
    model.write_text(
        "def answer(image, text):\n    return 'two' if image.width > 160 and 'Count.' in text else 'one'\n"
    )
    images = photos / "000.png", photos / "001.png"
    found = command(
        "ask", *images, "How many?", "--passage", "Count.", "--choices", *choices, "--model", f"{model}:answer"
    )
    assert found[:2] == (0, "two (probability 1.00)\n")
