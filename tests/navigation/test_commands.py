import errno
import json

import av
import numpy as np
import pytest
import toy_houses

import semlens
from semlens.core import InputError
from semlens.formats.depth_maps import read_depth_map
from semlens.formats.scenes import read_scenes
from semlens.navigation import Episode, load_worlds
from semlens.navigation.metrics import Outcome, figures
from semlens.runtime.files import write_file

PAPER = "SR:0.12/1.0, AS:40/5/10, SPL:0.02/1, AR:0.08/0.9\nmaps/valid/map_0001 0 1 1\nmaps/valid/map_0001 1 3 3\n"


def test_the_figures_are_those_of_the_papers():
    played = [(True, 10, 5), (True, 4, 4), (False, 100, 9)]
    result = figures([Outcome(number, 0, Episode("a", "b", ()), *own) for number, own in enumerate(played)])
    expected = {"sr": 2 / 3, "spl": 1.5 / 3, "as": 7, "ms": 4.5, "ar": (0.99**9 + 0.99**3) / 3}
    assert {name: result[name] for name in expected} == pytest.approx(expected)
    assert all(low <= result[name] <= high for name, (low, high) in result["intervals"].items())
    assert figures([Outcome(0, 0, Episode("a", "b", ()), False, 100, 9)])["as"] is None


def test_intervals_cover_the_truth_when_episodes_of_a_world_are_alike():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(40):
        chances = rng.random(30)
        outcomes = [
            Outcome(n, 0, Episode(str(n % 30), "", ()), rng.random() < chances[n % 30], 2, 1) for n in range(300)
        ]
        low, high = figures(outcomes)["intervals"]["spl"]
        covered += low < 0.25 < high
    assert covered >= 35


def test_random_draws_as_the_paper_does_over_its_five_seeds(tmp_path):
    (tmp_path / "episodes.txt").write_text(PAPER)
    steps = []
    for seed in (1, 5, 13, 45, 99):
        rng, own = np.random.RandomState(seed), []
        for (row, column), goal in (((1, 1), (3, 3)), ((3, 3), (3, 5))):
            for step in range(1, 101):
                down, across = ((-1, 0), (1, 0), (0, -1), (0, 1))[rng.choice(4)]
                if toy_houses.ROWS[row + down][column + across] == "0":
                    row, column = row + down, column + across
                if (row, column) == goal:
                    own.append(step)
                    break
        steps.append(own)
    result = semlens.nav_eval(toy_houses.write_grid(tmp_path), "random", episodes=tmp_path / "episodes.txt")
    assert result["sr"] == pytest.approx(sum(map(len, steps)) / 10)
    assert result["as"] == pytest.approx(np.mean([np.mean(own) for own in steps if own]))


@pytest.mark.parametrize(
    "text",
    [PAPER, "\ufeffMy episodes\r\nmap,goal,row,column\r\n\r\nVALID\\map_0001,0,1,1\r\n,,,\r\nvalid/map_0001;1;3;3",
     "Row,Column,note,Map,Goal\n1.0,1.0,near,valid/map_0001,0.0\n3.0,3.0,far,valid/map_0001,1.0",
     '# Mine\n{"world": "valid/map_0001", "goal": 0, "start": [1, 1]}\n'
     '{"World": "valid/map_0001", "goal": "1", "start": [3, 3]}'],
)  # fmt: skip
def test_episode_files_read_alike(tmp_path, command, text):
    (tmp_path / "episodes").write_text(text)
    maps = toy_houses.write_grid(tmp_path)
    result = json.loads(
        command("nav", "eval", maps, "--agent", "oracle", "--episodes", tmp_path / "episodes", "--json")[1]
    )
    assert [result[name] for name in ("sr", "spl", "as", "ms", "episodes")] == [1, 1, 7, 7, 2]


def test_episodes_that_cannot_be_played_are_counted(tmp_path):
    (tmp_path / "room.json").write_text(json.dumps(toy_houses.room()))
    lines = ["3 Mug -1 0.9 -1 180", "4 Mug 0 0.9 0 0", "3 Towel 0 0.9 0 0", "3 Mug 9 0.9 0 0", "3 Mug 2 0.9 2 90"]
    (tmp_path / "episodes.txt").write_text("".join(f"kitchen {line} 0\n" for line in lines))
    result = semlens.nav_eval(tmp_path / "room.json", "oracle", episodes=tmp_path / "episodes.txt")
    assert (result["episodes"], list(result["skipped"].values())) == (1, [1, 1, 1, 1])


