import io
import json
import random
import subprocess
import sys
from collections import Counter, defaultdict

import pyarrow
import pyarrow.parquet
import pytest
from PIL import Image

import semlens
from semlens.core import InputError, RunError
from semlens.formats import read_input
from semlens.formats.locating import UNPLACED

SIDES = ("train", "validation", "test")
ASKED = {
    "Is there a {}?": ["yes"] * 5 + ["no"] * 4,
    "How many of the {} are there?": ["2", "2", "2", "1", "1", "3"],
    "What color is the {}?": ["white", "white", "white", "red", "red", "blue"],
}


def png(number):
    buffer = io.BytesIO()
    Image.new("RGB", (4, 4), (number % 256, number // 256, 0)).save(buffer, "PNG")
    return buffer.getvalue()


def questions(images=60, each=3):
    rng, rows = random.Random(0), []
    for number in range(images * each):
        form = rng.choice(list(ASKED))
        row = {"id": str(number), "image": f"{number // each}.png", "question": form.format(f"thing{number}")}
        rows.append(row | {"answer": rng.choice(ASKED[form])})
    return rows


def write(folder, rows, pictures=True):
    (folder / "images").mkdir(parents=True, exist_ok=True)
    for name in {row["image"] for row in rows} if pictures else ():
        (folder / "images" / name).write_bytes(png(int(name.partition(".")[0])))
    (folder / "q.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return folder / "q.jsonl"


def rows_of(out, side):
    return [json.loads(line) for line in (out / f"{side}.jsonl").read_text().splitlines()]


def content(*files):
    return Counter((s.read(), q) for file in files for s in read_input(file).samples for q in s.questions)


def written(out):
    return content(*out.glob("*.jsonl"))


def blind(out):
    """The prior's accuracy on each side, from the files alone."""
    counts = defaultdict(Counter)
    for row in rows_of(out, "train"):
        counts[row["question"].split()[0]][row["answers"][0]] += 1
    guess = {opening: max(sorted(found), key=found.get) for opening, found in counts.items()}
    right = {side: [guess[r["question"].split()[0]] == r["answers"][0] for r in rows_of(out, side)] for side in SIDES}
    return {side: sum(marks) / len(marks) for side, marks in right.items()}


def test_the_prior_of_train_holds_in_validation_and_fails_in_test(tmp_path):
    summary = semlens.resplit(write(tmp_path, questions(1000), pictures=False), out := tmp_path / "out")
    prior, random_prior = blind(out), summary["baselines"]["random"]["prior"]
    assert summary["baselines"]["resplit"]["prior"] == pytest.approx(prior, abs=1e-4)
    assert prior["validation"] == pytest.approx(prior["train"], abs=0.06)
    assert prior["test"] < 0.25 < 0.45 < random_prior["test"]
    assert summary["baselines"]["resplit"]["answers_seen_in_train"]["test"] == 1
    assert [side["questions"] for side in summary["splits"].values()] == [1800, 300, 900]
    assert (summary["left_out"], summary["weak"], summary["input"]["has_images"]) == ({}, False, False)
    tops = summary["types"]["what color is the"]
    assert [next(iter(tops[side]["top_answers"])) for side in SIDES] == ["white", "white", "red"]
    assert json.loads((out / "resplit.json").read_text()) | {"seconds": summary["seconds"]} == summary
    assert read_input(out / "test.jsonl", UNPLACED).samples[0].name.removesuffix(".png").isdigit()


def test_ids_answers_options_types_and_captions_are_read_back(tmp_path):
    rows = questions()
    rows[0] |= {"answers": ["Two"] * 7 + ["3"] * 3, "answer_type": "number", "question_type": "count", "type": "a, b"}
    rows[1] |= {"options": ["2", "1", "3"], "answer": "1", "captions": ["Un été."]}
    rows[2] |= {"question": "Which letter?\nA. B\nB. A", "answer": "A. B"}
    rows[3] |= {"question": 'Is "it"\u2028[a]?', "answer": None, "id": None}
    source = write(tmp_path, rows)
    summary = semlens.resplit(source, out := tmp_path / "deep/out")
    assert written(out) == content(source)
    assert [s.captions for f in out.glob("*.jsonl") for s in read_input(f).samples if s.captions] == [("Un été.",)]
    assert "count" in summary["types"]
    assert sum(side["answered"] for side in summary["splits"].values()) == len(rows) - 1


def test_annotators_answers_that_are_no_option_are_kept_apart(tmp_path):
    ids = [{"question_id": number, "image_id": number} for number in range(60)]
    asked = [entry | {"question": "What is it?", "multiple_choices": ["cat", "dog"]} for entry in ids]
    answered = [entry | {"answers": ["dog"] * 9 + ["puppy"]} for entry in ids]
    (source := tmp_path / "vqa.json").write_text(json.dumps({"questions": asked, "annotations": answered}))
    summary = semlens.resplit(source, tmp_path / "out")
    assert (summary["unlisted_answers"], summary["weak"], summary["left_out"]) == (60, True, {})
    assert rows_of(tmp_path / "out", "test")[0]["unlisted_answers"] == ["puppy"]
    assert read_input(tmp_path / "out/test.jsonl", UNPLACED).samples[0].questions[0].answers == ("dog",) * 9


def test_gqa_is_grouped_by_its_words_since_its_types_hold_the_answer(tmp_path):
    entries = {
        r["id"]: {
            "imageId": r["id"],
            "question": r["question"],
            "answer": r["answer"],
            "types": {"detailed": r["answer"]},
        }
        for r in questions()
    }
    (source := tmp_path / "gqa.json").write_text(json.dumps(entries))
    assert set(semlens.resplit(source, tmp_path / "out")["types"]) == {
        "is there a",
        "how many of the",
        "what color is the",
    }
    assert all([row["detailed_type"]] == row["answers"] for row in rows_of(tmp_path / "out", "test"))


def test_copies_stay_together_and_unreadable_images_are_counted(tmp_path):
    source = write(tmp_path, questions(), pictures=False)
    for number in range(58):
        (tmp_path / f"images/{number}.png").write_bytes(png(number % 29))
    (tmp_path / "images/58.png").write_text("not a picture")
    summary = semlens.resplit(source, out := tmp_path / "out")
    assert sum(len({data for data, _ in content(out / f"{side}.jsonl")}) for side in SIDES) == summary["images"] == 29
    assert summary["left_out"] == {"image cannot be read": 6}
    assert [item["image"] for item in summary["skipped_images"]] == ["58.png", "59.png"]


@pytest.mark.parametrize("embedded", [False, True])
def test_the_seed_decides_the_bytes_and_the_order_of_records_does_not(tmp_path, embedded):
    def run(name, rows, seed):
        source = write(tmp_path, rows, pictures=not embedded)
        if embedded:
            table = pyarrow.Table.from_pylist([row | {"image": png(int(row["image"][:-4]))} for row in rows])
            pyarrow.parquet.write_table(table, source := tmp_path / "q.parquet")
        semlens.resplit(source, out := tmp_path / name, seed=seed)
        assert written(out) == content(source)
        return {path.relative_to(out): path.read_bytes() for path in out.rglob("*.*")}

    rows = questions(30)
    first = run("a", rows, 1)
    assert first == run("b", random.Random(0).sample(rows, len(rows)), 1)
    run("c", rows, -1)
    assert rows_of(tmp_path / "a", "validation") != rows_of(tmp_path / "c", "validation")


@pytest.mark.parametrize("export", ["imagefolder", "parquet", "llava", "vqa"])
def test_the_edits_of_a_photo_stay_with_it(coco, tmp_path, export):
    options = {"probes": "logic,mirror,geometry", "questions_per_image": 24, "progress": False}
    made = tmp_path / "made"
    assert semlens.augment(coco, made, format=export, **options)["edited_images"]
    source = made / {"llava": "train.json", "vqa": "train_questions.json"}.get(export, "")
    summary = semlens.resplit(source, out := tmp_path / "out")
    assert sum(len({row["parent_image"] for row in rows_of(out, side)}) for side in SIDES) == summary["images"] <= 12
    assert written(out) == content(source)


def test_test_is_thinned_only_where_whole_images_cannot_shift_and_nothing_is_lost(tmp_path):
    source = write(tmp_path, questions(20, each=100))
    summary = semlens.resplit(source, out := tmp_path / "out")
    left = rows_of(out, "left_out")
    assert summary["left_out"] == {"would keep train's prior in test": len(left)}
    assert {row["image"] for row in left} <= {row["image"] for row in rows_of(out, "test")}
    assert blind(out)["test"] < 0.6 * blind(out)["train"]
    assert written(out) == content(source)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([row | {"answer": None} for row in questions()], {}, "has no answers"),
        (questions(16), {}, "too small.*answer: 48"),
        (questions(9, each=20), {}, "too small.*images: 9"),
        (questions(), {"splits": "train=0.9,validation=0.1"}, "lacks train or test"),
        (questions(), {"splits": "train=0.9,test=0.3"}, "add up to 1"),
        (questions(), {"splits": "train=0.699,val=0.001,test=0.3"}, "give validation a share"),
        (questions(), {"images": "nowhere"}, "None of the images"),
    ],
)
def test_what_cannot_be_split_is_refused_and_nothing_is_written(tmp_path, rows, options, message):
    with pytest.raises(InputError, match=message):
        semlens.resplit(write(tmp_path, rows, pictures=False), tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_files_in_the_folder_are_never_replaced(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/train.jsonl").write_text("mine")
    with pytest.raises(RunError, match="already holds"):
        semlens.resplit(write(tmp_path, questions()), tmp_path / "out")
    assert (tmp_path / "out/train.jsonl").read_text() == "mine"


def test_the_command_prints_the_check_and_loads_no_torch(tmp_path):
    source = write(tmp_path, questions(), pictures=False)
    arguments = ["resplit", source, "--out", tmp_path / "out", "--splits", "train=0.7,test=0.3"]
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "semlens", *arguments], capture_output=True, text=True, check=True
    )
    prior = json.loads((tmp_path / "out/resplit.json").read_text())["baselines"]["resplit"]["prior"]
    line = next(line for line in result.stdout.splitlines() if "commonest" in line)
    assert line.split()[-2:] == [f"{prior['train']:.1%}", f"{prior['test']:.1%}"]
    assert "told apart by name" in result.stdout
    assert "torch" not in {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert not (tmp_path / "out/validation.jsonl").exists()


def test_a_passage_stays_a_passage(tmp_path):
    write(tmp_path, [row | {"passage": "It is noon."} for row in questions()])
    semlens.resplit(tmp_path / "q.jsonl", tmp_path / "out")
    given = {q.id: q for sample in read_input(tmp_path / "q.jsonl").samples for q in sample.questions}
    for sample in read_input(tmp_path / "out/test.jsonl").samples:
        assert all(q == given[q.id] and q.passage == "It is noon." for q in sample.questions)
