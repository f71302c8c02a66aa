import gzip
import json
from pathlib import Path

import toy_houses
from PIL import Image

from semlens.navigation.checkpoints import read_checkpoint
from semlens.navigation.worlds.kinds import KNOWN


def test_object_search(guide, capsys):
    houses = toy_houses.write_houses(Path()).rename("my-houses.jsonl")
    Path("houses.jsonl.gz").write_bytes(gzip.compress(houses.read_bytes()))
    Path("maps.json.gz").write_bytes(gzip.compress(toy_houses.write_grid(Path()).read_bytes()))
    Path("valid_total.txt").write_text("valid/map_0001 0 1 1\nvalid/map_0001 1 3 3\n")
    printed, _ = guide("object-search.md", {"eval houses ": "eval houses:2 --count 10 "})
    assert printed[0].startswith("lens: 10 episodes in 2 worlds")
    assert printed[1].startswith("frontier: 100 episodes in 1 world")
    assert json.loads(printed[2])["seeds"] == [1, 5, 13, 45, 99]
    assert "lens found the goal toaster" in printed[3]
    with Image.open("search.gif") as film:
        assert film.n_frames > 1
    assert "bed" in read_checkpoint(Path("priors")).origin.goals
    assert 0 < float(capsys.readouterr().out) < 1


def test_simulator(guide):
    printed, made = guide("simulator.md", {"views houses": "views houses --count 4 --size 128"})
    assert made["observations"]["rgb"].shape == (64, 64, 64, 3)
    assert made["info"]["steps"].tolist() == [1] * 64
    assert made["envs"].unwrapped.names == KNOWN and len(KNOWN) + 131 == 256
    assert printed[0].startswith("4 views of ")
    assert any(own.read_text() for own in Path("probes").rglob("metadata.jsonl"))


def test_learners(guide):
    toy_houses.write_houses(Path()).rename("house.json")
    printed, _ = guide("learners.md", {"nav train": "nav train --steps 2000"})
    assert printed[0].startswith("run holds hrl-grg, trained on 12 goals in 100 worlds")
    written = {own.name for own in Path("run").glob("[!.]*")}
    assert written == {"agent.safetensors", "log.jsonl", "curves.png", "graph.png"}
    assert "unseen, seen" in printed[1] and "seen, seen" not in printed[1].replace("unseen, seen", "")
    origin = read_checkpoint(Path("hiem")).origin
    assert (origin.goals, origin.learner["width"]) == (("bed", "fridge"), 256)
