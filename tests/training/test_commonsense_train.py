import json
import random

import numpy as np
import pytest
import toy_world
from toy_videos import write

import semlens
from semlens.core import InputError, ModelError, RunError
from semlens.runtime import checkpoints

DEEDS = {
    "cooks": ("to eat", "gets full", "hungry"),
    "runs": ("to win", "gets tired", "fit"),
    "reads": ("to learn", "knows more", "wise"),
}
SMALL = {"width": 64, "layers": 1, "frames": 3, "progress": False, "device": "auto"}


def annotation(doer, deed):
    def tokens(text):
        return ["<sos>", *text.split(), "<eos>"]

    inferences = {
        kind: [[own, tokens(own)]] for kind, own in zip(("intention", "effect", "attribute"), DEEDS[deed], strict=True)
    }
    return {"final_caption": tokens(f"a {doer} {deed}"), **inferences}


@pytest.fixture
def data(tmp_path):
    """In the release's layout, with features that hold the doer and the deed under noise."""
    rng, videos = np.random.default_rng(0), {}
    (tmp_path / "features").mkdir()
    for index in range(120):
        doer, deed = index % 2, index % 3
        np.save(
            tmp_path / "features" / f"video{index}.npy",
            np.eye(5)[doer] + np.eye(5)[2 + deed] + rng.normal(0, 0.1, (6, 5)),
        )
        videos[f"video{index}"] = [annotation(("man", "woman")[doer], list(DEEDS)[deed])]
    (tmp_path / "v2c.json").write_text(json.dumps(videos))
    return tmp_path / "v2c.json", tmp_path / "features"


def test_it_learns_captions_and_commonsense_of_held_out_videos(data, tmp_path):
    summary = semlens.commonsense_train(*data, tmp_path / "model", epochs=25, **SMALL)
    teller = semlens.Storyteller(checkpoint=tmp_path / "model")
    assert len(summary["held_out"]) == 12
    for name in summary["held_out"]:
        result, index = teller(data[1] / f"{name}.npy"), int(name[5:])
        assert result["caption"] == f"a {('man', 'woman')[index % 2]} {(deed := list(DEEDS)[index % 3])}"
        assert (result["intention"], result["effect"], result["attribute"]) == DEEDS[deed]
    assert teller(data[1] / "video0.npy", "a man cooks", "Why?")["answer"] == "to eat"
    with pytest.raises(RunError, match="another run"):
        semlens.commonsense_train(*data, tmp_path / "model", epochs=3, **SMALL)


def test_an_interrupted_run_ends_as_an_unbroken_one_does(data, tmp_path, monkeypatch):
    settings, save = SMALL | {"epochs": 3, "device": "cpu"}, checkpoints.save
    whole = semlens.commonsense_train(*data, tmp_path / "whole", **settings)

    def save_and_stop(state, path):
        save(state, path)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(checkpoints, "save", save_and_stop)
        semlens.commonsense_train(*data, tmp_path / "broken", **settings)
    with pytest.raises(ModelError, match="no finished model"):
        semlens.Storyteller(checkpoint=tmp_path / "broken")
    assert semlens.commonsense_train(*data, tmp_path / "broken", **settings) == whole


def test_the_command_trains_on_video_files_and_skips_a_damaged_one(command, eyes, tmp_path):
    (videos := tmp_path / "videos").mkdir()
    records = []
    for thing, deed in zip(random.Random(0).sample(toy_world.THINGS, 3), DEEDS, strict=True):
        write(videos / f"{deed}.mp4", [toy_world.picture([thing])] * 5)
        records.append({"video": f"{deed}.mp4", "caption": f"A man {deed}", "intention": [DEEDS[deed][0]]})
    (videos / "reads.mp4").write_bytes(b"")
    (path := tmp_path / "clips.json").write_text(json.dumps(records))
    options = "--videos", videos, "--out", tmp_path / "model", "--width", 64, "--layers", 1, "--epochs", 40
    status, printed, _ = command("commonsense", "train", path, *options)
    assert status == 0 and "from 2 videos" in printed and "Skipped reads.mp4" in printed
    assert semlens.describe(videos / "runs.mp4", checkpoint=tmp_path / "model")["intention"] == "to win"
    path.write_text(json.dumps([{"video": "lost", "caption": "A man"}]))
    with pytest.raises(InputError, match="such as 'lost'"):
        semlens.commonsense_train(path, videos, tmp_path / "other")
