"""Programs in CLEVR's form: a list of nodes, each applying a function to earlier nodes and to words."""

from typing import Any, NamedTuple

import msgspec

from semlens.core import InputError

MOST_NODES = 1000


class Node(NamedTuple):
    """`said` is the text that a reference came from, for messages."""

    type: str
    inputs: tuple[int, ...] = ()
    value_inputs: tuple[str, ...] = ()
    said: str = ""


type Program = tuple[Node, ...]


class NoMatch(InputError):
    """A reading fails to pick out what it speaks of, so another reading must have been meant."""


class _Stored(msgspec.Struct):
    """CLEVR's release says `function`, and its generator `type` and `side_inputs`."""

    inputs: tuple[int, ...] = ()
    type: str = ""
    function: str = ""
    value_inputs: tuple[str | int, ...] = ()
    side_inputs: tuple[str | int, ...] = ()


def read_program(nodes: Any) -> Program:
    try:
        stored = msgspec.convert(nodes, list[_Stored])
    except msgspec.ValidationError as error:
        raise InputError(f"A program is a list of {{type, inputs, value_inputs}}: {error}.") from error
    if not 0 < len(stored) <= MOST_NODES:
        raise InputError(f"A program has from 1 to {MOST_NODES:,} steps, and this one has {len(stored):,}.")
    for index, node in enumerate(stored):
        if not all(0 <= earlier < index for earlier in node.inputs):
            raise InputError(f"Step {index} of the program has the inputs {list(node.inputs)}. Name earlier steps.")
    return tuple(
        Node(own.type or own.function, own.inputs, tuple(map(str, own.value_inputs or own.side_inputs)))
        for own in stored
    )
