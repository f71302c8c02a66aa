"""Reads the examples out of a page of the docs, and runs them."""

import doctest
import io
import re
import shlex
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
_COMMAND = re.compile(r'(?:echo "(.*)" \| )?semlens (.*)')


class Command(NamedTuple):
    line: str
    typed: str  # What is piped in.
    shown: str  # What the page says that it prints.

    @property
    def words(self):
        """Options in [brackets] are given."""
        return shlex.split(re.sub(r"\[(--[^\]]*)\]", r"\1", self.line), comments=True)


def examples(page):
    """In order: each `semlens` command as a `Command`, and each block of Python as text."""
    for kind, block in re.findall(r"```(\w*)\n(.*?)```", page.read_text("utf-8"), re.S):
        if kind == "python":
            yield block
        elif kind in ("sh", "console"):
            steps = re.split(r"^\$ " if kind == "console" else "\n", block.replace("\\\n", " "), flags=re.M)
            for line, _, shown in (step.partition("\n") for step in steps):
                for found in filter(None, map(_COMMAND.fullmatch, line.split(" && "))):
                    yield Command(found[2], found[1] or "", shown)


def run_guide(page, command, monkeypatch, swaps, leave, exact, given):
    namespace, printed, unused = {"__name__": "__main__", **given}, [], {*swaps, *leave}
    for example in examples(ROOT / "docs" / page):
        text = example if isinstance(example, str) else example.line
        unused -= {own for own in unused if own in text}
        if any(own in text for own in leave):
            continue
        if swaps:
            text = re.sub("|".join(map(re.escape, swaps)), lambda found: str(swaps[found[0]]), text)
        if isinstance(example, Command):
            monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(f"{example.typed}\n".encode())))
            status, out, errors = command(*example._replace(line=text).words)
            assert status == 0, f"semlens {text}\n{errors}"
            assert not (exact and example.shown) or out.split() == example.shown.split()
            printed.append(out)
        elif text.startswith(">>>"):
            test = doctest.DocTestParser().get_doctest(text, namespace, page, page, 0)
            assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test, clear_globs=False).failed
            namespace = test.globs
        else:
            exec(text, namespace)
    assert not unused, f"No example in {page} has {unused}."
    return printed, namespace
