import json
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import toy_world
from examples import ROOT
from PIL import Image

import semlens
from semlens.probes import KINDS, generator, planning

SMOL = "HuggingFaceTB/SmolVLM-256M-Instruct"
SPOTTER = "toy_world:word_spotter"


@pytest.fixture
def instances():
    """Toy pictures in `images`, which `photos` also leads to. They are too few for an export to balance."""
    Path("photos").symlink_to("images")
    return toy_world.write_coco(Path(), 11)


def exported(folder):
    rows = map(json.loads, Path(folder, "metadata.jsonl").read_text().splitlines())
    return [row | {"family": row["transformation"]} for row in rows]


def audited(folder="run"):
    return toy_world.read_rows(Path(folder))


def families(rows):
    return {row["family"] for row in rows}


def write_lines(name, *records):
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))


@pytest.mark.parametrize(
    ("kind", "page"),
    [("logic", "probes"), ("options", "probes"), ("questions", "probes"), ("mutations", "mutations"),
     ("captions", "captions"), ("geometry", "geometry"), ("mirror", "geometry"), ("modality", "passages")],
)  # fmt: skip
def test_a_page_names_every_family(kind, page):
    assert generator(kind).FAMILIES.keys() <= set(re.findall(r"`(\w+)`", (ROOT / f"docs/{page}.md").read_text("utf-8")))


def room(image, question):
    return (
        0.998 if "television" in question else 0.004 if "cat" in question else toy_world.word_spotter(image, question)
    )


def test_repair(guide, instances):
    for name in ("room.jpg", "dog.jpg"):
        (image := toy_world.picture(["dog"])).save(name)
    write_lines("questions.jsonl", {"image": "dog.jpg", "question": "Is there no dog?"})
    swaps = {SMOL: f"{__name__}:room", "--model M": f"--model {SPOTTER}", "IMAGE QUESTION": 'dog.jpg "Is there a dog?"'}
    printed, names = guide("repair.md", swaps, exact=True, semlens=semlens, image=image)
    assert json.loads(printed[1])["parts"][0]["original"] == 0.9
    assert json.loads(printed[2])["answer"] == names["results"][0]["answer"] == "no"
    assert [answer.probability for answer in names["answers"]] == pytest.approx([0.2, 0.8])
    assert json.loads(Path("run/summary.json").read_text())["contradiction_rate"] == 0
    assert "As asked: yes (0.90)" in printed[3] and audited("ensembled")


def reader(image, prompt):
    return re.search(r"^([A-D])\. (?:2015|Image \[1\]|cat)$", prompt, re.M)[1]


def test_passages(guide):
    for name in ("chart.png", "a.jpg", "b.jpg"):
        toy_world.picture(["cat"]).save(name)
    record = {"images_path": ["a.jpg"], "passage": "It purrs.", "question": "Which is it?"}
    write_lines("vlqa.jsonl", record | {"answer_choices": ["dog", "cat"], "correct_answer_choice": 1})
    printed, _ = guide("passages.md", {"--model M": f"--model {__name__}:reader"}, semlens=semlens, model=reader)
    assert printed[:2] == ["2015 (probability 1.00)\n", "Image [1] (probability 1.00)\n"]
    assert json.loads(printed[2])["answer"] == "cat"
    assert families(audited()) >= {"passage", "no_image", "no_passage"}


def test_mutations(guide):
    Path("images").mkdir()
    picture = Image.new("RGB", (200, 100), "green")
    picture.paste("white", (30, 30, 60, 60))
    picture.save("images/a.png")
    dog = {
        "image_id": 1,
        "category_id": 1,
        "bbox": [30, 30, 30, 30],
        "segmentation": [[30, 30, 60, 30, 60, 60, 30, 60]],
    }
    images = [{"id": 1, "file_name": "a.png", "width": 200, "height": 100}]
    write_lines("instances.json", {"images": images, "annotations": [dog], "categories": [{"id": 1, "name": "dog"}]})
    guide("mutations.md", {"MODEL": "toy_world:always_yes"})
    [row] = [row for row in exported("mutants") if row["family"] == "removed"]
    assert (row["question"], row["answer"]) == ("Is there a dog?", "no")
    assert np.asarray(Image.open(Path("mutants", row["file_name"])))[..., 0].max() < 64
    assert [(row["answer"], row["implied"]) for row in audited() if row["family"] == "removed"] == [("yes", "no")]


