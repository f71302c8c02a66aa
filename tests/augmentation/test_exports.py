import io
import json
import runpy
from contextlib import closing

import datasets
import pyarrow.parquet as pq
import pytest
import toy_world
import yaml
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from PIL import Image

import semlens
from semlens.augmentation.examples import Example
from semlens.augmentation.exports import FORMATS, open_writer, parquet
from semlens.augmentation.exports.rows import listed, prompt, reply
from semlens.core import InputError
from semlens.formats import decode, read_input
from semlens.models import OpenQuestion
from semlens.probes.given import given_query

SPLITS = ["train", "validation", "test"]
BASE = Example("", "", "", "logic", "g", "", "plain", "A", "yes/no", "", None, None, None, None, "train")
ASKED = [
    {"question": "Is there a dog?", "answer": "yes", "rejected": "no"},
    {"question": "How many cats are there?", "answer": "2", "kind": "open"},
    {"question": "Which?\nA. a cat\nB. a café", "answer": "a café", "rejected": "a cat", "kind": "multiple choice"},
    {"question": "Which label?\nA. B\nB. C\nC. A", "answer": "B", "rejected": "C", "kind": "multiple choice"},
    {"question": 'Is it "{{ red }}"?', "answer": "no", "rejected": "yes", "edit": "mirrored", "parent": "Is it blue?"},
]


def png(shade):
    toy_world.picture(["dog"], shade).save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


def image(number, split="train", asked=ASKED):
    """One image's rows and files."""
    names = [f"images/{number}.png", f"images/{number}-edited.png"]
    own = {"parent_image": f"{number}.png", "group": f"{number}.png#logic", "split": split}
    rows = [
        replace(BASE, file_name=names["edit" in row], id=f"{number}-{n}", **own, **row) for n, row in enumerate(asked)
    ]
    return rows, {names[0]: png(2 * number), names[1]: png(2 * number + 1)}


def write(format, folder, images, splits=("train",)):
    (partial := folder.with_name("partial")).mkdir()
    with closing(open_writer(format, partial, splits)) as writer:
        writer.add([], {})
        for rows, files in images:
            writer.add(rows, files)
    (partial / "augment.json").write_text('{"questions": {"logic": 5}}')
    return partial.rename(folder)


def load(folder):
    return datasets.load_dataset(str(folder), cache_dir=str(folder.parent / "cache"))


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def pixels(data):
    return decode(data).tobytes()


@pytest.mark.parametrize("format", FORMATS)
def test_the_same_rows_give_the_same_bytes_wherever_they_are_written(format, tmp_path):
    images, written = [image(0), image(1, "test"), image(2)], []
    for place in ("here", "there"):
        (tmp_path / place).mkdir()
        written.append(contents(write(format, tmp_path / place / "out", images, SPLITS)))
    assert written[0] == written[1]
    assert not any("validation" in str(name) for name in written[0])
    everything = b"".join(written[0].values())
    assert all(word in everything for word in (b"parent_image", b"transformation", b"mirrored", png(5)))


@pytest.mark.parametrize("format", FORMATS)
def test_a_writer_with_no_rows_closes_cleanly_twice(format, tmp_path):
    writer = open_writer(format, tmp_path, SPLITS)
    writer.close()
    writer.close()
    assert not writer.left_out
    assert {path.suffix for path in tmp_path.iterdir()} <= {".py"}


def test_an_unknown_format_is_refused_with_the_choices(tmp_path):
    with pytest.raises(InputError, match="imagefolder, parquet"):
        open_writer("csv", tmp_path, ["train"])


@pytest.mark.parametrize("splits", [["train"], ["test"], SPLITS])
@pytest.mark.parametrize("format", ["imagefolder", "parquet"])
def test_datasets_reads_each_split_with_its_pictures(format, splits, tmp_path):
    # The first split has no edit, parent or rejected answer from which to tell those columns' types.
    images = [image(n, split, ASKED if n else ASKED[1:2]) for n, split in enumerate(splits * 2)]
    loaded = load(write(format, tmp_path / "out", images, splits))
    assert list(loaded) == splits
    for split in splits:
        wanted = [(row, files[row.file_name]) for rows, files in images for row in rows if row.split == split]
        assert set(loaded[split].features) == {"image", *Example.__struct_fields__} - {"file_name"}
        for found, (row, data) in zip(loaded[split], wanted, strict=True):
            assert (found["id"], found["question"], found["edit"]) == (row.id, row.question, row.edit or "")
            assert found["image"].tobytes() == pixels(data)


def test_datasets_reads_columns_that_are_empty_in_one_whole_split(tmp_path):
    images = [image(0, "train", ASKED[1:2]), image(1, "test")]
    loaded = load(write("imagefolder", tmp_path / "out", images, SPLITS))
    assert (loaded["train"][0]["edit"], loaded["test"][-1]["edit"]) == ("", "mirrored")


