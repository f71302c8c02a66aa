"""The files that the jobs read. Real data is repeated where there is too little of it."""

import csv
import gzip
import json
import shutil
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import semlens

_GENERATOR = """import torch
from torch import nn

def load():
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(16, 128), nn.ReLU(), nn.Linear(128, 784), nn.Tanh(), nn.Unflatten(1, (1, 28, 28)))
    model[2].bias.data -= 0.8
    return model
"""


@cache
def unzipped(path: Path) -> list[str]:
    with gzip.open(path, "rt") as file:
        return file.read().splitlines()


class Inputs:
    """Writes `n` items of each kind. With `backwards` they come from the other end of the data."""

    def __init__(self, data: Path, folder: Path, n: int, backwards: bool = False) -> None:
        self.data, self.folder, self.n, self._order = data, folder, n, -1 if backwards else 1
        for own in ("sh", "py"):
            (folder / own).mkdir(parents=True)
        (folder / "yes.py").write_text("def answer(image, question):\n    return 0.9\n")
        self._unwritten: dict[tuple[str, ...], Callable[[], None]] = {
            ("instances.json", "images", "asked.jsonl", "riddles.jsonl"): self._photos,
            ("questions.txt", "composed.txt", "questions.csv"): self._questions,
            ("captions.txt", "rated.jsonl", "references.json", "queries.jsonl"): self._captions,
            ("whatif.jsonl",): self._scenes,
            ("rules.psl",): self._program,
            ("photo.png",): self._photo,
            ("authentic.npy",): self._authentic,
            ("clips.json",): self._features,
            ("videos",): self._videos,
        }

    def write_for(self, text: str) -> None:
        """The files that a command or a call names."""
        words = set(text.replace("'", " ").split())
        for names in [own for own in self._unwritten if words.intersection(own)]:
            self._unwritten.pop(names)()

    def _taken[T](self, items: Sequence[T]) -> list[T]:
        return list(islice(cycle(items[:: self._order]), self.n))

    def _lines(self, name: str, items: Iterable[Any]) -> None:
        (self.folder / name).write_text(
            "".join(f"{own if isinstance(own, str) else json.dumps(own)}\n" for own in items)
        )

    def _photos(self) -> None:
        """Copies get a number after their end, so that none is taken for another."""
        coco, images, things = json.loads((self.data / "vqa/coco/instances.json").read_text()), [], []
        (self.folder / "images").mkdir()
        for number, image in enumerate(self._taken(coco["images"])):
            pixels = (self.data / "vqa/coco/images" / image["file_name"]).read_bytes()
            (self.folder / f"images/{number}.jpg").write_bytes(pixels + str(number).encode())
            images.append(image | {"id": number, "file_name": f"{number}.jpg"})
            things += [own | {"image_id": number} for own in coco["annotations"] if own["image_id"] == image["id"]]
        things = [own | {"id": number} for number, own in enumerate(things)]
        self._lines("instances.json", [coco | {"images": images, "annotations": things}])
        names = [f"images/{number}.jpg" for number in range(self.n)]
        self._lines("asked.jsonl", ({"image": own, "question": "Is there a dog and no cat?"} for own in names))
        self._lines("riddles.jsonl", ({"images": (names * 2)[at : at + 4]} for at in range(self.n)))

    def _questions(self) -> None:
        def read(name: str, key: str) -> list[dict[str, Any]]:
            return self._taken(json.loads("".join(unzipped(self.data / f"vqa/text/{name}_{key}.json.gz")))[key])

        self._lines("questions.txt", (own["question"] for own in read("vqa_v2_yesno_pairs", "questions")))
        names = [own["name"] for own in json.loads((self.data / "vqa/coco/instances.json").read_text())["categories"]]
        pairs = self._taken([(one, other) for one in names for other in names if one != other])
        self._lines("composed.txt", (f"Is it true that there is a {a} and there is no {b}?" for a, b in pairs))
        pairs = zip(read("vqa_v1", "questions"), read("vqa_v1", "annotations"), strict=True)
        rows = ((f"{at // 3}.jpg", q["question"], a["multiple_choice_answer"]) for at, (q, a) in enumerate(pairs))
        with (self.folder / "questions.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("image", "question", "answer"), *rows])

    def _captions(self) -> None:
        texts = [line.split("\t")[1] for line in unzipped(self.data / "captions/flickr8k/Flickr8k.token.txt.gz")]
        groups = [texts[at : at + 5] for at in range(0, len(texts) - 4, 5)]
        turned = self._taken([own[turn:] + own[:turn] for turn in range(3) for own in groups])
        self._lines("captions.txt", self._taken(texts))
        self._lines("queries.jsonl", ({"query": own[0]} for own in turned))
        rated = ({"candidate": own[0], "references": own[1:], "rating": at % 4} for at, own in enumerate(turned))
        self._lines("rated.jsonl", rated)
        for name, taken in (("old", [0]), ("new", [1]), ("references", [2, 3, 4])):
            records = [{"image_id": at, "caption": own[turn]} for at, own in enumerate(turned) for turn in taken]
            self._lines(f"{name}.json", [records])

    def _scenes(self) -> None:
        scenes = self._taken(unzipped(self.data / "reasoning/clevr/scenes_val.jsonl.gz"))
        text = "Remove all the cubes. How many things are red or large?"
        self._lines("whatif.jsonl", ({"scene": json.loads(own), "text": text} for own in scenes))

    def _program(self) -> None:
        rng, people = np.random.default_rng(0), range(self.n)
        rules = ["2: Seen(A) -> Ill(A) ^2", "1: Knows(A, B) & Ill(A) -> Ill(B) ^2", "1: !Ill(A) ^2"]
        self._lines("rules.psl", rules)
        self._lines("people.tsv", map(str, people))
        self._lines("seen.tsv", (f"{own}\t{rng.random():.2f}" for own in people[::3]))
        self._lines("knows.tsv", (f"{own}\t{other}" for own in people for other in rng.choice(self.n, 8, False)))

    def _photo(self) -> None:
        with Image.open(min((self.data / "vqa/coco/images").iterdir())) as photo:
            photo.resize((self.n, self.n)).save(self.folder / "photo.png", compress_level=1)
        semlens.watermark_keygen(self.folder / "keys", ["0", "1"])

    def _authentic(self) -> None:
        import torch

        (self.folder / "generator.py").write_text(_GENERATOR)
        exec(_GENERATOR, names := {})
        np.save(self.folder / "authentic.npy", (127.5 * (names["load"]()(torch.randn(self.n, 16)) + 1)).byte().numpy())
        semlens.watermark_keygen(self.folder / "keys", ["0", "1"])

    def _features(self) -> None:
        examples = self._taken(json.loads((self.data / "captions/video/v2c_examples.json").read_text()))
        (self.folder / "features").mkdir()
        for number in range(self.n):
            np.save(self.folder / f"features/{number}.npy", np.random.default_rng(number).random((8, 512), np.float32))
        self._lines("clips.json", [[own | {"video": str(number)} for number, own in enumerate(examples)]])

    def _videos(self) -> None:
        (self.folder / "videos").mkdir()
        for video in self._taken(sorted((self.data / "captions/video").glob("*.mp4"))):
            shutil.copy(video, self.folder / "videos")
