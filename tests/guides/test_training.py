import json
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
import tiny_models as tiny
import toy_eyes
import toy_world
from mock_server import MockServer
from PIL import Image

import semlens


@pytest.fixture(autouse=True)
def _inputs(_in_an_empty_folder, coco, photos):
    shutil.copy(coco, "instances.json")
    for name in ("images", "photos", "other-photos"):
        shutil.copytree(photos, name)


def summary(folder):
    return json.loads(Path(folder, "summary.json").read_text())


def test_training(guide, photos):
    rows = [
        {"image": str(path), "question": f"Is there a {thing}?", "answer": "yes" if thing in seen else "no"}
        for path in sorted(photos.iterdir())
        for seen in [toy_world.seen(Image.open(path))]
        for thing in toy_world.THINGS
    ]
    Path("questions.json").write_text(json.dumps(rows))
    chat, blip = tiny.save(tiny.idefics, Path("chat")), tiny.save(tiny.blip, Path("blip"))
    quick = "--read logits --dtype float32 --questions-per-image 4"
    swaps = {
        "photos/ --model HuggingFaceTB/SmolVLM-256M-Instruct": f"instances.json --model {chat} {quick} --steps 2",
        "--image-size 512": "--image-size 32",
        "--out run/": f"--out run/ {quick} --limit 2 --vocabulary dog,cat",
        '"Salesforce/blip-vqa-base"': f'"{blip}", steps=2, questions_per_image=4',
        "--model M": f"--model {chat} {quick} --steps 2",
    }
    printed, made = guide("training.md", swaps)
    assert "Use it with: --model tuned --image-size 32" in printed[0]
    assert summary("run")["images"] == 2 and made["summary"] == summary("tuned-blip/training")
    assert any("lora_A" in name for name, _ in made["model"].named_parameters())
    assert made["processor"].image_processor.size["longest_edge"] == 32
    assert "right in validation" in printed[-1]


def test_recipes(guide, eyes, monkeypatch):
    see = toy_eyes.Encoder.see
    monkeypatch.setattr(toy_eyes.Encoder, "see", lambda own, patches: see(own, [p.resize((80, 40)) for p in patches]))
    for index in range(16):
        (folder := Path("animals", thing := ("cat", "dog")[index % 2])).mkdir(parents=True, exist_ok=True)
        toy_world.picture([thing], index).save(folder / f"{index}.png")
    swaps = {
        "--recipe lol": "--recipe lol --steps 4",
        "--recipe agat": "--recipe agat --steps 30 --batch-size 8 --set size=16 --set strength=0",
        "--out run/": "--out run/ --limit 2",
    }
    printed, made = guide("recipes.md", swaps, pictures=[toy_world.picture([thing]) for thing in ("dog", "cat")])
    assert "Contradictions" in printed[2] and summary("run")["images"] == 2
    assert {path.stat().st_size for path in Path("features").iterdir()} == {4 * 128}
    assert [made["model"].config.classes[place] for place in made["logits"].argmax(1)] == ["dog", "cat"]


def test_losses(guide, capsys):
    _, made = guide("losses.md")
    assert capsys.readouterr().out.splitlines() == [
        "[True, False, True]", "['1 = 0 and not 3', '2 = not 0']", "tensor(0.3600)", "tensor(0.0900)", "tensor(0.4000)",
        "[0, 1, 3]",
    ]  # fmt: skip
    assert made["types"].tolist() == [0, 0, 1, 2, 3]
    assert all(weight.grad.any() for weight in made["projection"].parameters())


def test_models(guide):
    _, made = guide("models.md", my_model=SimpleNamespace(probability_of_yes=toy_world.logical))
    found = semlens.audit("instances.json", made["answer"], "run", limit=3, progress=False)
    assert (found["contradiction_rate"], found["accuracy"]["composed"]) == (0, 1)


def test_served_models(guide):
    with MockServer(lambda *_: 0.9, model="my-model") as server:
        swaps = {"http://localhost:8080/v1": server.url, "audit photos": "audit instances.json --limit 3"}
        printed, _ = guide("served-models.md", swaps)
    planned, questions = map(int, re.match(r"(\d+) requests .* for (\d+) questions on 3 images", printed[1]).groups())
    assert (len(server.requests), summary("run")["questions"]) == (planned, questions)
