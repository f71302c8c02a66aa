import errno
import hashlib
import json
import random
import shutil
from dataclasses import replace

import pytest
from toy_world import logical, picture, read_rows, word_spotter

import semlens
from semlens.auditing import run_folder
from semlens.core import RunError


class Counting:
    def __init__(self, answer=word_spotter, stop_after=None):
        self.answer, self.stop_after, self.calls = answer, stop_after, 0

    def __call__(self, image, question):
        if self.calls == self.stop_after:
            raise KeyboardInterrupt
        self.calls += 1
        return self.answer(image, question)


def calls(source, out, **options):
    model = Counting()
    semlens.audit(source, model, out, **{"revision": "1", **options})
    return model.calls


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_an_interrupted_run_continues_and_loses_only_the_image_in_hand(coco, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        semlens.audit(coco, Counting(stop_after=5 * 48 + 20), tmp_path / "run", revision="1")
    assert calls(coco, tmp_path / "run") == 7 * 48
    assert calls(coco, tmp_path / "run") == 0
    calls(coco, tmp_path / "whole")
    assert read_rows(tmp_path / "run") == read_rows(tmp_path / "whole")


def test_the_limit_may_grow(coco, tmp_path):
    assert [calls(coco, tmp_path, limit=limit) for limit in (2, 5, None)] == [2 * 48, 3 * 48, 7 * 48]


def test_answers_follow_an_images_content_not_its_name(photos, tmp_path):
    folder = shutil.copytree(photos, tmp_path / "photos")
    calls(folder, tmp_path / "run")
    (folder / "001.png").rename(folder / "renamed.png")
    assert calls(folder, tmp_path / "run") == 0
    picture(["cat"], 999).save(folder / "000.png")
    assert calls(folder, tmp_path / "run") >= 48
    rows = [row for row in read_rows(tmp_path / "run") if row["image"] == "000.png" and row["role"] == "plain"]
    assert [row["question"] for row in rows if row["answer"] == "yes"] == ["Is there a cat?"]


@pytest.mark.parametrize(
    "change",
    [{"revision": "2"}, {"image_size": 64}, {"prompt_template": "Q: {question}"}, {"system_prompt": "Hi"}, {"seed": 1},
     {"wording": "paper"}, {"vocabulary": "dog"}, {"questions_per_image": 9}, {"limit": 1}],
)  # fmt: skip
def test_another_runs_folder_is_refused_and_unchanged(coco, tmp_path, change):
    calls(coco, tmp_path, limit=2)
    before = contents(tmp_path)
    with pytest.raises(RunError, match=f"holds another run: its .*{next(iter(change)).replace('_', ' ')} is"):
        calls(coco, tmp_path, **{"limit": 2, **change})
    assert contents(tmp_path) == before


def test_another_input_and_foreign_results_are_refused(coco, photos, tmp_path):
    calls(coco, tmp_path, limit=1)
    with pytest.raises(RunError, match="its input is"):
        calls(photos, tmp_path, limit=1)
    (tmp_path / "run.sqlite").unlink()
    with pytest.raises(RunError, match=r"already holds answers\.jsonl"):
        calls(coco, tmp_path, limit=1)


def test_a_function_whose_weights_changed_is_found_out(coco, tmp_path):
    for _ in range(2):
        semlens.audit(coco, Counting(word_spotter), tmp_path)
    with pytest.raises(RunError, match="now answers differently"):
        semlens.audit(coco, Counting(logical), tmp_path)


def test_a_function_that_samples_can_still_continue(coco, tmp_path):
    rng = random.Random(0)
    rates = [semlens.audit(coco, Counting(lambda *_: rng.random()), tmp_path)["contradiction_rate"] for _ in range(2)]
    assert rates[0] == rates[1]


def test_a_full_disk_is_explained_and_loses_no_answer(coco, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(RunError, match="Free some space"):
        patch.setattr(run_folder, "write_results", full)
        calls(coco, tmp_path)
    assert calls(coco, tmp_path) == 0


def test_a_run_continues_after_torchvision_is_installed(coco, tmp_path, caplog):
    for processor in ("ImageProcessorPil 12ab", "ImageProcessor 12ab"):
        model = semlens.load_model(word_spotter)
        model.info = replace(model.info, preprocessing=processor)
        assert semlens.audit(coco, model, tmp_path, limit=2)["model"]["preprocessing"] == processor
    assert "torchvision" in caplog.text


@pytest.mark.parametrize("name", ["adapter_model.safetensors", "augment.json"])
def test_no_report_is_put_in_a_model_or_an_export(coco, tmp_path, name):
    (tmp_path / name).touch()
    with pytest.raises(semlens.RunError, match=name):
        semlens.audit(coco, word_spotter, tmp_path)


def test_images_that_the_model_was_trained_on_are_counted(photos, tmp_path, monkeypatch, command):
    (record := tmp_path / "tuned/training").mkdir(parents=True)
    digests = [hashlib.sha256(path.read_bytes()).hexdigest() for path in sorted(photos.iterdir())[:2]]
    (record / "learned.json").write_text(json.dumps({"format": 1, "digests": digests}))
    monkeypatch.setattr("semlens.auditing.running.load_answerer", lambda *_: semlens.load_model(word_spotter))
    assert semlens.audit(photos, tmp_path / "tuned", run := tmp_path / "run", limit=3)["trained_on"] == 2
    assert "trained on 2 of these" in (run / "report.html").read_text("utf-8")
    assert "trained on 2 of these" in command("compare", run, run)[1]
