"""Reading the answer in a model's words. Whatever is unclear is no answer, never "no"."""

import re
from string import ascii_uppercase

from semlens.models.normalising import normalise
from semlens.models.protocol import Answer, OpenQuestion

_OPENS_THOUGHT = re.compile(r"<think(?:ing)?>|\[THINK\]|◁think▷|<\|channel\|?>(?:analysis|thought)", re.I)
_CLOSES_THOUGHT = re.compile(r"</think(?:ing)?>|\[/THINK\]|◁/think▷|<\|channel\|>final|<channel\|>", re.I)
_MARKUP = re.compile(r"<[^<>\s]{1,40}>|\\(?:boxed|text)|[*_`#\"“”{}\[\]$]")
# "No" must stand alone: "no dog is visible" answers "Is it true that there is no dog?" with a yes.
_WORD = r"(yes\b(?!\s*(?:or\b|and no\b|/))|(?:no|true|false)(?=[ \t]*(?:[.,;:!)\n\u2013\u2014]|-\s|$)))"
_STATED = re.compile(rf"\banswer(?:\s+(?:is|would be|should be))?\s*:?\s*'?{_WORD}", re.I)
_LEADING = re.compile(rf"\s*{_WORD}", re.I)
_CLOSING = re.compile(r"(?:[.!:\n]|\b(?:so|therefore|thus),?)\s*(yes|no)[.!]?\s*$", re.I)
_KEPT_CHARACTERS = 300
_WRAPPING = re.compile(r"<[^<>\s]{1,40}>|\\(?:boxed|text)|[*`{}]")
_ANNOUNCED = re.compile(r".*\b(?:answer|option|choice)(?:\s+(?:is|would be|should be)\s*:?|\s*:)\s*", re.I | re.S)
_SENTENCE_END = re.compile(r"\n|(?<=[a-z]{3}[.!])\s+(?=[A-Z])")
_REFUSAL = re.compile(r"(?:i\W?m |i am )?(?:sorry|unable)|i (?:can ?not|can\W?t|do not|don\W?t) |as an ai\b", re.I)
_LETTER = re.compile(r"(?:[Oo]ption )?[(\[]?(?:([A-Z])(?:[)\].:,]|$| -)|([a-z])[)\].]?$|([B-HJ-Z]) )")
_ECHO = frozenset(["it", "it's", "this", "that", "they", "these", "those", "he", "she", "there", "is", "are"])


def is_thinking(text: str) -> bool:
    """Whether `text` opens a thought that it does not close."""
    return bool(_OPENS_THOUGHT.search(_CLOSES_THOUGHT.split(text)[-1]))


def excerpt(text: str) -> str:
    """As much of a reply as is kept on record."""
    return text.strip()[-_KEPT_CHARACTERS:]


def read_reply(text: str) -> Answer:
    """The yes or no in a generated reply, which may begin with a thought."""
    kept = excerpt(text)
    if is_thinking(text):
        return Answer(None, text=kept)
    reply = _MARKUP.sub(" ", _CLOSES_THOUGHT.split(text)[-1])
    reply = " ".join(filter(None, reply.split(" "))).strip()
    words = _STATED.findall(reply)[-1:] or [
        match[1] for match in (_LEADING.match(reply), _CLOSING.search(reply)) if match
    ]
    verdicts = {word.lower() in ("yes", "true") for word in words}
    return Answer(float(verdicts.pop()) if len(verdicts) == 1 else None, text=kept)


def read_words(question: OpenQuestion, text: str | None) -> str | None:
    """The answer in a reply to an open question, normalised, or the option that it chooses."""
    if text is None or is_thinking(text):
        return None
    reply = _WRAPPING.sub(" ", _CLOSES_THOUGHT.split(text)[-1]).strip()
    if announced := _ANNOUNCED.match(reply):
        reply = reply[announced.end() :]
    reply = _SENTENCE_END.split(reply)[0].strip()
    if question.options:
        return _chosen(reply, question)
    if _REFUSAL.match(reply):
        return None
    if (leading := _LEADING.match(reply)) and leading[1].lower() in ("yes", "no"):
        return leading[1].lower()
    return _unechoed(normalise(reply).split(), normalise(question.text).split()) or None


def _unechoed(words: list[str], asked: list[str]) -> str:
    """Of "there are 2 dogs" and "bus is red", the part that the question did not supply."""
    if asked[:2] == ["how", "many"] and len(numbers := [word for word in words if word.isdigit()]) == 1:
        return numbers[0]
    start = next((index for index, word in enumerate(words) if word not in _ECHO and word not in asked), 0)
    return " ".join(words[start:] if {"is", "are", "it's"} & set(words[:start]) else words)


def _chosen(reply: str, question: OpenQuestion) -> str | None:
    options = question.options
    said, names = normalise(reply), [normalise(option) for option in options]
    match = _LETTER.match(reply)
    index = ascii_uppercase.find((match[1] or match[2] or match[3]).upper()) if match else -1
    if match and 0 <= index < len(options):
        rest = reply[match.end() :]
        if re.match(r"\s*(?:or |and )?[B-HJ-Z]\b(?![\w' -]*\w)", rest) and normalise(rest) != names[index]:
            return None  # "A, B"
        # A letter and the words of another option are two answers.
        return None if normalise(rest) in names and normalise(rest) != names[index] else options[index]
    named = [name for name in names if name and name == said] or [n for n in names if n and f" {n} " in f" {said} "]
    longest = [name for name in named if not any(f" {name} " in f" {other} " and name != other for other in named)]
    denied = said not in names and re.search(
        r"\b(?:not|no|neither)\b|n't", said.replace(longest[0], "") if longest else ""
    )
    return options[names.index(longest[0])] if len(longest) == 1 and not denied else None