def test_drawn_episodes_are_seeded_saved_and_grouped(tmp_path, command):
    semlens.nav_train("grid:10", "lens", tmp_path / "priors")
    settings = {"count": 60, "checkpoint": tmp_path / "priors", "out": tmp_path / "played.jsonl"}
    other, first = (semlens.nav_eval("grid", "frontier", seed=seed, **settings) for seed in (2, 1))
    again = semlens.nav_eval("grid", "frontier", episodes=tmp_path / "played.jsonl")
    assert again["spl"] == first["spl"] != other["spl"]
    assert [(own["worlds"], own["goals"]) for own in first["groups"]] == [
        (worlds, goals) for worlds in ("seen", "unseen") for goals in ("seen", "unseen")
    ]
    assert sum(own["episodes"] for own in first["groups"][:2]) == 30
    assert "unseen, unseen" in command("nav", "eval", "grid", "--agent", "random", "--max-steps", 1)[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--agent", "bold"], "Choose from"),
        (["--goals", "99"], "no goal '99'"),
        (["--odometry-noise", "0.1"], "no setting odometry_noise"),
        (["--count", "0"], "--count"),
        (["--seed", "-1"], "--seed"),
        (["--workers", "0"], "--workers"),
        (["--knowledge", "gone.tsv"], "gone.tsv"),
        (["--checkpoint", "kept.txt"], "is no agent"),
        (["--episodes", "kept.txt"], "line 2 is not an episode"),
        (["--out", "kept.txt"], "did not write it"),
    ],
)
def test_bad_options_get_one_message(tmp_path, monkeypatch, command, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "kept.txt").write_text(text := "grid-0 1 2 3\ngrid-0 1 2\n")
    status, _, errors = command("nav", "eval", "grid:2", "--agent", "lens", *arguments)
    assert status == 2 and message in errors
    assert (tmp_path / "kept.txt").read_text() == text


@pytest.mark.parametrize(
    ("worlds", "name", "agent"),
    [("grid:2", "a.gif", "lens"), ("houses:1", "a.mp4", "lens"), ("grid:2", "a.webm", "oracle")],
)
def test_watching_films_the_episode_that_eval_plays(tmp_path, worlds, name, agent):
    for _ in range(2):
        result = semlens.nav_watch(worlds, agent, tmp_path / name, max_steps=20)
    semlens.nav_eval(worlds, agent, count=1, max_steps=20, out=tmp_path / "played")
    assert json.loads((tmp_path / "played").read_text())["steps"] == result["steps"]
    with av.open(tmp_path / name) as film:
        frames = [frame.to_ndarray(format="rgb24") for frame in film.decode()]
    assert len(frames) > result["steps"]
    assert frames[0].shape[1] // 360 == (3 if agent == "lens" else 2)
    assert (frames[0][50:] != frames[-1][50:]).any()


def test_a_view_is_a_scene_of_what_shows(tmp_path):
    (world,) = load_worlds(toy_houses.write_houses(tmp_path))
    scene, view = semlens.view_scene(world, (2, 3, 180), 256)
    table, apple = scene.entities
    assert (table.name, apple.name, scene.relations[0].predicate) == ("dining table", "apple", "on")
    assert apple.depth == pytest.approx(1.94)
    assert apple.area == (view["instance"] == 2).sum() == np.asarray(apple.mask).sum()
    assert "fridge" in scene.searched


def test_views_feed_augment_with_their_labels_and_depth(tmp_path):
    semlens.nav_views("houses:4", rooms := tmp_path / "rooms", count=12, size=256)
    text = (rooms / "instances.json").read_text()
    scene, view = semlens.view_scene(load_worlds("houses:1")[0], json.loads(text)["images"][0]["start"], 256)
    for read, drawn in zip(read_scenes(text, "")["000000.png"].entities, scene.entities, strict=True):
        assert (read.name, read.xyxy) == (drawn.name, drawn.xyxy)
        assert np.array_equal(read.mask, drawn.mask)
    assert np.allclose(read_depth_map(rooms / "depth/000000.png") / 1000, view["depth"], atol=1e-3)
    semlens.augment(rooms / "instances.json", tmp_path / "probes", probes="logic,geometry", depth=rooms / "depth")
    assert sum(len(path.read_text().splitlines()) for path in (tmp_path / "probes").rglob("metadata.jsonl")) > 12
    with pytest.raises(semlens.SemlensError, match="already holds"):
        semlens.nav_views("houses:1", rooms)


