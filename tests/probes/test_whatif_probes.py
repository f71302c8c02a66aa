import json
import random
import re
from collections import Counter

import pytest
import toy_world
from PIL import Image

import semlens
from semlens.formats.clevr import BLOCK_VALUES, projected


def imagining(image, question):
    """Carries the action out on what the pixels show."""
    present = toy_world.seen(image)
    if action := re.match(
        r"If (?:every|all|an?)? ?(\w+)(?: \(if any\))? were (\w+)(?: by (?:an? )?(\w+))?, would there be ", question
    ):
        name, verb, other = action.groups()
        after = {"added": present | {name}, "removed": present - {name}}
        present = after.get(verb, present - {name} | ({other} if name in present else set()))
        question = question[action.end() :]
    return 0.9 if toy_world.understand(question, present) else 0.1


def exported(source, out):
    semlens.augment(source, out, probes="whatif")
    return [json.loads(line) for line in (out / "metadata.jsonl").read_text().splitlines()]


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    return toy_world.write_coco(tmp_path_factory.mktemp("toy"), 60)


def test_a_model_that_imagines_is_right_and_one_that_does_not_is_caught(labelled, tmp_path):
    good = semlens.audit(labelled, imagining, tmp_path / "good", probes="whatif")
    assert good["contradiction_rate"] == 0 and good["accuracy"] == {"plain": 1, "composed": 1}
    assert good["probes"]["whatif"]["families"].keys() >= {"removed", "added", "replaced"}
    assert (
        semlens.audit(labelled, toy_world.word_spotter, tmp_path / "bad", probes="whatif")["contradiction_rate"] > 0.1
    )


def test_bare_photos_are_checked_against_the_models_own_answers(photos, tmp_path):
    summary = semlens.audit(photos, imagining, tmp_path / "run", probes="whatif", vocabulary=toy_world.THINGS)
    assert summary["figures"]["contradiction_rate"]["total"] > 20 and summary["contradiction_rate"] == 0
    assert summary["accuracy"] is None


def test_an_export_is_balanced_and_true_of_its_pictures(labelled, tmp_path):
    rows = exported(labelled, tmp_path / "out")
    for row in rows:
        assert (imagining(Image.open(tmp_path / "out" / row["file_name"]), row["question"]) > 0.5) == (
            row["answer"] == "yes"
        )
    for verb in ("removed", "added", "replaced"):
        answers = Counter(row["answer"] for row in rows if verb in row["question"])
        assert answers.total() > 50 and abs(answers["yes"] / answers.total() - 0.5) < 0.05


def test_clevr_gets_counts_and_moves_with_even_answers(tmp_path):
    rng, scenes = random.Random(0), []
    for index in range(14):
        Image.new("RGB", (480, 320), (index, 0, 0)).save(tmp_path / f"{index}.png")
        objects = [{kind: rng.choice(values) for kind, values in BLOCK_VALUES.items()} for _ in range(5)]
        for place, own in enumerate(objects):
            x, y, scale = projected(1.7 * place - 3.4, place % 2, 0.5)
            own["pixel_coords"] = [x, y, 525 / scale]
        scenes.append({"image_filename": f"{index}.png", "objects": objects})
    (tmp_path / "scenes.json").write_text(json.dumps({"scenes": scenes}))
    rows = exported(tmp_path / "scenes.json", tmp_path.with_name("blocks"))
    for row in rows:
        scene = scenes[Image.open(tmp_path.with_name("blocks") / row["file_name"]).getpixel((0, 0))[0]]
        if "(if any)" not in row["question"] and "every" not in row["question"]:
            assert str(semlens.whatif(scene, row["question"])["answer"]) == row["answer"]
    counts = Counter(row["answer"] for row in rows if "removed, how many" in row["question"])
    assert counts.keys() == {"0", "1", "2"} and len(set(counts.values())) == 1
    assert sum("put on" in row["question"] for row in rows) > 20
