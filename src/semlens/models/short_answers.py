"""Reading the answer to an open or multiple-choice question from a model's words."""

import re
from collections.abc import Callable
from string import ascii_uppercase

from semlens.core import yes_or_no
from semlens.models.normalising import normalise, with_digits
from semlens.models.protocol import OpenQuestion
from semlens.models.replies import asserted, is_refusal, opening_word, sentences, spoken

_ANNOUNCED = re.compile(
    r"(?:.*\b(?:answer|(?:correct|best|right) (?:option|choice))|(?:the |my )?(?:option|choice))"
    r"(?:\s+(?:is|would be|should be)\s*:?|\s*:)\s*",
    re.I,
)
# Normalising would drop the sign that tells these apart.
_SIGNED = re.compile(r"(-\d+(?:\.\d+)?|[A-Z]{1,2}[+-])\.?")
_LINKS = frozenset(["is", "are", "was", "were", "be", "it's", "they're", "looks", "look"])
_FILLERS = _LINKS | {
    "it", "this", "that", "they", "these", "those", "he", "she", "there", "in", "of", "to", "image", "picture", "photo",
    "shown", "appears", "appear", "seems", "seem",
}  # fmt: skip
_LETTER = re.compile(
    r"(?:[Oo]ption |[Cc]hoice )?[(\[']?(?:([A-Z])(?:[)\].:,']|$| -)|([a-z])[)\].]?$|([B-HJ-Z]|A(?= is )) )"
)
_ANOTHER_LETTER = re.compile(r"\s*(?:is (?:not|wrong|incorrect)\b|isn't|(?:or |and )?[B-HJ-Z]\b(?![\w' -]*\w))")


def read_words(question: OpenQuestion, text: str | None) -> str | None:
    """The answer in a reply to an open question, normalised, or the option that it chooses."""
    reply = spoken(text or "")
    spell = _spelling(question.options)
    named = [option for option in question.options if spell(option) == spell(reply)]
    if named and not re.match(r"\W?[A-Za-z](?:[.):]|$)", reply):
        return named[0]
    lines = asserted(re.sub(r":\s*\n\s*", ": ", reply))
    announced = [line[match.end() :] for line in lines if (match := _ANNOUNCED.match(line))]
    if not reply or (is_refusal(reply) and not announced):
        return None
    said = announced[-1:] or sentences(reply)
    if question.options:
        return _chosen(said, question.options)
    if (word := opening_word(said[0])) is not None and not re.match(r"wh|how", question.text, re.I):
        return yes_or_no(word)
    if signed := _SIGNED.fullmatch(said[0]):
        return signed[1].lower()
    return _unechoed(with_digits(said[0]).split(), normalise(question.text).split()) or None


def _unechoed(words: list[str], asked: list[str]) -> str:
    """Of "there are 2 dogs" and "bus is red", the part that the question did not supply."""
    if asked[:2] == ["how", "many"]:
        numbers = [word for word in words if word.isdigit()] or ["0"] * ("no" in words[:3] and len(words) > 1)
        if len(numbers) == 1 and {"dozen", "than"}.isdisjoint(words):
            return numbers[0]
    start = 0
    for index, word in enumerate(words[:-1]):
        if word not in _FILLERS and word not in asked:
            break
        start = index + 1 if word in _LINKS else start
    # In "the dog is larger", to "Which is larger, the cat or the dog?", the answer comes first.
    comes_first = start > 1 and asked[:1] in (["which"], ["who"]) and words[start:] == asked[2 : 2 + len(words) - start]
    return " ".join(words[: start - 1] if comes_first else words[start:])


def _spelling(options: tuple[str, ...]) -> Callable[[str], str]:
    """Normalising, unless that would make two options alike, as it does C and C++."""
    distinct = len(set(map(normalise, options))) == len(set(options))
    return normalise if distinct else lambda text: text.strip(" .").lower()


def _chosen(said: list[str], options: tuple[str, ...]) -> str | None:
    """By the letter that opens or closes the reply, or else by the one option that all of it names."""
    spell = _spelling(options)
    names = [spell(option) for option in options]
    lettered = [match for sentence in (said[0], said[-1]) if (match := _LETTER.match(sentence))]
    indices = {ascii_uppercase.find((m[1] or m[2] or m[3]).upper()) for m in lettered} & set(range(len(options)))
    if indices:
        index = indices.pop()
        rests = [match.string[match.end() :] for match in lettered]
        others = [rest for rest in rests if spell(rest) != names[index]]
        # Two letters, or a letter with the words of another option, are two answers.
        doubt = indices or any(_ANOTHER_LETTER.match(rest) or spell(rest) in names for rest in others)
        return None if doubt else options[index]
    words = f" {spell(' '.join(said))} "
    named = [name for name in names if name and f" {name} " in words]
    longest = [name for name in named if not any(f" {name} " in f" {other} " and name != other for other in named)]
    if len(longest) != 1 or re.search(r"\b(?:not|no|none|neither)\b|n't", words.replace(longest[0], "")):
        return None
    return options[names.index(longest[0])]