def test_captions(guide):
    Path("photos").mkdir()
    captions = ["A man riding a horse.", "Three giraffes in a field.", "A girl in a pink jacket.",
                "A boy riding a wave.", "A lady holding an umbrella.", "A woman cooking in a kitchen.",
                "A clock tower at night."]  # fmt: skip
    for index in range(len(captions)):
        toy_world.picture([], index).save(f"photos/{index}.png")
    write_lines("captions.json", {f"{index}.png": [caption] for index, caption in enumerate(captions)})
    guide("captions.md", {SMOL: SPOTTER})
    table = (ROOT / "docs/captions.md").read_text("utf-8")
    shown = set(re.findall(r"^\| `(\w+)` \| [^|]+\. \| ([^|]+\?) \| (\w+) \|$", table, re.M))
    assert len(shown) == 8 and shown <= {(row["family"], row["question"], row["label"]) for row in audited()}
    assert ("What is the man riding?", "horse") in {(row["question"], row["answer"]) for row in exported("questions")}


def test_geometry(guide, instances, eyes):
    Path("depth_maps").mkdir()
    Path("depth_maps/depth.json").write_text('{"values": "distance"}')
    for path in Path("images").iterdir():
        np.save(f"depth_maps/{path.stem}.npy", np.tile(np.linspace(1, 9, 80), (40, 1)))
    guide("geometry.md", {SMOL: SPOTTER})
    assert {"converse", "mirrored_side"} <= families(exported("data"))
    nearer = [row for row in exported("detected") if re.search("closer to the camera|nearer to", row["question"])]
    for row in nearer:
        first, second = (
            toy_world.THINGS.index(word) for word in re.findall("|".join(toy_world.THINGS), row["question"])
        )
        assert (row["answer"] == "yes") == (first < second)
    assert nearer and "mirrored_side" in families(audited())


def test_extending(guide, instances, monkeypatch):
    def tagger(image):
        return dict.fromkeys(toy_world.seen(image), 0.9)

    boxes = '<box label="dog" xtl="5" ytl="5" xbr="25" ybr="35"/><box label="cat" xtl="50" ytl="5" xbr="70" ybr="35"/>'
    Path("annotations.xml").write_text(
        f'<annotations><image name="000.png" width="80" height="40">{boxes}</image></annotations>'
    )
    _, names = guide("extending.md", leave=["--out"], tagger=tagger)
    assert names["summary"]["contradiction_rate"] > 0.3
    assert names["summary"]["repaired"]["contradiction_rate"] == 0

    # What the page has a contributor write into the package.
    read_input = planning.read_input
    monkeypatch.setattr(
        planning,
        "read_input",
        lambda path, images: (names["cvat_dataset"] if path.suffix == ".xml" else read_input)(path, images),
    )
    monkeypatch.setitem(sys.modules, "semlens.probes.grey", SimpleNamespace(**names))
    for name, module in list(sys.modules.items()):
        if name.startswith("semlens.") and vars(module).get("KINDS") is KINDS:
            monkeypatch.setattr(module, "KINDS", (*KINDS, "grey"))
    guide("extending.md", {SMOL: SPOTTER}, tagger=tagger)
    greyed = [row for row in audited("grey-run") if row["family"] == "greyed"]
    assert greyed and all(row["answer"] == row["implied"] == row["label"] for row in greyed)
    assert "what is there stays there" in Path("grey-run/report.html").read_text("utf-8")
    assert {row["answer"] for row in exported("grey-rows") if row["family"] == "greyed"} == {"yes", "no"}
    assert "converse" in families(exported("cvat-rows"))
    Path("annotations.xml").write_text("<annotations><image>")
    with pytest.raises(semlens.SemlensError, match="not valid CVAT XML"):
        semlens.augment("annotations.xml", "refused")
