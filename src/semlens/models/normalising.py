"""The one spelling of an answer, and its score, by the rules of the VQA challenge (Antol et al., ICCV 2015)."""

import re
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
    text = original = " ".join(answer.replace("\u2019", "'").split())
    thousands = re.search(r"\d,\d", text) is not None
    for mark in _MARKS:
        if mark in original:
            text = text.replace(mark, "" if thousands or f"{mark} " in original or f" {mark}" in original else " ")
    words = re.sub(r"\.(?!\d)", "", text).lower().split()
    return " ".join(filter(None, (_RESPELLED.get(word, word) for word in words))) or " ".join(words)


def score(answer: str | None, references: Sequence[str]) -> float:
    """VQA's soft accuracy against a panel of annotators, and else whether any reference is met. All are normalised.

    Each annotator is left out in turn, and three matches among the others make a full score.
    """
    matches, size = references.count(answer), len(references)
    if size < 10 and (size < 4 or len(set(references)) == size):  # One answer, or a list of acceptable ones
        return float(matches > 0)
    return (matches * min(1, (matches - 1) / 3) + (size - matches) * min(1, matches / 3)) / size
