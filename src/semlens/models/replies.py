"""Reading yes or no from a model's words. Whatever is unclear is no answer, never "no"."""

import re

from semlens.models.protocol import Answer

_OPENS_THOUGHT = re.compile(r"<think(?:ing)?>|\[THINK\]|◁think▷|<\|channel\|?>(?:analysis|thought)", re.I)
_CLOSES_THOUGHT = re.compile(r"</think(?:ing)?>|\[/THINK\]|◁/think▷|<\|channel\|>final|<channel\|>", re.I)
_MARKUP = re.compile(r"<[^<>\s]{1,40}>|\\(?:boxed|text)|[*_`#\"“”{}\[\]$]")
# "No" must stand alone: "no dog is visible" answers "Is it true that there is no dog?" with a yes.
_WORD = r"(yes\b(?!\s*(?:or\b|and no\b|/))|(?:no|true|false)(?=[ \t]*(?:[.,;:!)\n\u2013\u2014]|-\s|$)))"
_STATED = re.compile(rf"\banswer(?:\s+(?:is|would be|should be))?\s*:?\s*'?{_WORD}", re.I)
_LEADING = re.compile(rf"\s*{_WORD}", re.I)
_CLOSING = re.compile(r"(?:[.!:\n]|\b(?:so|therefore|thus),?)\s*(yes|no)[.!]?\s*$", re.I)
_KEPT_CHARACTERS = 300


def is_thinking(text: str) -> bool:
    """Whether `text` opens a thought that it does not close."""
    return bool(_OPENS_THOUGHT.search(_CLOSES_THOUGHT.split(text)[-1]))


def read_reply(text: str) -> Answer:
    """The answer in a generated reply, which may begin with a thought."""
    kept = text.strip()[-_KEPT_CHARACTERS:]
    if is_thinking(text):
        return Answer(None, text=kept)
    reply = _MARKUP.sub(" ", _CLOSES_THOUGHT.split(text)[-1])
    reply = " ".join(filter(None, reply.split(" "))).strip()
    words = _STATED.findall(reply)[-1:] or [
        match[1] for match in (_LEADING.match(reply), _CLOSING.search(reply)) if match
    ]
    verdicts = {word.lower() in ("yes", "true") for word in words}
    return Answer(float(verdicts.pop()) if len(verdicts) == 1 else None, text=kept)
