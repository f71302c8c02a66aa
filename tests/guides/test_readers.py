import json
import re
import shutil
from pathlib import Path

import pytest
import toy_world
from examples import ROOT

MODEL = f"{toy_world.__file__}:logical"


@pytest.fixture(autouse=True)
def _inputs(_in_an_empty_folder, coco):
    shutil.copytree(coco.parent, ".", dirs_exist_ok=True)


def manifest(folder, name="augment"):
    return json.loads(Path(folder, f"{name}.json").read_text())


def test_inputs(guide):
    asked = [{"image": f"{n:03}.png", "question": "Is there a dog?"} for n in range(12)]
    Path("questions.json").write_text(json.dumps(asked))
    Path("captions.csv").write_text("image,caption\n000.png,A dog sits by a clock.\n")
    Path("parts.txt").write_text("# Parts\nvalve\npipes\nrust\n")
    shutil.copytree("images", "plant")
    guide("inputs.md", {"--model M": f"--model {MODEL}"})
    assert manifest("probes")["input"]["annotations"] == ["instances.json", "captions.csv"]
    assert any("pressure gauge" in row["question"] for row in toy_world.read_rows(Path("run")))
    assert any("any rust" in row["question"] for row in toy_world.read_rows(Path("parts")))


def test_questions(guide):
    Path("questions.csv").write_text(re.search(r"```csv\n(.*?)```", (ROOT / "docs/inputs.md").read_text(), re.S)[1])
    toy_world.picture(["dog"]).save("valve.jpg")
    guide("questions.md", {"HuggingFaceTB/SmolVLM-256M-Instruct": f"{toy_world.__file__}:always_yes"})
    asked = {row["question"] for row in toy_world.read_rows(Path("run"))}
    assert asked > {"Is the valve open?", "How many pipes are there?"}


def test_augment(guide, eyes):
    shutil.copytree("images", "photos")
    _, names = guide("augment.md", {"--workers 4": "--workers 1"})  # The toy detector is in this process only.
    assert list(manifest("probes")["probes"]) == ["logic", "mutations", "rewrites", "geometry", "mirror"]
    assert list(manifest("lessons")["probes"]) == ["logic", "mutations", "geometry", "mirror"]
    assert Path("lessons/train/metadata.jsonl").exists()
    assert names["summary"]["questions"] == len(Path("edits/metadata.jsonl").read_text().splitlines())


def test_exports(guide):
    _, names = guide("exports.md", {"50_000": "64", "num_workers=4": "num_workers=0"}, leave=["trl.SFTTrainer"])
    assert (names["epoch"], len(names["batch"])) == (2, 16)
    for row in names["batch"]:
        assert toy_world.understand(row["question"], toy_world.seen(row["image"])) == (row["answer"] == "yes")


def test_resplit(guide):
    rows = (f"{n // 2}.jpg,What color is thing {n}?,{'red' if n % 5 < 3 else 'blue'}\n" for n in range(400))
    Path("questions.csv").write_text("image,question,answer\n" + "".join(rows))
    [printed], names = guide("resplit.md")
    assert "Blind: inverted prior" in printed
    prior = manifest("changed", "resplit")["baselines"]["resplit"]["prior"]
    assert prior["test"] < prior["train"] / 2
    assert list(names["summary"]["splits"]) == ["train", "test"]


def test_workers(guide):
    swaps = {"--workers 8": "--workers 2 --probes logic", "list(mapped(": "squares = list(mapped("}
    _, names = guide("workers.md", swaps, leave=["/shared/"])
    assert Path("probes/metadata.jsonl").read_bytes() == Path("on-ray/metadata.jsonl").read_bytes()
    assert names["squares"] == [0, 1, 4, 9, 16]
