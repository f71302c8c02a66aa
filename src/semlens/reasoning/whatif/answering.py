"""An answer stands only if every reading of the text gives it, however what is open is settled."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from semlens.core import InputError
from semlens.reasoning.whatif.executing import Run, Things, Value
from semlens.reasoning.whatif.possibilities import Case, cases
from semlens.reasoning.whatif.program import NoMatch, Program
from semlens.reasoning.whatif.world import Open, World

MOST_CASES, MOST_SECONDS = 5000, 10
_ACTIONS = ("add", "remove", "replace", "place", "swap", "transform_", "copy_")


class Outcome(NamedTuple):
    """A step's `output` is an answer or the ids of things, and None if it depends on what is open."""

    answer: Any
    steps: list[dict[str, Any]]
    after: World


def answered(programs: Sequence[Program], world: World) -> Outcome:
    outcomes, faults, deadline = [], [], time.monotonic() + MOST_SECONDS
    for program in programs:
        try:
            outcomes.append(_outcome(program, world, deadline))
        except NoMatch as fault:
            faults.append(fault)
        except TimeoutError:
            raise InputError(
                f"The answer takes over {MOST_SECONDS} s. Use fewer things, or say more of them."
            ) from None
    if not outcomes:
        raise faults[0]
    if other := next((own for own in outcomes if own.answer != outcomes[0].answer), None):
        raise InputError(
            f"The text can be read in two ways, which give {_shown(outcomes[0].answer)} and {_shown(other.answer)}. "
            'Reword it: use shorter sentences, "either", or "exactly" before a number.'
        )
    return outcomes[0]


def steps_of(program: Program) -> list[dict[str, Any]]:
    return [
        {"type": name, "inputs": list(inputs), "value_inputs": list(values), "action": name.startswith(_ACTIONS)}
        for name, inputs, values, _ in program
    ]


def _outcome(program: Program, world: World, deadline: float) -> Outcome:
    def run(case: Case) -> list[Value] | InputError:
        try:
            return Run(world, case, deadline)(program)
        except InputError as error:
            return error

    axes = zip(*(thing.position for thing in world.things), strict=True) if world.things else ((), ())
    coordinates = [[at for at in axis if at is not None and not isinstance(at, Open)] for axis in axes]
    every = cases(run, coordinates)
    first, case = next(every)
    answer = _answer(first)
    outputs = [] if isinstance(first, InputError) else list(map(_output, first))
    for number, (values, later) in enumerate(every):
        what = next(own[2] for own, other in zip(later.taken, case.taken, strict=False) if own != other)
        if _answer(values) != answer:
            raise InputError(f"The answer depends on {what}, which neither the text nor the scene gives.")
        if number > MOST_CASES:
            raise InputError(f"The text leaves too much open, such as {what}. Say more of it.")
        if not isinstance(values, InputError):
            outputs = [old if old == _output(new) else None for old, new in zip(outputs, values, strict=True)]
        case = later
    if isinstance(first, InputError):
        raise first
    steps = [step | {"output": output} for step, output in zip(steps_of(program), outputs, strict=True)]
    edited = [value for step, value in zip(steps, first, strict=True) if step["action"]]
    return Outcome(answer, steps, edited[-1].world if edited and isinstance(edited[-1], Things) else world)


def _answer(values: list[Value] | InputError) -> Any:
    if isinstance(values, InputError):
        return type(values)
    return list(map(last.world.record, last.things)) if isinstance(last := values[-1], Things) else _output(last)


def _output(value: Value) -> Any:
    if isinstance(value, Things):
        return [thing.id for thing in value.things]
    return ("yes" if value else "no") if isinstance(value, bool) else value


def _shown(answer: Any) -> str:
    return f"a list of {len(answer)}" if isinstance(answer, list) else repr(answer)