def test_episodes_saved_with_five_seeds_are_read_once_and_not_written_over(tmp_path):
    maps, saved = toy_houses.write_grid(tmp_path), tmp_path / "played.jsonl"
    first = semlens.nav_eval(maps, "random", episodes=[("valid/map_0001", 0, (1, 1))], out=saved)
    again = semlens.nav_eval(maps, "random", episodes=saved)
    assert (again["episodes"], again["intervals"]) == (1, first["intervals"])
    with pytest.raises(InputError, match="is the file of episodes"):
        semlens.nav_eval(maps, "oracle", episodes=saved, out=saved)


@pytest.mark.parametrize(
    "text",
    ["\nvalid/map_0001 0 1", "\nvalid/map_0001 n/a 1 1", "\nvalid/map_0001,#REF!,1,1",
     "map,row,column,goal,note\nvalid/map_0001,1,1,0,"],
)  # fmt: skip
def test_a_broken_first_episode_is_not_taken_for_a_title(tmp_path, text):
    (tmp_path / "episodes").write_text(f"{text}\nvalid/map_0001 0 1 1 # easy\n")
    with pytest.raises(InputError, match="line 2 is not an episode"):
        semlens.nav_eval(toy_houses.write_grid(tmp_path), "oracle", episodes=tmp_path / "episodes")


def test_saved_episodes_of_two_seeds_can_be_joined(tmp_path):
    for seed in (1, 2):
        semlens.nav_eval("grid:2", "oracle", count=5, seed=seed, out=tmp_path / str(seed))
    (tmp_path / "both").write_text((tmp_path / "1").read_text() + (tmp_path / "2").read_text())
    assert semlens.nav_eval("grid:2", "oracle", episodes=tmp_path / "both")["episodes"] == 10


@pytest.mark.parametrize(
    ("worlds", "agent", "settings"),
    [("houses:2", "lens", {"count": 18, "odometry_noise": 0.05, "segmentation_noise": 0.1, "max_steps": 40}),
     ("grid:2", "random", {"count": 1010, "max_steps": 4}), ("grid:2", "hrl-grg", {"count": 1010, "max_steps": 6})],
)  # fmt: skip
def test_workers_do_not_change_the_results(tmp_path, worlds, agent, settings):
    one, two = (semlens.nav_eval(worlds, agent, workers=n, out=tmp_path / str(n), **settings) for n in (1, 2))
    assert one | {"seconds": 0} == two | {"seconds": 0}
    assert one["sr"] > 0 and one["episodes"] == settings["count"]
    assert (tmp_path / "1").read_text() == (tmp_path / "2").read_text()


def test_views_appear_whole_or_not_at_all(tmp_path, monkeypatch):
    def draw(count):
        return semlens.nav_views("houses:1", tmp_path, count=count, size=16)

    def overtaken(*arguments):
        monkeypatch.undo()
        with pytest.raises(semlens.SemlensError, match="Another process"):
            draw(3)
        return semlens.view_scene(*arguments)

    def full(path, data):
        if path.name == "000001.png":
            raise OSError(errno.ENOSPC, "No space left on device")
        write_file(path, data)

    monkeypatch.setattr("semlens.navigation.views.write_file", full)
    with pytest.raises(semlens.SemlensError, match="No space left"):
        draw(3)
    assert not list(tmp_path.iterdir())

    write_file(tmp_path / ".partial/images/000007.png", b"")
    monkeypatch.setattr("semlens.navigation.views.view_scene", overtaken)
    draw(2)
    assert sorted(own.name for own in tmp_path.iterdir()) == ["depth", "images", "instances.json"]
    assert len(list(tmp_path.rglob("*.png"))) == 2 * 2


def test_an_agent_of_your_own_is_copied_to_workers():
    class Circler:
        def reset(self):
            self.steps = 0

        def act(self, observation):
            self.steps += 1
            return (0, 2, 1, 3)[self.steps // 3 % 4]

    one, two = (semlens.nav_eval("grid:2", Circler(), max_steps=12, workers=n) for n in (1, 2))
    assert one["spl"] == two["spl"] > 0
