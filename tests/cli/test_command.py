import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import toy_world

DYING = """
import os, pathlib, signal
log = pathlib.Path(__file__).with_name("calls")

def answer(image, question):
    with log.open("a") as file:
        file.write(".")
    if log.stat().st_size == 4 * 48 + 10:
        os.kill(os.getpid(), {number})
    return len(question) % 2
"""


def run(*arguments, input=None):
    command = [sys.executable, "-m", "semlens", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", input=input)


def audit(source, model, out, *options):
    return run("audit", source, "--model", f"{Path(toy_world.__file__)}:{model}", "--out", out, *options)


def test_help_has_an_example_and_loads_nothing_heavy():
    names = (
        "audit compare train augment resplit ask negate parse rewrite graph describe index find riddle whatif psl serve"
    )
    captions = [["caption", name] for name in ("--help", "score", "compare", "correlate", "systems", "frequencies")]
    knowledge = [["knowledge", name] for name in ("--help", "build", "show")]
    nav = [["nav", name] for name in ("--help", "eval", "watch", "train", "views")]
    watermark = [["watermark", name] for name in ("--help", "keygen", "list", "mark", "detect", "tune", "check")]
    for command in ([], *([name] for name in names.split()), *captions, *knowledge, *nav, *watermark):
        result = subprocess.run(
            [sys.executable, "-X", "importtime", "-m", "semlens", *command, "--help"], capture_output=True, text=True
        )
        loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
        assert "Example:" in result.stdout
        assert "typer" in loaded
        assert not loaded & {"torch", "transformers", "numpy", "PIL", "scipy", "numba"}


def test_audit_and_compare_print_tables_or_json(coco, tmp_path):
    table = audit(coco, "word_spotter", tmp_path / "a")
    assert (table.returncode, table.stderr) == (0, "")
    assert table.stdout.startswith("FAIL")
    assert str(tmp_path / "a/report.html") in table.stdout
    assert json.loads(audit(coco, "logical", tmp_path / "b", "--json").stdout)["contradiction_rate"] == 0
    assert "12 images in common" in run("compare", tmp_path / "a", tmp_path / "b").stdout
    result = json.loads(run("compare", tmp_path / "a", tmp_path / "b", "--json").stdout)
    assert result["figures"]["composed_accuracy"]["low"] > 0


@pytest.mark.parametrize(
    ("model", "rate", "status"),
    [("word_spotter", 0.1, 1), ("word_spotter", 0.9, 0), ("logical", 0, 0), ("always_yes", 1, 1)],
)
def test_fail_above(coco, tmp_path, model, rate, status):
    result = audit(coco, model, tmp_path, "--fail-above", rate)
    assert (result.returncode, result.stderr) == (status, "")


def test_bad_input_exits_with_2_and_one_line(tmp_path):
    result = audit(tmp_path, "logical", tmp_path / "run")
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert f"{tmp_path} holds no images" in result.stderr


@pytest.mark.parametrize(("number", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_the_same_command_continues_after_a_signal(coco, tmp_path, number, status):
    # A process started in the background inherits "ignore" for SIGINT.
    restore = "signal.signal(signal.SIGINT, signal.default_int_handler)"
    (tmp_path / "model.py").write_text(DYING.format(number=int(number)) + restore)
    command = ("audit", coco, "--model", f"{tmp_path}/model.py:answer", "--out", tmp_path / "run", "--revision", "1")
    stopped = run(*command)
    assert stopped.returncode == status
    assert "Traceback" not in stopped.stderr
    assert run(*command).returncode == 0
    assert (tmp_path / "calls").stat().st_size == 12 * 48 + 10
    assert len(toy_world.read_rows(tmp_path / "run")) == 12 * 48
    assert len(list((tmp_path / "run").iterdir())) == 4


def test_negate_and_parse_give_a_line_for_each_line(tmp_path):
    text = "\ufeffIs the cat wet?\r\n\nWhat is it?\nIs there a cat or a dog?"
    (tmp_path / "questions.txt").write_text(text, "utf-8")
    negated = run("negate", tmp_path / "questions.txt")
    assert negated.stdout.split("\n")[:3] == ["Is the cat not wet?", "", ""]
    assert "Declined 1 of 3" in negated.stderr
    assert run("negate", input=text).stdout == negated.stdout
    assert json.loads(run("negate", "--json", input="Why?").stdout) == {"question": "Why?", "negation": None}
    assert run("parse", input=text).stdout.splitlines()[3] == "[Is there a cat?] or [Is there a dog?]"


def test_ask_explains_one_question_and_answers_a_batch(tmp_path):
    toy_world.picture(["dog"]).save(tmp_path / "dog.png")
    model = ("--model", f"{Path(toy_world.__file__)}:word_spotter")
    explained = run("ask", tmp_path / "dog.png", "Is there a dog and no cat?", "--explain", *model).stdout
    assert explained.startswith("yes (probability of yes 0.80)")
    assert "Q2: Is there a cat? no (0.20)" in explained
    (tmp_path / "batch.jsonl").write_text('{"image": "dog.png", "question": "Is there no dog?"}\n' * 2)
    lines = run("ask", "--batch", tmp_path / "batch.jsonl", "--json", *model).stdout.splitlines()
    assert [json.loads(line)["answer"] for line in lines] == ["no", "no"]
    assert run("ask", tmp_path / "dog.png", *model).returncode == 2


def test_a_dry_run_needs_no_server(coco, tmp_path):
    options = ("--base-url", "http://127.0.0.1:1/v1", "--limit", 1, "--dry-run")
    result = run("audit", coco, "--model", "toy", "--out", tmp_path / "run", *options)
    assert result.stdout.startswith("97 requests (at most 101) for 48 questions on 1 image.")


def test_graph_and_rewrite_give_a_line_for_each_line():
    text = "A cat is on the red sofa.\n\na tram\n"
    assert run("graph", input=text).stdout.splitlines() == ["(sofa, is, red), (cat, on, sofa)", "", "(tram)"]
    first, blank, _ = map(json.loads, run("rewrite", "--json", input=text).stdout.splitlines())
    assert {"text", "transformation", "relation"} <= first["rewrites"][0].keys()
    assert blank["rewrites"] == []
