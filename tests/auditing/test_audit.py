import json
import shutil

import pytest
from toy_world import THINGS, always_yes, logical, read_rows, seen, understand, word_spotter

import semlens
from semlens.core import Formula, InputError


def test_a_logical_model_passes(coco, tmp_path):
    summary = semlens.audit(coco, logical, tmp_path)
    assert summary == json.loads((tmp_path / "summary.json").read_text())
    assert summary["verdict"]["status"] == "pass"
    assert [summary[key] for key in ("images", "skipped", "questions", "answered")] == [12, 0, 12 * 48, 1]
    assert (summary["contradiction_rate"], summary["accuracy"]) == (0, {"plain": 1, "composed": 1})


def test_every_figure_can_be_recomputed_from_the_rows(coco, tmp_path):
    def patchy(image, question):
        return None if len(question) % 13 == 0 or question == "Is there a cat?" else word_spotter(image, question)

    summary, rows = semlens.audit(coco, patchy, tmp_path), read_rows(tmp_path)
    said = {(r["group"], r["question"]): r["answer"] and r["answer"] == "yes" for r in rows}
    broken = []
    for row in rows:
        if row["role"] == "composed" and row["answer"]:
            implied = Formula.from_json(row["formula"]).evaluate(lambda q, group=row["group"]: said[group, q])
            broken += [] if implied is None else [implied != (row["probability"] > 0.5)]
    assert summary["questions"] == len({(row["image"], row["question"]) for row in rows}) == len(rows)
    assert 0.7 < summary["answered"] == sum(row["answer"] is not None for row in rows) / len(rows) < 1
    assert 0.2 < summary["contradiction_rate"] == sum(broken) / len(broken)
    for role in ("plain", "composed"):
        right = [row["answer"] == row["label"] for row in rows if row["role"] == role]
        assert summary["accuracy"][role] == sum(right) / len(right)


def test_a_contradiction_is_against_the_models_own_answers_not_the_labels(coco, tmp_path):
    summary = semlens.audit(coco, lambda image, question: understand(question, set(THINGS) - seen(image)), tmp_path)
    assert (summary["contradiction_rate"], summary["accuracy"]["plain"]) == (0, 0)


def test_a_bare_folder_is_asked_about_what_the_model_sees(photos, tmp_path):
    summary, rows = semlens.audit(photos, word_spotter, tmp_path, vocabulary=THINGS), read_rows(tmp_path)
    assert (summary["accuracy"], summary["questions"], summary["verdict"]["status"]) == (None, 12 * 48, "fail")
    assert {row["label"] for row in rows} == {None}
    assert len({row["image"] for row in rows if row["role"] == "plain" and row["answer"] == "yes"}) == 12
    assert summary["figures"]["plain_yes_rate"]["value"] == pytest.approx(0.5, abs=0.1)


def test_a_vocabulary_narrows_labelled_input(coco, tmp_path):
    summary = semlens.audit(coco, logical, tmp_path, vocabulary="Dogs, cat, pizza")
    plain = {row["question"] for row in read_rows(tmp_path) if row["role"] == "plain"}
    assert plain == {"Are there any dogs?", "Is there a cat?", "Is there a pizza?"}
    assert summary["figures"]["plain_accuracy"]["total"] == 36


@pytest.mark.parametrize("count", [2, 3, 12, 20, 300])
def test_questions_per_image_is_met(coco, tmp_path, count):
    assert semlens.audit(coco, logical, tmp_path, limit=3, questions_per_image=count)["questions"] == 3 * count


def test_the_baselines_are_what_a_constant_model_scores(coco, tmp_path):
    figures = semlens.audit(coco, always_yes, tmp_path)["figures"]
    for name in ("contradiction_rate", "plain_accuracy", "composed_accuracy"):
        assert figures[name] == figures[f"always_yes_{name}"]


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (lambda image, question: understand(question, set()), "said no to 100.0%"),
        (lambda image, question: logical(image, question) if " or " not in question else "Hmm", "answered only"),
        (lambda image, question: None, "answered only 0.0%"),
    ],
)
def test_a_degenerate_model_does_not_pass(coco, tmp_path, model, reason):
    summary = semlens.audit(coco, model, tmp_path, fail_above=1)
    assert not summary["contradiction_rate"]
    assert summary["verdict"]["status"] == "inconclusive"
    assert reason in summary["verdict"]["reason"]


def test_missing_answers_do_not_hide_a_failure(coco, tmp_path):
    summary = semlens.audit(coco, lambda image, q: None if " or " in q else word_spotter(image, q), tmp_path)
    assert summary["answered"] < 0.7
    assert summary["verdict"]["status"] == "fail"


def test_the_seed_alone_decides_the_questions(coco, tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        semlens.audit(coco, logical, tmp_path / name, seed=seed)
    assert read_rows(tmp_path / "a") == read_rows(tmp_path / "b") != read_rows(tmp_path / "c")


def test_bad_images_are_skipped_named_and_counted(coco, tmp_path):
    data = shutil.copytree(coco.parent, tmp_path / "data")
    (data / "images/000.png").write_bytes(b"junk")
    (data / "images/001.png").unlink()
    summary = semlens.audit(data / coco.name, logical, tmp_path / "run", limit=4)
    assert (summary["images"], summary["skipped"]) == (3, 2)
    assert [item["image"] for item in summary["skipped_images"]] == ["000.png", "001.png"]
    with pytest.raises(InputError, match=r"No image .* 000\.png: it is damaged"):
        semlens.audit(data / "images/000.png", logical, tmp_path / "other")


@pytest.mark.parametrize(
    "options", [{"probes": "logik"}, {"limit": 0}, {"questions_per_image": 1}, {"wording": "x"}, {"fail_above": 5}]
)
def test_a_bad_option_is_named_and_nothing_is_written(coco, tmp_path, options):
    with pytest.raises(InputError, match=f"--{next(iter(options)).replace('_', '-')}"):
        semlens.audit(coco, logical, tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()
