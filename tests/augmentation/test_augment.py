import json
import subprocess
import sys
from collections import Counter, defaultdict

import pytest
import toy_world
from PIL import Image
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import semlens
from semlens.augmentation.balancing import Balancer
from semlens.augmentation.examples import Example
from semlens.core import InputError, RunError
from semlens.runtime.destination import filling


@pytest.fixture(scope="module")
def skewed(tmp_path_factory):
    """160 pictures, of which most show a dog and few a pizza, so that nouns would give the answers away."""
    path = toy_world.write_coco(tmp_path_factory.mktemp("skewed"), 160)
    data = json.loads(path.read_text())
    for image in data["images"]:
        own = [a for a in data["annotations"] if a["image_id"] == image["id"]]
        if image["id"] % 4 and all(a["category_id"] for a in own):
            own[0].update(category_id=0, bbox=[0, 0, 10, 40])
        things = [toy_world.THINGS[a["category_id"]] for a in own]
        toy_world.picture(things, image["id"]).save(path.parent / "images" / image["file_name"])
    path.write_text(json.dumps(data))
    return path


def rows_of(folder):
    lines = (line for path in sorted(folder.rglob("metadata.jsonl")) for line in path.read_text().splitlines())
    return [json.loads(line) for line in lines]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def command(*arguments):
    return subprocess.run([sys.executable, "-m", "semlens", *map(str, arguments)], capture_output=True, text=True)


@pytest.mark.parametrize("wording", ["clear", "paper"])
def test_every_answer_is_true_of_its_picture(coco, tmp_path, wording):
    before = contents(coco.parent)
    summary = semlens.augment(coco, tmp_path, probes="logic", wording=wording)
    rows = rows_of(tmp_path)
    assert len(rows) == summary["questions"] == len({row["id"] for row in rows}) > 200
    assert len({(row["file_name"], row["question"]) for row in rows}) == len(rows)
    for row in rows:
        seen = toy_world.seen(Image.open(tmp_path / row["file_name"]))
        assert toy_world.understand(row["question"], seen) == (row["answer"] == "yes")
        assert (not row["parent"]) == (row["transformation"] == "plain")
        assert not row["parent"] or toy_world.understand(row["parent"], seen) == (row["parent_answer"] == "yes")
    assert json.loads((tmp_path / "augment.json").read_text()) | {"seconds": summary["seconds"]} == summary
    assert contents(coco.parent) == before


def test_the_words_do_not_give_the_answers_away(skewed, tmp_path):
    semlens.augment(skewed, tmp_path, probes="logic", splits="train=0.6,test=0.4")
    train, test = ([row for row in rows_of(tmp_path) if row["split"] == split] for split in ("train", "test"))
    model = make_pipeline(CountVectorizer(ngram_range=(1, 3)), LogisticRegression(max_iter=500))
    model.fit([row["question"] for row in train], [row["answer"] for row in train])
    assert model.score([row["question"] for row in test], [row["answer"] for row in test]) < 0.56
    forms = defaultdict(Counter)
    for row in train:
        forms[row["form"]][row["answer"]] += 1
    assert len(forms) > 25
    assert all(abs(count["yes"] - count["no"]) <= 2 + count.total() ** 0.5 for count in forms.values())


def test_a_form_with_one_answer_is_left_out():
    def row(text, answer, form):
        return Example("a.jpg", text, answer, "k", "g", "", "t", form, "yes/no", "a.jpg", None, None, None, None, "")

    balancer = Balancer()
    assert sum(balancer.keeps(row(f"Is nobody at {n}?", "no", "nobody")) for n in range(100)) <= 2
    assert sum(balancer.keeps(row("Is it red?", ("yes", "no")[n % 2], "red")) for n in range(100)) >= 98


def test_splits_keep_an_image_and_its_edits_together(skewed, tmp_path):
    summary = semlens.augment(skewed, tmp_path, probes="logic,mirror", splits={"train": 0.5, "validation": 0.5})
    splits = defaultdict(set)
    for row in rows_of(tmp_path):
        splits[row["parent_image"]].add(row["split"])
    assert summary["edited_images"] > 20
    assert {len(found) for found in splits.values()} == {1}
    assert min(summary["splits"].values()) > 0.35 * summary["questions"]


def test_the_seed_alone_decides_the_bytes(coco, tmp_path):
    semlens.augment(coco, tmp_path / "here")
    result = command("augment", coco, "--out", tmp_path / "workers", "--workers", 2, "--json")
    semlens.augment(coco, tmp_path / "other", seed=1)
    assert json.loads(result.stdout)["edited_images"] > 0
    assert contents(tmp_path / "here") == contents(tmp_path / "workers") != contents(tmp_path / "other")


def test_a_small_input_still_gets_probes(tmp_path):
    summary = semlens.augment(toy_world.write_coco(tmp_path, 3), tmp_path / "out", probes="logic")
    assert summary["probes"]["logic"]["images"] == 3


