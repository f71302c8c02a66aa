"""From a text to the program of each of its readings."""

import math
import re
from functools import lru_cache
from itertools import chain, product

from semlens.core import InputError
from semlens.reasoning.whatif.compiling import Compiler, Sentence
from semlens.reasoning.whatif.parsing import MOST_READINGS, parsed
from semlens.reasoning.whatif.program import NoMatch, Program
from semlens.reasoning.whatif.vocabulary import Vocabulary
from semlens.reasoning.whatif.world import World

MOST_CHARACTERS, MOST_WORDS = 2000, 60
# The time of a parse can double with each of these.
_JOINTS, MOST_JOINTS = ("and", "or", ","), 14
_EXAMPLE = '"Remove the red cube. How many things are left of the sphere?"'
_TOO_MANY = "can be read in too many ways. Split it into shorter sentences."


def programs(text: str, world: World) -> list[Program]:
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"The text has {len(text):,} characters, over the limit of {MOST_CHARACTERS:,}. Shorten it.")
    if not (sentences := [own.strip() for own in re.split(r"[.?!;:\n]", text) if re.search(r"\w", own)]):
        raise InputError(f"The text is empty. Type actions, a question or both, such as {_EXAMPLE}")
    vocabulary = Vocabulary(world)
    readings = [_readings(sentence, vocabulary) for sentence in sentences]
    if math.prod(map(len, readings)) > MOST_READINGS:
        raise InputError(f"The text {_TOO_MANY}")
    return list(_compiled(tuple(product(*readings)), world.blocks))


@lru_cache(maxsize=1024)
def _compiled(readings: tuple[tuple[Sentence, ...], ...], blocks: bool) -> tuple[Program, ...]:
    supposed = any(symbol.name == "if" for reading in readings for own in reading for symbol in own.symbols)
    found, faults = [], []
    for reading, at_once in product(readings, (False, True) if supposed else (False,)):
        try:
            found.append(Compiler(blocks, at_once).program(reading))
        except NoMatch as fault:
            faults.append(fault)
    if not found:
        raise faults[0]
    return tuple(dict.fromkeys(found))


def _readings(sentence: str, vocabulary: Vocabulary) -> list[Sentence]:
    choices = vocabulary.choices(sentence)
    if len(choices) > MOST_WORDS or math.prod(map(len, choices)) > 10 * MOST_READINGS:
        raise InputError(f"{sentence!r:.60} {_TOO_MANY}")
    found: list[Sentence] = []
    reached, stuck, hopeless = -1, "", set[tuple[str, ...]]()
    for choice in product(*choices):
        symbols = tuple(chain.from_iterable(choice))
        names = tuple(symbol.name for symbol in symbols)
        if len(found) > MOST_READINGS or sum(map(names.count, _JOINTS)) > MOST_JOINTS:
            raise InputError(f"{sentence!r:.60} {_TOO_MANY}")
        if any(names[: len(start)] == start for start in hopeless):
            continue
        if not isinstance(result := parsed(" ".join(names)), int):
            found += (Sentence(rule, symbols) for rule in result)
            continue
        if result < len(names):
            hopeless.add(names[: result + 1])
        if result > reached:
            reached, stuck = result, f"at {symbols[result].said!r}" if result < len(names) else "as it ends too soon"
    if not found:
        raise InputError(f"Cannot parse {sentence!r:.200}, {stuck}. Word it like {_EXAMPLE}")
    return found
