"""The command `psl`."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import semlens
from semlens.cli.options import Json
from semlens.cli.printing import counted, printable
from semlens.core import InputError


def psl(
    rules: Annotated[Path, Argument(metavar="RULES", help="A file of rules in PSL's syntax.")],
    target: Annotated[list[str], Option(metavar="NAME=FILE", help="The atoms to infer. May be repeated.")],
    observed: Annotated[
        list[str] | None, Option(metavar="NAME=FILE", help="Known atoms and their values. May be repeated.")
    ] = None,
    truth: Annotated[
        list[str] | None, Option(metavar="NAME=FILE", help="True values of targets, to learn the weights from first.")
    ] = None,
    save_rules: Annotated[Path | None, Option(metavar="FILE", help="Write the rules with their weights.")] = None,
    explain: Annotated[
        list[str] | None, Option(metavar="ATOM", help='Show the ground rules that push on, say, "Knows(Ann, Bo)".')
    ] = None,
    memory: Annotated[
        float | None, Option(metavar="GB", help="Refuse a grounding that needs more. By default, 80% of the machine's.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Infer the likeliest values of unknown atoms under Probabilistic Soft Logic rules.

    \b
    Example:
      semlens psl rules.psl --observed Likes=likes.tsv --observed Knows=known.tsv --target Knows=unknown.tsv
    """
    data = [_named(observed, "observed"), _named(target, "target"), _named(truth, "truth")]
    if save_rules and save_rules.exists():
        raise InputError(f"{save_rules} exists. Give --save-rules a new name, or remove that file.")
    result = semlens.psl(rules, data[0], data[1], truth=data[2], explain=explain or (), memory=memory)
    if save_rules:
        from semlens.runtime.files import write_file

        write_file(save_rules, "".join(f"{rule['rule']}\n" for rule in result["rules"]).encode())
    if as_json:
        print(json.dumps(result))
        return
    for rule in result["rules"]:
        if truth or not rule["ground_rules"]:
            print(printable(rule["rule"]) + "  (has no ground rule)" * (not rule["ground_rules"]), file=sys.stderr)
    print(f"Objective {result['objective']:.6g}, of {counted(result['ground_rules'], 'ground rule')}.", file=sys.stderr)
    if explain:
        print("\n\n".join(map(_explained, result["explanations"])))
        return
    for name, rows in result["values"].items():
        for *arguments, value in rows:
            print(*map(printable, (name, *arguments)), f"{value:.6f}", sep="\t")


def _named(pairs: list[str] | None, option: str) -> list[tuple[str, Path]]:
    for pair in pairs or ():
        if not all(pair.partition("=")):
            raise InputError(f"--{option} {pair} lacks a predicate or a file. Write --{option} Knows=knows.tsv.")
    return [(name.strip(), Path(file).expanduser()) for name, file in (pair.split("=", 1) for pair in pairs or ())]


def _explained(atom: dict[str, Any]) -> str:
    forces = f"pushed up by {atom['up']:.3g} and down by {atom['down']:.3g}, by {counted(atom['pushing'], 'rule')}"
    lines = [f"{atom['atom']} = {atom['value']:.3f}: {'observed' if atom['observed'] else forces}"]
    for push in atom["rules"]:
        weight = "" if push["weight"] is None else f"{push['weight']:g}: "
        lines.append(f"  {push['force']:+8.3f}  {weight}{push['rule']}")
        values = (f"{name}({', '.join(constants)}) = {value:.3g}" for name, *constants, value in push["atoms"])
        lines.append(" " * 12 + ", ".join(values))
    return "\n".join(map(printable, lines))
