import json
import shutil

import pytest
import safetensors.torch
import tiny_models as tiny
import torch
import toy_world
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import semlens
from semlens.core import InputError, RunError
from semlens.training import loop, objective

QUICK = {"dtype": "float32", "read": "logits", "progress": False, "questions_per_image": 12, "steps": 4}
LEARNS = QUICK | {"steps": 150, "questions_per_image": 24, "learning_rate": 4e-3, "layers": 2, "retention": 0}
NAMES = "dog,cat,umbrella"


def weights(folder):
    return safetensors.torch.load_file(folder / "adapter_model.safetensors")


def log(folder):
    return [json.loads(line) for line in (folder / "training" / "log.jsonl").read_text().splitlines()]


def write_questions(path, world, pictures, answer):
    rows = (
        {"image": str(picture), "question": "What is it?", "answer": answer(toy_world.seen(Image.open(picture)))}
        for picture in sorted((world.parent / "images").iterdir())[pictures]
    )
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def test_labels_teach_the_connectives_and_the_run_is_on_record(world, seeing, tmp_path):
    summary = semlens.train(world, seeing, tmp_path, **LEARNS)
    assert summary["after"]["accuracy"]["composed"] > summary["before"]["accuracy"]["composed"] + 0.05
    first, last = (sum(entry["answers"] for entry in log(tmp_path)[span]) for span in (slice(10), slice(-10, None)))
    assert last < 0.7 * first
    assert summary["labels"]["model"] == 0 < summary["labels"]["data"]
    assert summary["images"] + len(summary["held_out"]) == 24
    record = tmp_path / "training"
    assert {row["image"] for row in toy_world.read_rows(record / "after")} == set(summary["held_out"])
    assert json.loads((record / "summary.json").read_text()) == summary
    assert Image.open(record / "loss.png").width > 500
    logged = EventAccumulator(str(record / "tensorboard")).Reload().Scalars("loss")
    assert [event.value for event in logged] == pytest.approx([entry["loss"] for entry in log(tmp_path)])
    assert len(logged) == 150
    assert not (record / "work").exists()
    assert semlens.train(world, seeing, tmp_path, **LEARNS) == summary


def test_a_bare_folder_teaches_them_too(world, seeing, tmp_path):
    options = LEARNS | {"vocabulary": NAMES, "losses": "frechet"}
    summary = semlens.train(world.parent / "images", seeing, tmp_path / "out", **options)
    assert summary["labels"]["data"] == 0 < summary["labels"]["model"]
    assert summary["after"]["accuracy"] is None
    assert summary["after"]["contradiction_rate"] < summary["before"]["contradiction_rate"] - 0.1
    labelled = semlens.audit(world, tmp_path / "out", tmp_path / "audit", dtype="float32", progress=False)
    assert labelled["accuracy"]["plain"] > 0.7
    assert labelled["accuracy"]["composed"] > 0.5


@pytest.mark.parametrize("word", ["Yes", "No"])
def test_a_model_with_one_answer_may_not_learn_from_itself(photos, tmp_path, word):
    model = tiny.save(tiny.scripted, tmp_path / "model", word)
    with pytest.raises(InputError, match=r"nothing to learn from|to everything"):
        semlens.train(photos, model, tmp_path / "out", vocabulary=NAMES, **QUICK)
    assert not (tmp_path / "out" / "adapter_config.json").exists()


@pytest.mark.parametrize(
    ("figures", "message"), [({"said_yes": 0.0}, "collapsed.* says no"), ({"loss": torch.nan}, "not finite")]
)
def test_a_run_that_fails_stops_with_no_model(world, untaught, tmp_path, monkeypatch, figures, message):
    def spoiled(self, *lesson):
        loss, found = real(self, *lesson)
        found[(objective.TERMS + objective.COUNTS).index("said_yes")] = figures.get("said_yes", 3)
        return loss * figures.get("loss", 1), found

    real = objective.Objective.__call__
    monkeypatch.setattr(objective.Objective, "__call__", spoiled)
    monkeypatch.setattr(loop, "_PATIENCE", 4)
    with pytest.raises(RunError, match=message):
        semlens.train(world, untaught, tmp_path, limit=6, **QUICK | {"steps": 12})
    assert not (tmp_path / "adapter_config.json").exists()


