"""Commonsense on ATOMIC's test queries, captions of real clips, and the trained network.

    python benchmarks/commonsense.py atomic DATA/atomic [--retrieve]
    python benchmarks/commonsense.py clips DATA/video
    python benchmarks/commonsense.py learning CAPTIONS WORK

`learning` takes captioned photos as clips of one frame, with commonsense that the model labels.
"""

import gzip
import json
import sys
from pathlib import Path
from typing import Any

import semlens
from semlens.formats.atomic import KINDS, read_atomic
from semlens.formats.video import read_clip
from semlens.reasoning.commonsense.events import NONE
from semlens.reasoning.commonsense.inferring import Inferrer
from semlens.reasoning.commonsense.prompts import tidied
from semlens.reasoning.commonsense.watching import frame_caption
from semlens.reasoning.describing.perceiving import load_narrator

METRICS = ("bleu1", "bleu2", "rouge_l", "cider")


def unpacked(path: Path) -> bytes:
    return gzip.decompress(path.read_bytes())


def report(name: str, candidates: list[str], references: list[list[str]]) -> None:
    scores = semlens.caption_score(candidates, references, metrics=METRICS, progress=False)["corpus"]
    print(f"{name} ({len(candidates)}): " + ", ".join(f"{key} {scores[key]:.3f}" for key in METRICS), flush=True)


def atomic(folder: Path, retrieve: bool) -> None:
    rows = list(map(json.loads, unpacked(folder / "atomic2020_test5k_comet_bart.jsonl.gz").splitlines()))
    tested, stored = {row["head"] for row in rows}, read_atomic(folder / "atomic2020_social_sample.tsv.gz")
    knowledge = {kind: {event: own[event] for event in own.keys() - tested} for kind, own in stored.items()}
    inferrer = Inferrer(None, knowledge if retrieve else None, "auto")
    for relation, kind in KINDS.items():
        own = [row for row in rows if row["relation"].lower() == relation]
        ranked = {
            "semlens": [[each.text for each in inferrer(row["head"], "the person", [kind])[kind]] for row in own],
            "COMET-BART, beam": [row["generations"] for row in own],
            "COMET-BART, greedy": [[row["greedy"], *row["generations"]] for row in own],
        }
        references = [[tidied(kind, tail) for tail in row["tails"]] for row in own]
        for name, lists in ranked.items():
            lists = [[tidied(kind, text) for text in texts] for texts in lists]
            report(f"{kind}, all, {name}", [texts[0] for texts in lists], references)
            said = [[[text for text in texts if text != NONE] for texts in side] for side in (lists, references)]
            kept = [(texts[0], gold) for texts, gold in zip(*said, strict=True) if gold]
            report(f"{kind}, without none, {name}", *map(list, zip(*kept, strict=True)))


def clips(folder: Path) -> None:
    msvd = json.loads(unpacked(folder / "msvd_test100_captions.json.gz"))
    references = {f"msvd_{Path(own['id']).stem}.mp4": own["caption"] for own in msvd}
    examples = {own["video"]: own for own in json.loads((folder / "v2c_examples.json").read_bytes())}
    references |= {name: [own["caption"]] for name, own in examples.items()}
    paths, model = sorted(folder.glob("*.mp4")), load_narrator(None)
    teller = semlens.Storyteller(model)
    results = {path.name: teller(path) for path in paths}
    for name, result in results.items():
        print(f"{name}: {result['story']}")
    gold = [references[name] for name in results]
    report("Captions", [result["caption"] for result in results.values()], gold)
    report("The middle frame's", [frame_caption(model, read_clip(path, 1).frames[0]) for path in paths], gold)
    completed = {name: teller(None, own["caption"]) for name, own in examples.items()}
    for task, found in (("Generation", results), ("Completion", completed)):
        pairs = [(found[name][kind], own[kind]) for name, own in examples.items() for kind in KINDS.values()]
        report(task, *map(list, zip(*pairs, strict=True)))


def learning(data: Path, work: Path) -> None:
    import numpy as np

    from semlens.formats import read_input
    from semlens.formats.images import as_picture
    from semlens.models.dual_encoder import load_dual_encoder

    samples, path = read_input(data).samples, work / "annotations.json"
    if not path.exists():
        teller, rows = semlens.Storyteller(), list[dict[str, Any]]()
        vectors = [load_dual_encoder().see([as_picture(sample.path)]) for sample in samples]
        for name, rows_of_one in (("true", vectors), ("shuffled", np.random.default_rng(0).permutation(vectors))):
            (work / name).mkdir(parents=True, exist_ok=True)
            for sample, features in zip(samples, rows_of_one, strict=True):
                np.save(work / name / f"{sample.path.stem}.npy", features)
        for sample in samples:
            found = teller(None, sample.captions[0])["alternatives"]
            inferences = {kind: [each["text"] for each in own] for kind, own in found.items()}
            rows += ({"video": sample.path.stem, "caption": caption, **inferences} for caption in sample.captions)
        path.write_text(json.dumps(rows))
    rows = json.loads(path.read_text())
    for name in ("true", "shuffled"):
        summary = semlens.commonsense_train(path, work / name, work / f"{name}-model", frames=1)
        print(name, "features:", *(summary["epochs"][at]["held_out"] for at in (0, summary["kept_epoch"] - 1)))
        teller = semlens.Storyteller(checkpoint=work / f"{name}-model")
        told = {video: teller(work / name / f"{video}.npy") for video in summary["held_out"]}
        own = {video: [row for row in rows if row["video"] == video] for video in told}
        references = [[row["caption"] for row in own[video]] for video in told]
        report("  Captions", [each["caption"] for each in told.values()], references)
        pairs = [(told[video][kind], own[video][0][kind]) for video in told for kind in KINDS.values()]
        report("  Commonsense", *map(list, zip(*pairs, strict=True)))


if __name__ == "__main__":
    task, folder = sys.argv[1], Path(sys.argv[2])
    if task == "atomic":
        atomic(folder, "--retrieve" in sys.argv)
    elif task == "clips":
        clips(folder)
    else:
        learning(folder, Path(sys.argv[3]))