def test_damaged_and_missing_images_are_named_and_skipped(tmp_path):
    source = toy_world.write_coco(tmp_path, 12)
    (tmp_path / "images/001.png").unlink()
    (tmp_path / "images/002.png").write_bytes((tmp_path / "images/002.png").read_bytes()[:70])
    result = command("augment", source, "--out", tmp_path / "out", "--probes", "logic")
    assert "Skipped 001.png: the file is missing" in result.stdout
    assert "Skipped 002.png: it is damaged" in result.stdout
    assert {row["parent_image"] for row in rows_of(tmp_path / "out")}.isdisjoint({"001.png", "002.png"})


def test_a_small_budget_still_gives_logic_probes(coco, tmp_path):
    assert 12 <= semlens.augment(coco, tmp_path, probes="logic", questions_per_image=2)["questions"] <= 24


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
def test_a_photos_position_is_not_exported(tmp_path, suffix):
    exif = Image.Exif()
    exif.get_ifd(0x8825)[18] = "secret place"
    toy_world.picture(["dog"]).save(tmp_path / f"a.{suffix}", exif=exif.tobytes())
    if suffix == "jpg":  # A motion photo has its video there.
        (tmp_path / "a.jpg").write_bytes((tmp_path / "a.jpg").read_bytes() + b"secret place")
    (tmp_path / "q.csv").write_text(f"image,question,answer\na.{suffix},Is the dog to the left of the cat?,yes\n")
    semlens.augment(tmp_path / "q.csv", tmp_path / "out")
    [original] = {row["file_name"] for row in rows_of(tmp_path / "out") if not row["edit"]}
    assert b"secret place" in (tmp_path / f"a.{suffix}").read_bytes()
    assert not any(b"secret place" in data for data in contents(tmp_path / "out").values())
    assert Image.open(tmp_path / "out" / original).tobytes() == Image.open(tmp_path / f"a.{suffix}").tobytes()


def test_nothing_is_overwritten(coco, photos, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(RunError, match=r"already holds notes\.txt"):
        semlens.augment(coco, tmp_path)
    with pytest.raises(RunError, match="inside the input"):
        semlens.augment(photos, photos / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_a_second_run_leaves_the_first_alone(coco, tmp_path):
    with filling(tmp_path, "rows") as draft:
        (draft / "rows").write_text("first")
        assert "Another process is writing" in command("augment", coco, "--out", tmp_path).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["rows"]


def test_wrong_options_are_spread_and_disputed_answers_left_out(photos, tmp_path):
    rows = [
        {"image": "000.png", "question": f"Which is number {n}?", "options": list("wxyz"), "answer": "z"}
        for n in range(40)
    ]
    rows += [
        {"image": "001.png", "question": f"How many {name} are there?", "answers": ["4"] * votes + ["3", "5"] * 2}
        for name, votes in (("dogs", 4), ("cats", 12))
    ]
    (tmp_path / "q.jsonl").write_text("\n".join(map(json.dumps, rows)))
    semlens.augment(tmp_path / "q.jsonl", tmp_path / "out", images=photos)
    made = rows_of(tmp_path / "out")
    assert {row["rejected"] for row in made if row["probe"] == "options" and not row["parent"]} == set("wxy")
    assert [row["question"] for row in made if row["answer"] == "4"] == ["How many cats are there?"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format": "csv"}, "--format cannot be 'csv'. Choose from: imagefolder"),
        ({"splits": "train=0.5"}, "add up to 1"),
        ({"splits": "0.8,0.2"}, "add up to 1"),
        ({"splits": "train=1.5,test=-0.5"}, "add up to 1"),
        ({"probes": "captions"}, "--probes captions needs"),
        ({"probes": "logic,maths"}, "no kind 'maths'"),
        ({"probes": "logic", "depth": "maps"}, "--depth serves the probe kind geometry"),
        ({"inpainter": "missing.onnx"}, "missing.onnx"),
        ({"detector": "any"}, "--detector has no use"),
        ({"workers": 0}, "--workers is 0"),
        ({"limit": 0}, "--limit is 0"),
        ({"probes": "logic", "vocabulary": ["violin", "harp"]}, "No name in --vocabulary is a class"),
    ],
)
def test_bad_options_are_explained(coco, tmp_path, options, message):
    with pytest.raises(semlens.SemlensError, match=message):
        semlens.augment(coco, tmp_path / "out", **options)
    assert not list(tmp_path.glob("out/*"))


def test_questions_without_answers_give_no_labels(photos, tmp_path):
    (tmp_path / "q.csv").write_text("image,question\n000.png,Is there a dog?\n")
    with pytest.raises(InputError, match="nothing to take labels from"):
        semlens.augment(tmp_path / "q.csv", tmp_path / "out", images=photos)