def test_open_questions_are_learned_and_validation_keeps_the_best_step(world, seeing, tmp_path):
    def truth(things):
        return "dog" if "dog" in things else "no dog"

    train = write_questions(tmp_path / "train.jsonl", world, slice(16), truth)
    test = write_questions(tmp_path / "test.jsonl", world, slice(14, 20), truth)
    validation = write_questions(tmp_path / "validation.jsonl", world, slice(20, 24), truth)
    options = LEARNS | {"steps": 120, "test": test, "validation": validation}
    summary = semlens.train(train, seeing, tmp_path / "out", **options)
    assert (summary["images"], summary["shared_images"]) == (14, 2)
    assert summary["before"]["vqa_accuracy"] == 0
    assert summary["after"]["vqa_accuracy"] > 0.8
    scores = [entry["validation_accuracy"] for entry in log(tmp_path / "out") if "validation_accuracy" in entry]
    assert (len(scores), summary["best"]["accuracy"]) == (10, max(scores))


def test_the_weights_of_the_best_step_are_the_ones_saved(world, untaught, tmp_path, monkeypatch):
    def falling(self, lesson, *anchors):
        loss, found = real(self, lesson, *anchors)
        if not torch.is_grad_enabled():
            seen.append([weight.clone() for weight in self.learner.model.parameters() if weight.requires_grad])
            found[(objective.TERMS + objective.COUNTS).index("right")] = len(seen) == 2
        return loss, found

    real, seen = objective.Objective.__call__, []
    monkeypatch.setattr(objective.Objective, "__call__", falling)
    validation = write_questions(tmp_path / "validation.jsonl", world, slice(23, 24), min)
    summary = semlens.train(world, untaught, tmp_path / "out", limit=4, validation=validation, **QUICK)
    sums = [sum(float(weight.abs().sum()) for weight in each) for each in (weights(tmp_path / "out").values(), *seen)]
    assert summary["best"]["step"] == 2
    assert sums[0] == pytest.approx(sums[2], rel=1e-7)
    assert sums[0] != pytest.approx(sums[4], rel=1e-5)


def test_retention_keeps_other_replies_as_they_were(world, seeing, tmp_path):
    for retention in (1e-9, 30):
        options = LEARNS | {"steps": 30, "questions_per_image": 8, "retention": retention, "limit": 5}
        semlens.train(world, seeing, tmp_path / str(retention), **options)
    free, held = (sum(entry["retention"] for entry in log(tmp_path / name)[15:]) for name in ("1e-09", "30"))
    assert held < free / 2


def test_every_loss_and_sdro_mode_changes_what_is_learned(world, seeing, tmp_path):
    recipes = [{"losses": name} for name in ("none", "frechet", "violation", "pairwise")]
    recipes += [{"losses": "none", "sdro": mode} for mode in ("sample", "group")]
    found = set()
    for number, recipe in enumerate(recipes):
        options = QUICK | {"limit": 3, "steps": 2, "retention": 0, "questions_per_image": 40} | recipe
        semlens.train(world, seeing, tmp_path / str(number), **options)
        found.add(log(tmp_path / str(number))[0]["loss"])
    assert len(found) == len(recipes)


def test_blip_trains_in_full_and_in_mixed_precision(world, tmp_path):
    model = tiny.save(tiny.blip, tmp_path / "blip")
    options = QUICK | {"dtype": "bfloat16", "steps": 20, "learning_rate": 2e-3, "limit": 4, "retention": 0.01}
    semlens.train(world, model, tmp_path / "out", full=True, **options)
    losses = [entry["answers"] for entry in log(tmp_path / "out")]
    assert sum(losses[-3:]) < 0.8 * sum(losses[:3])
    assert (tmp_path / "out" / "model.safetensors").exists()