def test_one_picture_beside_the_manifest_is_still_an_imagefolder(tmp_path):
    for number in (0, 1):
        (tmp_path / str(number)).mkdir()
        folder = write("imagefolder", tmp_path / str(number) / "out", [image(number, asked=ASKED[:1])])
        [row] = datasets.load_dataset(str(folder), split="train", cache_dir=str(tmp_path / "cache"))
        assert (row["id"], row["image"].tobytes()) == (f"{number}-0", pixels(png(2 * number)))


@pytest.mark.parametrize("splits", [["train"], ["train", "test"]])
@pytest.mark.parametrize(
    ("format", "name"), [("imagefolder", ""), ("parquet", ""), ("llava", "{}.json"), ("vqa", "{}_questions.json")]
)
def test_an_audit_reads_back_the_same_questions_labels_and_pictures(format, name, splits, tmp_path):
    images = [image(number, split) for number, split in enumerate(splits * 2)]
    folder = write(format, tmp_path / "out", images, splits)
    found = [
        (query.text, query.kind, query.label, sample.read())
        for path in {folder / name.format(split) for split in splits}
        for sample in read_input(path).samples
        for query in (given_query(sample.name, question) for question in sample.questions)
    ]
    wanted = [(row.question, row.kind, row.answer, files[row.file_name]) for rows, files in images for row in rows]
    assert sorted(found) == sorted(wanted)


def test_a_model_that_sees_gets_every_exported_probe_right(coco, tmp_path):
    semlens.augment(coco, tmp_path / "out", probes="logic", format="parquet", progress=False)
    rows = load(tmp_path / "out")["train"]
    assert len(rows) > 50
    for row in rows:
        assert toy_world.understand(row["question"], toy_world.seen(row["image"])) == (row["answer"] == "yes")


def test_parquet_bounds_its_row_groups_and_shards_and_stores_a_picture_once_a_group(tmp_path, monkeypatch):
    noisy = []
    for number in range(6):
        Image.effect_noise((200, 200), 80).save(buffer := io.BytesIO(), "PNG")
        noisy.append((image(number, asked=ASKED[:1] * 30)[0], {f"images/{number}.png": buffer.getvalue()}))
    size = len(buffer.getvalue())
    monkeypatch.setattr(parquet, "GROUP_BYTES", 45 * size)
    monkeypatch.setattr(parquet, "SHARD_BYTES", 3 * size)
    folder = write("parquet", tmp_path / "out", noisy)
    shards = sorted((folder / "data").iterdir())
    assert [path.name for path in shards] == [f"train-{n:05}-of-{len(shards):05}.parquet" for n in range(len(shards))]
    assert len(shards) > 1
    assert sum(path.stat().st_size for path in shards) < 13 * size
    for file in map(pq.ParquetFile, shards):
        assert all(file.metadata.row_group(n).num_rows <= 46 for n in range(file.num_row_groups))
    assert list(load(folder)["train"]["id"]) == [row.id for rows, _ in noisy for row in rows]


def test_llava_has_one_image_marker_a_record_even_where_a_question_spells_it(tmp_path):
    asked = [*ASKED, {"question": "Does it say <image>?", "answer": "<image>", "kind": "open"}]
    folder = write("llava", tmp_path / "out", [image(0, asked=asked), image(1)])
    records = json.loads((folder / "train.json").read_bytes())
    assert records[0]["conversations"] == [
        {"from": "human", "value": "<image>\nIs there a dog? Answer yes or no."},
        {"from": "gpt", "value": "yes"},
    ]
    assert [record["conversations"][1]["value"] for record in records[:4]] == ["yes", "2", "B", "A"]
    assert all(str(record["conversations"]).count("<image>") == 1 for record in records)
    assert all((folder / record["image"]).is_file() for record in records)


@pytest.mark.parametrize(("asked", "task"), [(ASKED, "Open-Ended"), (ASKED[2:4], "Multiple Choice")])
def test_vqa_files_hold_what_the_official_evaluation_reads(asked, task, tmp_path):
    folder = write("vqa", tmp_path / "out", [image(0, asked=asked), image(1, asked=asked)])
    questions, notes = (json.loads((folder / f"train_{p}.json").read_bytes()) for p in ("questions", "annotations"))
    assert {"info", "license", "data_type", "data_subtype"} < set(questions)
    assert questions["task_type"] == task
    assert [entry["question_id"] for entry in questions["questions"]] == list(range(1, 2 * len(asked) + 1))
    for entry, note, row in zip(questions["questions"], notes["annotations"], asked * 2, strict=True):
        assert (entry["question_id"], entry["image_id"]) == (note["question_id"], note["image_id"])
        assert (folder / "images" / "train" / f"COCO_train_{entry['image_id']:012}.jpg").is_file()
        assert {(a["answer_id"], a["answer"]) for a in note["answers"]} == {(n + 1, row["answer"]) for n in range(10)}
        assert note["answer_type"] == {"yes": "yes/no", "no": "yes/no", "2": "number"}.get(row["answer"], "other")
        assert note["question_type"] == "logic: plain"


