import ast
import doctest
import inspect
import re
import subprocess
import sys
from annotationlib import Format

import pytest
import typer
from examples import ROOT, Command, examples

import semlens
from semlens.cli import app

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", own.lower()).replace(" ", "-") for own in headings]


@each_page
def test_examples_use_commands_and_options_that_exist(page):
    for words in (own.words for own in examples(page) if isinstance(own, Command)):
        command = typer.main.get_command(app)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        known = {name for option in command.params for name in (*option.opts, *option.secondary_opts)}
        assert {word.partition("=")[0] for word in words if word.startswith("--")} <= known


@each_page
def test_examples_fit_the_signatures(page):
    blocks = (own for own in examples(page) if isinstance(own, str))
    scripts = (doctest.script_from_examples(own) if own.startswith(">>>") else own for own in blocks)
    for node in (node for script in scripts for node in ast.walk(ast.parse(script))):
        match node:
            case ast.Call(ast.Attribute(ast.Name("semlens"), name), arguments, keywords):
                found = inspect.signature(getattr(semlens, name), annotation_format=Format.STRING)
                assert found.bind(*arguments, **{own.arg: None for own in keywords if own.arg}) is not None
            case ast.ImportFrom(module, names) if module.startswith("semlens"):
                found = __import__(module, fromlist=[own.name for own in names])
                assert all(hasattr(found, own.name) for own in names)


def test_every_guide_with_examples_is_run():
    tests = "".join(path.read_text("utf-8") for path in (ROOT / "tests/guides").glob("*.py"))
    guides = [page.name for page in PAGES if page.name not in ("README.md", "results.md") and any(examples(page))]
    assert [name for name in guides if f'"{name}"' not in tests] == []


def test_the_api_reference_is_current():
    made = subprocess.run([sys.executable, ROOT / "scripts/api_reference.py"], capture_output=True, check=True)
    assert made.stdout == (ROOT / "docs/api.md").read_bytes(), "Run scripts/api_reference.py, as its docstring says."