def test_copies_of_an_image_stay_on_one_side_and_bad_files_are_named(world, seeing, tmp_path):
    (folder := tmp_path / "photos").mkdir()
    for path in sorted((world.parent / "images").iterdir())[:6]:
        for copy in "ab":
            shutil.copy(path, folder / f"{path.stem}{copy}.png")
    (folder / "broken.png").write_text("not a picture")
    summary = semlens.train(folder, seeing, tmp_path / "out", vocabulary=NAMES, held_out=0.3, **QUICK)
    assert (len(summary["held_out"]), len({name[:3] for name in summary["held_out"]})) == (4, 2)
    assert [item["image"] for item in summary["skipped_images"]] == ["broken.png"]


def test_the_edits_of_a_photo_in_an_export_stay_on_its_side(world, untaught, tmp_path):
    rows = [
        {
            "id": f"q{number}",
            "image": str(picture),
            "question": "Is it?",
            "answer": "no",
            "parent_image": f"p{number // 4}",
        }
        for number, picture in enumerate(sorted((world.parent / "images").iterdir())[:12])
    ]
    for name, kept in (("all", rows), ("one", rows[:1])):
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, kept)))
    summary = semlens.train(tmp_path / "all.jsonl", untaught, tmp_path / "held", **QUICK | {"steps": 8})
    held = [row["parent_image"] for row in rows if any(row["image"].endswith(name) for name in summary["held_out"])]
    assert (len(held), len(set(held)), summary["images"]) == (4, 1, 8)
    summary = semlens.train(tmp_path / "all.jsonl", untaught, tmp_path / "tested", test=tmp_path / "one.jsonl", **QUICK)
    assert summary["shared_images"] == 4


def test_further_training_is_not_tested_on_what_the_model_has_learned(world, untaught, tmp_path):
    options = QUICK | {"limit": 6, "steps": 6, "retention": 0}
    first = semlens.train(world, untaught, tmp_path / "first", **options)
    second = semlens.train(world, tmp_path / "first", tmp_path / "second", seed=1, held_out=0.8, **options)
    assert second["held_out"] == first["held_out"]
    learned = write_questions(tmp_path / "learned.jsonl", world, slice(6), min)
    third = semlens.train(world, tmp_path / "second", tmp_path / "third", test=learned, **options)
    assert (third["after"]["images"], third["shared_images"]) == (1, 6)
    with pytest.raises(InputError, match="keeps its rank"):
        semlens.train(world, tmp_path / "first", tmp_path / "other", rank=4, **options)


def test_a_removed_model_is_trained_and_audited_anew(world, untaught, tmp_path):
    semlens.train(world, untaught, tmp_path, limit=3, **QUICK)
    (tmp_path / "adapter_config.json").unlink()
    assert semlens.train(world, untaught, tmp_path, limit=4, **QUICK | {"steps": 2})["steps"] == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"losses": "frechet,focal"}, "no loss 'focal'"),
        ({"sdro": "all"}, "--sdro cannot be"),
        ({"full": True, "rank": 8}, "has no --rank"),
        ({"steps": 0}, "--steps is 0"),
        ({"learning_rate": float("nan")}, "--learning-rate"),
        ({"retention": -1}, "--retention is -1"),
        ({"held_out": 15}, "--held-out is 15"),
        ({"limit": 1}, "another to test on"),
        ({"dtype": "float16", "device": "cpu"}, "cannot train in float16"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(world, untaught, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        semlens.train(world, untaught, tmp_path / "out", **QUICK | options)
    assert not (tmp_path / "out").exists()


def test_no_folder_is_overwritten(world, untaught, tmp_path):
    with pytest.raises(RunError, match="already holds"):
        semlens.train(world, untaught, untaught, **QUICK)
    with pytest.raises(RunError, match="inside the input"):
        semlens.train(world.parent / "images", untaught, world.parent / "images" / "out", **QUICK)
    with pytest.raises(InputError, match="kept for validation or testing"):
        semlens.train(world, untaught, tmp_path, test=world, **QUICK)
    semlens.train(world, untaught, tmp_path, limit=3, **QUICK)
    before = weights(tmp_path)
    with pytest.raises(RunError, match="its rank is 16, not 8"):
        semlens.train(world, untaught, tmp_path, limit=3, rank=8, **QUICK)
    torch.testing.assert_close(weights(tmp_path), before, atol=0, rtol=0)