def said(turns):
    return turns[0]["content"][-1]["text"]


def test_sft_rows_are_prompts_and_completions_worded_as_in_an_audit(tmp_path):
    rows = load(write("trl-sft", tmp_path / "out", [image(0)]))["train"]
    assert "rejected" not in rows.features
    assert [(said(row["prompt"]), said(row["completion"])) for row in rows][:3] == [
        ("Is there a dog? Answer yes or no.", "yes"),
        ("How many cats are there?\nAnswer with a single word or phrase.", "2"),
        ("Which?\nA. a cat\nB. a café\nAnswer with the letter.", "B"),
    ]
    assert rows[0]["image"].tobytes() == pixels(png(0))


def test_dpo_leaves_out_and_counts_rows_with_no_wrong_answer(tmp_path):
    (folder := tmp_path / "out").mkdir()
    with closing(open_writer("trl-dpo", folder, ["train"])) as writer:
        writer.add(*image(0))
        writer.add(*image(1, asked=ASKED[1:2]))
    assert writer.left_out == {"no answer is known to be wrong": 2}
    assert not list(folder.rglob("1*.png"))
    pairs = [(said(row["chosen"]), said(row["rejected"])) for row in load(folder)["train"]]
    assert pairs == [("yes", "no"), ("B", "A"), ("A", "B"), ("no", "yes")]


@pytest.mark.parametrize("format", ["inspect", "lmms-eval"])
def test_the_code_of_a_task_does_not_depend_on_its_rows(format, tmp_path):
    code = []
    for number, asked in enumerate((ASKED[:1], ASKED)):
        files = contents(write(format, tmp_path / str(number), [image(number, asked=asked)]))
        code.append({name: data for name, data in files.items() if name.suffix in (".py", ".yaml")})
    assert code[0] == code[1]
    assert len(code[0]) > 1
    for name, source in code[0].items():
        assert compile(source, name, "exec") if name.suffix == ".py" else yaml.compose(source)


def test_the_lmms_eval_task_without_a_suffix_is_the_most_held_out(tmp_path):
    folder = write("lmms-eval", tmp_path / "out", [image(0), image(1, "validation")], SPLITS)
    tasks = [yaml.load(path.read_text(), yaml.BaseLoader) for path in folder.glob("*.yaml")]
    assert {task["task"]: task["dataset_kwargs"]["data_files"] for task in tasks} == {
        "semlens": {"validation": "validation.jsonl"},
        "semlens_train": {"train": "train.jsonl"},
    }


def test_a_task_accepts_the_usual_spellings_of_the_right_answer_only(tmp_path):
    folder = write("inspect", tmp_path / "out", [image(0)])
    is_right = runpy.run_path(str(folder / "semlens_scoring.py"))["is_right"]
    replies = [
        (["yes", " Yes, there is.", "**Yes**", "<think>no</think>Yes", "Answer: yes"], ["No", "", "yesterday"]),
        (["2", "Two."], ["12", "", "2 or 3"]),
        (["B", "(b)", "B. a café", "The answer is B.", "A café."], ["A", "A. a cat", "a cat", "Both", ""]),
        (["A", "A. B"], ["B", "C"]),
        (["No."], ["not sure", "yes"]),
    ]
    for line, (right, wrong) in zip((folder / "train.jsonl").read_bytes().splitlines(), replies, strict=True):
        assert [text for text in right + wrong if is_right(json.loads(line), text)] == right


@given(st.text(), st.lists(st.text("ab <>\n."), min_size=2, max_size=26, unique=True))
def test_options_are_recovered_from_any_question_that_lists_them(text, options):
    asked = OpenQuestion(text, tuple(options))
    example = replace(BASE, question=str(asked), kind="multiple choice")
    assert listed(example) == asked
    assert reply(example, options[1]) == "B"


@given(st.lists(st.sampled_from(["<", ">", "image", "<image>", "<|image_pad|>", "[IMG]", " ", "["])).map("".join))
def test_no_image_token_survives_in_a_prompt_and_only_spaces_are_added(text):
    found = prompt(replace(BASE, question=text))
    assert not any(token in found for token in ("<image>", "<|image_pad|>", "[IMG]"))
    assert found.replace(" ", "") == f"{text} Answer yes or no.".replace(" ", "")
