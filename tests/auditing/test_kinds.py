"""Audits of probes on edited pictures and with one-way rules, alone and in workers."""

import json
from pathlib import Path

import pytest
import toy_world
from toy_world import always_yes, read_rows, word_spotter

import semlens
from semlens.auditing.figures import count_image
from semlens.auditing.rows import Said, judge
from semlens.core import Atom, Constraint, Edit, InputError, Probe, Query, Rule

DIES_ONCE = """
import os, pathlib, signal
died = pathlib.Path(__file__).with_name("died")

def answer(image, question):
    if image.getpixel((79, 0))[1] == 5 and not died.exists():
        died.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return len(question) % 7 / 7
"""


def test_a_one_way_rule_counts_only_where_it_binds():
    queries = Query(("a",), "Is it red?"), Query(("a",), "Is it blue?", family="colour")
    probe = Probe("questions", "g", queries, Constraint(2, (Rule(1, ~Atom(0), only=False),)))

    def figures(*answers):
        counts = count_image(judge(probe, [Said(word, float(word == "yes")) for word in answers], ""))
        return {name: value for (name, scope), value in counts.items() if not scope and "contradiction" in name}

    assert figures("yes", "yes") == {"contradiction_rate": (1, 1), "always_yes_contradiction_rate": (1, 1)}
    assert figures("yes", "no")["contradiction_rate"] == (0, 1)
    assert "contradiction_rate" not in figures("no", "no")


def test_one_question_on_two_pictures_is_two_rows():
    edit = Edit("dog removed", lambda: None)
    queries = Query(("a",), "Is there a cat?"), Query(("a",), "Is there a cat?", edit=edit, family="control")
    probe = Probe("mutations", "g", queries, Constraint(2, (Rule(1, Atom(0)),)))
    rows = judge(probe, [Said("yes", 0.9), Said("no", 0.2)], "")
    assert [(row.key, row.contradicts) for row in rows] == [
        ("Is there a cat?", None),
        ("[dog removed] Is there a cat?", True),
    ]


def test_edited_pictures_are_shown_to_the_model_and_their_answers_stored(coco, tmp_path):
    shown = []

    def model(image, question):
        shown.append((image.tobytes(), question))
        return 0.9 if "left" in question else 0.1

    summary = semlens.audit(coco, model, tmp_path, probes="mirror", revision="1")
    rows = read_rows(tmp_path)
    assert {row["edit"] for row in rows} == {None, "mirrored"}
    assert summary["questions"] == len({(row["image"], row["edit"], row["question"]) for row in rows})
    assert len(shown) == len(set(shown)) == summary["questions"] + summary["screening_questions"]
    assert len({pixels for pixels, _ in shown}) > summary["images"]
    assert summary["contradiction_rate"] > 0.3
    assert 'alt="mirrored"' in (tmp_path / "report.html").read_text()

    shown.clear()
    semlens.audit(coco, model, tmp_path, probes="mirror", revision="1")
    assert (shown, read_rows(tmp_path)) == ([], rows)


def test_all_kinds_that_suit_the_input_reach_the_report(coco, tmp_path):
    summary = semlens.audit(coco, always_yes, tmp_path / "run", probes="all", repair=True)
    assert {"logic", "geometry", "mirror"} <= summary["probes"].keys()
    report = (tmp_path / "run/report.html").read_text()
    assert all(f"<td>{kind.capitalize()}<" in report for kind in summary["probes"])
    assert semlens.compare(tmp_path / "run", tmp_path / "run")["probes"].keys() == summary["probes"].keys()


def test_workers_give_the_same_rows_and_fill_the_same_store(coco, tmp_path):
    model = f"{Path(toy_world.__file__)}:word_spotter"
    alone = semlens.audit(coco, model, tmp_path / "alone", probes="all")
    shared = semlens.audit(coco, model, tmp_path / "shared", probes="all", workers=2)
    assert read_rows(tmp_path / "shared") == read_rows(tmp_path / "alone")
    assert shared | {"seconds": 0} == alone | {"seconds": 0}
    assert semlens.audit(coco, model, tmp_path / "shared", probes="all")["figures"] == alone["figures"]


@pytest.mark.parametrize("backend", ["processes", "ray"])
def test_a_killed_worker_changes_nothing(coco, tmp_path, backend, request):
    crew = {"workers": 2, "ray": request.getfixturevalue("cluster") if backend == "ray" else None}
    (tmp_path / "model.py").write_text(DIES_ONCE)
    model = f"{tmp_path / 'model.py'}:answer"
    semlens.audit(coco, model, tmp_path / "killed", **crew)
    assert (tmp_path / "died").exists()
    semlens.audit(coco, model, tmp_path / "alone")
    assert read_rows(tmp_path / "killed") == read_rows(tmp_path / "alone")


def test_ray_exports_the_same_bytes(coco, tmp_path, cluster):
    semlens.augment(coco, tmp_path / "alone")
    semlens.augment(coco, tmp_path / "ray", workers=2, ray=cluster)
    files = [path.relative_to(tmp_path / "alone") for path in (tmp_path / "alone").rglob("*.*")]
    assert json.loads((tmp_path / "ray/augment.json").read_text())["edited_images"] > 0
    assert all((tmp_path / "ray" / name).read_bytes() == (tmp_path / "alone" / name).read_bytes() for name in files)


def test_workers_keep_the_answers_about_every_copy_of_an_image(photos, tmp_path):
    for number in range(6):
        (tmp_path / f"{number}.png").write_bytes((photos / "000.png").read_bytes())
    rows = (f"{number}.png,Is there a {thing}?" for number, thing in enumerate(toy_world.THINGS[:6]))
    (tmp_path / "q.csv").write_text("\n".join(["image,question", *rows]))
    log = tmp_path / "asked"

    def model(image, question):
        log.touch()
        return 0.9

    semlens.audit(tmp_path / "q.csv", model, tmp_path / "run", workers=2, revision="1")
    log.unlink()
    semlens.audit(tmp_path / "q.csv", model, tmp_path / "run", revision="1")
    assert not log.exists()


def test_a_run_keeps_to_its_annotations(coco, photos, tmp_path):
    semlens.audit(photos, word_spotter, tmp_path, annotations=coco)
    with pytest.raises(semlens.SemlensError, match="holds another run: its annotations"):
        semlens.audit(photos, word_spotter, tmp_path)


def test_a_served_model_takes_no_workers(coco, tmp_path):
    with pytest.raises(InputError, match="Raise --concurrency"):
        semlens.audit(coco, "name", tmp_path, base_url="http://127.0.0.1:9/v1", workers=2)


def test_a_dry_run_counts_questions_on_edited_pictures(coco, tmp_path):
    counted = semlens.audit(coco, word_spotter, tmp_path / "dry", probes="geometry,mirror", dry_run=True)
    assert counted["questions"] == semlens.audit(coco, word_spotter, tmp_path, probes="geometry,mirror")["questions"]
