"""Print docs/api.md, from the signatures and docstrings of all that `semlens` exports.

python scripts/api_reference.py > docs/api.md
"""

import inspect
import textwrap
from annotationlib import Format
from collections.abc import Iterator
from typing import Any

import semlens

_OPENING = """# API reference

All of these are attributes of `semlens`, and load what they need on first use. A function has the name of its command,
and its options with `_` for `-`. Bad input raises a `SemlensError`, and a wrong keyword or type Python's `TypeError`.
`progress=False` silences a long job. The [losses](losses.md), the [simulator](simulator.md) and the
[HTTP API](serve.md#the-api) have pages of their own.
"""


def signature(name: str, function: Any) -> str:
    """Without annotations, and with defaults as values."""
    found = inspect.signature(function, annotation_format=Format.STRING)
    parameters = [own.replace(annotation=own.empty) for own in found.parameters.values() if own.name != "self"]
    line = f"{name}{found.replace(parameters=parameters, return_annotation=found.empty)}"
    return textwrap.fill(line, 116, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False)


def entry(name: str) -> Iterator[str]:
    found = getattr(semlens, name)
    yield f"## {name}"
    if not (inspect.isclass(found) and (issubclass(found, Exception) or found.__init__ is object.__init__)):
        lines = [signature(name, found)]
        if inspect.isclass(found) and "__call__" in vars(found):
            lines.append(signature(f"{name}(...)", found.__call__))
        yield "```text\n" + "\n".join(lines) + "\n```"
    yield inspect.getdoc(found) or ""


if __name__ == "__main__":
    parts = (part for name in sorted(semlens.__all__, key=str.lower) for part in entry(name))
    print(_OPENING, "\n\n".join(parts), sep="\n")
