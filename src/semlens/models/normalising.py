"""The one spelling of an answer, and its score, by the rules of the VQA challenge (Antol et al., ICCV 2015)."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

_MARKS = ';/[]"{}()=+\\_-><@`,?!'
_NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_CONTRACTIONS = """
ain't aren't can't could've couldn't didn't doesn't don't hadn't hasn't haven't he'd he's how'd how'll how's isn't it'd
it'll ma'am might've mightn't must've mustn't needn't o'clock shan't should've shouldn't that's there'd there's they'd
they'll they're they've wasn't we've weren't what'll what're what's what've when's where'd where's who'd who'll who's
who've why's won't would've wouldn't y'all you'd you'll you're you've
"""
_TEENS = ("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen")
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_VALUES = dict(zip((*_NUMBERS, *_TEENS, *_TENS), (*range(20), *range(20, 100, 10)), strict=True))
_UNIT = f"(?:{'|'.join(_NUMBERS[1:10])})"
_UNDER_100 = rf"(?:(?:{'|'.join(_TENS)})(?:[ -]{_UNIT})?|{'|'.join(_TEENS)}|ten|{_UNIT})\b"
_UNDER_1000 = rf"(?:(?:{_UNIT} )?hundred(?: (?:and )?{_UNDER_100})?|{_UNDER_100})"
_NUMBER_WORDS = re.compile(rf"\b(?:(?:{_UNDER_1000} )?thousand(?: (?:and )?{_UNDER_1000})?|{_UNDER_1000})\b", re.I)
_RESPELLED = (
    {word: str(value) for value, word in enumerate(_NUMBERS)}
    | {word.replace("'", ""): word for word in _CONTRACTIONS.split()}
    | {"none": "0", "a": "", "an": "", "the": ""}
)


@lru_cache(maxsize=65536)
def normalise(answer: str) -> str:
    """Lower case, digits for small numbers, and no articles or punctuation. "A" alone stays, as a letter may.

    >>> [normalise(text) for text in ("Yes.", "Two", "The T-shirt", "1,000", "3.5")]
    ['yes', '2', 't shirt', '1000', '3.5']
    """
    text = original = " ".join(unicodedata.normalize("NFC", answer).replace("\u2019", "'").split())
    thousands = re.search(r"\d,\d", text) is not None
    for mark in _MARKS:
        if mark in original:
            text = text.replace(mark, "" if thousands or f"{mark} " in original or f" {mark}" in original else " ")
    words = re.sub(r"\.(?!\d)", "", text).lower().split()
    return " ".join(filter(None, (_RESPELLED.get(word, word) for word in words))) or " ".join(words)


def with_digits(answer: str) -> str:
    """`normalise`, which knows the numbers up to ten, with larger ones in digits too.

    >>> with_digits("Twenty-one or one hundred and twelve")
    '21 or 112'
    """
    return normalise(_NUMBER_WORDS.sub(lambda match: str(_value(match[0])), answer))


def _value(words: str) -> int:
    thousands = rest = 0
    for word in re.findall("[a-z]+", words.lower()):
        if word == "thousand":
            thousands, rest = (rest or 1) * 1000, 0
        else:
            rest = (rest or 1) * 100 if word == "hundred" else rest + _VALUES.get(word, 0)
    return thousands + rest


def is_panel(answers: Sequence[str]) -> bool:
    """Whether these come one from each annotator, and are not one answer or a list of acceptable ones."""
    return len(answers) >= 10 or len(answers) > max(3, len(set(answers)))


def score(answer: str | None, references: Sequence[str]) -> float:
    """VQA's soft accuracy against a panel, and else whether any reference is met. All are normalised.

    Each annotator is left out in turn, and three matches among the others make a full score.
    """
    if answer is None or not is_panel(references):
        return float(answer is not None and _amount(answer) in map(_amount, references))
    matches, size = references.count(answer) or references.count(normalise(answer)), len(references)
    return (matches * min(1, (matches - 1) / 3) + (size - matches) * min(1, matches / 3)) / size


def _amount(answer: str) -> str:
    """12.50 is 12.5."""
    return answer.rstrip("0").rstrip(".") if re.fullmatch(r"\W?\d+\.\d+", answer) else answer
