import json
import re
from pathlib import Path

import numpy as np
import pytest
from examples import ROOT
from PIL import Image

import semlens
from semlens.captions import smurf
from semlens.language.rewriting import TRANSFORMATIONS, every_rewrite, label

SEEN = ["A dog runs on the grass", "Two cats sleep on a red sofa", "A bus stops at night", "A man eats rice"]
DULL = ["a dog", "a cat on a bed", "a bus on a street", "a plate of food"]


def rows(page, first):
    """The cells of the table whose header starts with `first`."""
    table = re.search(rf"^\| {first} .*\n.*\n((?:\|.*\n)+)", (ROOT / "docs" / page).read_text("utf-8"), re.M)[1]
    return [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in table.splitlines()]


def write(name, records):
    Path(name).write_text(json.dumps(records) if name.endswith(".json") else "\n".join(map(json.dumps, records)))


def test_english(guide):
    assert len(guide("english.md", exact=True)[0]) == 2
    for question, negation, _ in rows("english.md", "Question"):
        assert (semlens.negate(question) or "declined") == negation
    for title, whole in (("Taken apart", False), ("Left whole", True)):
        for question in re.findall(r"\w[^?]*\?", " ".join(row[1] for row in rows("english.md", title))):
            assert (semlens.parse(question).to_json() == question) == whole, question


def test_rewrite(guide, coco):
    guide("rewrite.md", {"coco/instances.json": coco}, exact=True, semlens=semlens)
    assert '"transformation"' in "".join(path.read_text() for path in Path("rewrites").rglob("*.jsonl"))
    shown = rows("rewrite.md", "`transformation`")
    assert tuple(row[0] for row in shown) == TRANSFORMATIONS
    for name, original, text, relations in shown:
        assert {"text": text, "transformation": name, "relation": relations.split()[0]} in every_rewrite(original)
    for relation, *truths in rows("rewrite.md", "`relation`"):
        assert [
            {True: "true", False: "false", None: "unknown"}[label(relation, own)] for own in (True, False)
        ] == truths


def test_graphs(guide):
    assert len(guide("graphs.md", exact=True)[0]) == 1
    assert semlens.graph("the cat's tail")["triples"] == [["cat", "have", "tail"]]


def test_psl(guide):
    files = {
        "rules.psl": "2: Likes(A, X) & Likes(B, X) & (A != B) -> Knows(A, B) ^2\n2: !Knows(A, B) ^2",
        "rain.psl": "3: Wet(X) -> Rain(X) ^2\n1: !Rain(X) ^2",
        "likes.tsv": "ann\ttea\nbo\ttea",
        "known.tsv": "bo\tann\t1",
        "unknown.tsv": "ann\tbo",
        "truth.tsv": "ann\tbo\t0.9",
        "wet.tsv": "road\t0.8\nroof\t0.4",
        "places.tsv": "road\nroof",
    }
    for name, text in files.items():
        Path(name).write_text(text)
    (solved, _, learned), made = guide("psl.md", exact=True)
    assert json.loads(solved)["values"] == {"Knows": [["ann", "bo", 0.5]]}
    assert made["result"]["values"] == {"Rain": [["road", 0.6], ["roof", 0.3]]}
    assert float(learned.split()[-1]) == pytest.approx(0.9, abs=0.02)
    assert float(Path("learned.psl").read_text().split(":")[0]) > 3
    assert made["solution"].values("Rain") == pytest.approx([0.5], abs=0.02)


@pytest.fixture
def captions(monkeypatch):
    """The files that the pages name. Word counts stand in for the encoders and for attention."""

    class Encoder:
        def __init__(self, name, device):
            self.size = 768 if "mpnet" in name else 384

        def embed(self, texts, advance=None):
            counts = [
                np.bincount([sum(word.encode()) % self.size for word in text.split()], minlength=self.size)
                for text in texts
            ]
            return (counts / np.linalg.norm(counts, axis=1, keepdims=True)).astype(np.float32)

    monkeypatch.setattr("semlens.captions.lens.load_text_encoder", Encoder)
    monkeypatch.setattr(
        smurf, "typicality", lambda _, corpus, *__: np.array([len(corpus.texts[at]) / 50 for at in corpus.candidates])
    )
    references = [{"image_id": key, "caption": text + end} for key, text in enumerate(SEEN) for end in (".", " here.")]
    for name in ("captions_val2017.json", "captions_train2017.json", "refs.json", "other-references.json"):
        write(name, {"images": [{"id": key} for key in range(4)], "annotations": references})
    people = ["A dog runs", "Cats sleep on a sofa in the sun", "A bus stops at night", "A man at a table"]
    for name, texts in {"results.json": SEEN, "new.json": SEEN, "old.json": DULL, "human.json": people}.items():
        write(name, [{"image_id": key, "caption": text} for key, text in enumerate(texts)])
    write("one.jsonl", [{"candidate": "A dog runs", "references": SEEN[:1]}])
    write("captions.jsonl", [{"candidate": "Three cats sleep on a sofa", "references": SEEN[1:2]}])
    rated = [{"candidate": own, "references": [seen], "rating": 1 + (own == seen), "clipscore": -(own == seen)}
             for seen, dull in zip(SEEN, DULL, strict=True) for own in (seen, dull)]  # fmt: skip
    write("rated.jsonl", rated)
    Path("mine.py").write_text("def score(candidates, references):\n    return list(map(len, candidates))\n")


def test_caption_scores(guide, captions):
    (scored, stored, one, intervals, compared, systems, rated), made = guide("caption-scores.md", leave=["karpathy"])
    assert re.search(r"bleu4 +1.0000.*cider.*smurf.*lens", scored, re.S)
    assert made["result"]["corpus"] == pytest.approx({"bleu1": 2 / 3 * np.exp(1 - 4 / 3), "sparcs": 6 / 7})
    assert "of 4 images" in stored
    assert float(one.split()[-1]) > 1 < made["score"]
    assert re.search(r"rouge_l +1.0000 +1.0000 to 1.0000", intervals)
    assert re.search(r"bleu4 +0.0000 +1.0000 +\+1.0000", compared)
    assert re.search(r"human.json .* 1.000 ", systems)
    assert Image.open("systems.png").width > 500
    assert re.search(r"clipscore +tau_c +-1.000.*cider +tau_c +1.000.*lens.*mine.py:score", rated, re.S)


def test_lens(guide, captions):
    (explained, rated), _ = guide("lens.md", {"expert_pairs.jsonl.gz": "rated.jsonl"})
    assert "contradicted: three cats (against: two cats)" in explained
    assert re.search(r"lens +tau_c +1.000", rated)
