"""Multiple choice: the options of a record, and which of them its answer means."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from string import ascii_uppercase

from semlens.core import InputError
from semlens.formats.cells import as_text, unpacked, untyped

_THOUSAND = r"\d{3}(?!\d)"
_MARKED = re.compile(r"\(?([A-Za-z])(?:[.):]\s*(.*))?", re.S)


@dataclass(frozen=True, slots=True)
class Choice:
    """An answer as written. `slots` are the options, with an empty one wherever a letter is unused."""

    place: str
    answer: str
    slots: tuple[str, ...]
    lettered: bool
    may_be_position: bool


def as_slots(cell: object) -> tuple[str, ...]:
    """Options from a list, from a dictionary by letter, or from text with a separator."""
    cell = unpacked(cell)
    if isinstance(cell, dict):
        by_letter = {str(key).upper(): value for key, value in cell.items()}
        if not by_letter.keys() <= set(ascii_uppercase):
            raise ValueError(f"the options have the keys {list(cell)[:4]}. Give a list, or use the keys A, B, C")
        cell = [by_letter.get(letter) for letter in ascii_uppercase]
    if not isinstance(cell, list):
        text = as_text(cell)
        cell = next((text.split(mark) for mark in "\n|;" if mark in text), None) or _at_commas(text)
    # pandas leaves "nan" in unused options.
    slots = tuple("" if (text := as_text(item)) == "nan" else text for item in cell)
    marks = [_MARKED.fullmatch(slot) for slot in slots if slot]
    if all(mark and mark[2] and mark[1] == letter for mark, letter in zip(marks, ascii_uppercase, strict=False)):
        slots = tuple(mark[2] for mark in marks if mark) if len(marks) <= len(ascii_uppercase) else slots
    return slots if any(slots) else ()


def _at_commas(text: str) -> list[str]:
    """A comma may also mark thousands, as in "1,000, 2,000"."""
    if re.search(rf"\d,(?!{_THOUSAND})\d", text) and re.search(rf"\d,{_THOUSAND}", text):
        raise ValueError(f"the commas in {text[:40]!r} may part options or mark thousands. Put | between the options")
    return re.split(rf"(?<!\d),|,(?!{_THOUSAND})", text)


def _at(choice: Choice, position: int) -> str | None:
    return choice.slots[position] or None if 0 <= position < len(choice.slots) else None


def _by_text(choice: Choice) -> str | None:
    if choice.answer in choice.slots:
        return choice.answer
    alike = {slot for slot in choice.slots if untyped(slot).casefold() == untyped(choice.answer).casefold()}
    return alike.pop() if len(alike) == 1 else None


def _by_letter(choice: Choice) -> str | None:
    if not (mark := _MARKED.fullmatch(choice.answer)):
        return None
    option = _at(choice, ascii_uppercase.index(mark[1].upper()))
    return option if not mark[2] or mark[2] == option else None


def _by_position(choice: Choice, first: int) -> str | None:
    return _at(choice, int(text) - first) if re.fullmatch(r"[0-9]{1,2}", text := untyped(choice.answer)) else None


_TEXT, _LETTER = "an option's text", "a letter"
_READINGS: dict[str, Callable[[Choice], str | None]] = {
    _TEXT: _by_text,
    _LETTER: _by_letter,
    "a position from 0": lambda choice: _by_position(choice, 0),
    "a position from 1": lambda choice: _by_position(choice, 1),
}


def settle(choices: list[Choice]) -> list[str]:
    """The option that each answer means, by the one reading that fits them all."""
    fitting = [name for name, read in _READINGS.items() if all(map(read, choices))]
    if _LETTER in fitting and all(choice.lettered for choice in choices):
        fitting = [_LETTER]
    elif _TEXT in fitting and not any(choice.may_be_position for choice in choices):
        fitting = [name for name in fitting if name in (_TEXT, _LETTER)]
    if not fitting:
        # Letters and texts may be mixed. Failing that, the fault is where the most usual reading breaks.
        usual = max(_READINGS, key=lambda name: sum(map(bool, map(_READINGS[name], choices))))
        fitting = [_TEXT, _LETTER] if usual in (_TEXT, _LETTER) else [usual]
    return [_meant(choice, fitting) for choice in choices]


def _meant(choice: Choice, readings: list[str]) -> str:
    meanings = {option: name for name in readings if (option := _READINGS[name](choice))}
    if len(meanings) == 1:
        return next(iter(meanings))
    place = f"{choice.place}: the answer {choice.answer[:40]!r}"
    if meanings:
        either = " or ".join(f"{name} ({option[:40]!r})" for option, name in meanings.items())
        raise InputError(f"{place} may be {either}. Give answers as letters, with options in columns A, B, C.")
    options = [slot[:40] for slot in choice.slots if slot]
    raise InputError(f"{place} is none of {options}, read as {' or '.join(readings)}. Name one of the options.")
