import gzip
import json
from pathlib import Path

import pytest
import toy_videos
from PIL import Image
from toy_world import picture, seen

import semlens
from semlens.formats.clevr import Block
from semlens.models import writer
from semlens.reasoning.describing import perceiving
from semlens.reasoning.whatif import network


def narrator(image, prompt):
    return f"A woman holding a {min(seen(image))}."


class Writer:
    def finish(self, prompts, offered):
        said = {"wants": "to play", "woman": "gets tired", "man": "gets tired", "as": "kind"}
        return [
            dict.fromkeys(own, -9.0) | {said[prompt.split()[-1]]: -1}
            for prompt, own in zip(prompts, offered, strict=True)
        ]


@pytest.fixture(autouse=True)
def _toy_models(eyes, monkeypatch):
    monkeypatch.setattr(perceiving, "load_model", lambda *_, **__: semlens.load_model(narrator))
    monkeypatch.setattr(writer, "load_writer", lambda *_: Writer())


def save(pictures):
    for name, things in pictures.items():
        Path(name).parent.mkdir(exist_ok=True)
        picture(things).save(name)


def write_lines(name, *records):
    Path(name).write_text("".join(f"{json.dumps(record)}\n" for record in records))


def read_lines(text):
    return list(map(json.loads, text.splitlines()))


def test_describe(guide):
    save({"photo.jpg": ["dog"], "photos/a.png": ["cat"], "photos/b.png": ["pizza"]})
    (one, many), made = guide("describe.md")
    assert "entities: dog" in one and Image.open("graph.png").width > 1000
    assert ">dog<" in Path("graph.graphml").read_text()
    assert [own["entities"][-1]["name"] for own in read_lines(many)] == ["cat", "pizza"]
    assert "the scene" in made["result"]["caption"].lower()
    assert made["describer"]("photo.jpg")["triples"] == made["result"]["triples"]


def test_search(guide):
    save({"photos/dog.png": ["dog"], "photos/cat.png": ["cat"]})
    write_lines("queries.jsonl", {"query": "a cat"}, {"query": "no cat"})
    (indexed, found, batch), made = guide("search.md")
    assert "holds 2 images" in indexed and [own["image"] for own in json.loads(found)["results"]] == ["dog.png"]
    assert [own["results"][0]["image"] for own in read_lines(batch)] == ["cat.png", "dog.png"]
    assert made["finder"]("an animal", top=1)["results"][0]["missing"] == []


def test_evidence(guide):
    save({"bus.jpg": []})
    Path("model.py").write_text("def say(image, text):\n    return 'Red.' if 'color' in text else 'A red bus.'\n")
    [printed], _ = guide("evidence.md", {"HuggingFaceTB/SmolVLM-256M-Instruct": "model.py:say"})
    assert "(bus, color, ?x)" in printed and "A red bus." in printed


def test_riddles_and_knowledge(guide):
    save({f"{at}.jpg": ["dog", other] for at, other in enumerate(["cat", "clock", "pizza", "umbrella"], 1)})
    write_lines("riddles.jsonl", {"images": ["1.jpg", "2.jpg"]})
    line = '/a/[/r/IsA/,/c/en/dog/,/c/en/pet/]\t/r/IsA\t/c/en/dog\t/c/en/pet\t{"weight": 2.0}\n'
    Path("conceptnet-assertions-5.7.0.csv.gz").write_bytes(gzip.compress(line.encode()))
    Path("own.csv").write_text("head,relation,tail\ndog,does not eat,clock\n")
    Path("captions.json").write_text('{"1.jpg": ["A dog on a sofa."]}')
    (shown, built, guessed), _ = guide("knowledge.md")
    assert "church" in shown and "4 triples, of which 1 are denied" in built and guessed.split()[1] == "dog"
    printed, _ = guide("riddles.md", {"--knowledge FILE": "--knowledge own.csv"})
    assert [json.loads(own)["answers"][0] for own in printed] == ["dog", "dog"]


def test_whatif(guide, monkeypatch):
    blocks = [
        dict(zip(("size", "color", "material", "shape"), words.split(), strict=True))
        for words in ("small green rubber sphere", "large red metal cube")
    ]
    Path("scene.json").write_text(json.dumps({"objects": blocks}))
    Image.new("RGB", (480, 320), "gray").save("CLEVR_val_000001.png")
    found = [Block(own, (2.0 * at, 0.0)) for at, own in enumerate(blocks)]
    monkeypatch.setattr(network.BlockFinder, "__call__", lambda *_: found)
    on = {"x": 0, "y": 0, "w": 1, "h": 1, "relations": [{"name": "on", "object": "0"}]}
    things = {"0": on | {"name": "table", "relations": []}, "1": on | {"name": "pizza"}, "2": on | {"name": "cup"}}
    Path("scene_graphs.json").write_text(json.dumps({"2384329": {"width": 9, "height": 9, "objects": things}}))
    write_lines("items.jsonl", {"scene": "scene.json", "text": "Add a cube. Count the cubes."})
    (*printed, batch), _ = guide("whatif.md")
    assert [own.split()[0] for own in printed] == ["2", "green", "1"] and json.loads(batch)["answer"] == 2
    assert Image.open("after.png").width > 1000


def test_video(guide):
    Path("atomic2020").mkdir()
    Path("atomic2020/train.tsv").write_text("PersonX holds a dog\txIntent\tto comfort it\n")
    Path("clips").mkdir()
    told = {"final_caption": "a dog runs", "intention": "to play", "effect": "gets tired", "attribute": "fast"}
    Path("V2C.json").write_text(json.dumps({f"video{at}": [told] for at in range(10)}))
    for name in ("clip", *(f"clips/video{at}" for at in range(10))):
        toy_videos.write(Path(f"{name}.mp4"), [picture(["dog"])] * 3)
    printed, made = guide("video.md", {"--out model/": "--out model/ --width 64 --layers 1 --frames 3"})
    story, completed, answer, retrieved, _, own = printed
    assert story.startswith("Because she wants to play, a woman is holding a dog.")
    assert "a man is slicing a tomato" in completed and answer.startswith("to play\n")
    assert "wants to comfort it" in retrieved and "a dog runs" in own
    assert made["teller"]("clip.mp4")["attribute"] == "kind"
