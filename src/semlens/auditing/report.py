"""The report: one HTML file that needs nothing else and fetches nothing."""

import base64
import hashlib
from collections.abc import Sequence
from importlib.resources import files
from string import ascii_uppercase
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from semlens.auditing import wording
from semlens.auditing.gallery import Example
from semlens.auditing.thumbnails import EDGE, thumbnail
from semlens.core import Formula, ImageError, Not
from semlens.formats import Sample, decode


def render_report(summary: dict[str, Any], examples: Sequence[Example]) -> str:
    environment = Environment(
        loader=PackageLoader("semlens.auditing"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters.update(percent=wording.percent, interval=wording.interval, number="{:,}".format)
    script = files("semlens.auditing").joinpath("templates/report.js").read_text("utf-8")
    return environment.get_template("report.html.j2").render(
        summary,
        examples=examples,
        words=wording,
        rule=_rule,
        letters=ascii_uppercase,
        thumbnails={name: _thumbnail(sample) for name, sample in {e.image: e.sample for e in examples}.items()},
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _rule(example: Example) -> str:
    letters = dict(zip((part.key for part in example.parts), ascii_uppercase, strict=False))
    formula = Formula.from_json(example.row.formula).substitute(lambda part: letters.get(part, "..."))
    if example.row.only == "no":  # What a one-way rule shows is the condition under which it binds.
        formula = formula.operand if isinstance(formula, Not) else ~formula
    return formula.bracketed()


def _thumbnail(sample: Sample) -> str | None:
    try:
        return thumbnail(decode(sample.read(), at_least=EDGE))
    except ImageError:
        return None
