"""Reading yes or no from a model's words. Whatever is unclear is no answer, never "no"."""

import re

from semlens.models.protocol import Answer

_OPENS_THOUGHT = re.compile(r"<think(?:ing)?>|\[THINK\]|◁think▷|<\|channel\|?>(?:analysis|thought)", re.I)
_CLOSES_THOUGHT = re.compile(r"</think(?:ing)?>|\[/THINK\]|◁/think▷|<\|channel\|>final|<channel\|>", re.I)
_MARKUP = re.compile(r"<[^<>\s]{1,40}>|\\(?:boxed|text)|[*`\"“”{}]")
# A model that has not learnt to stop goes on to invent the next question.
_NEXT_TURN = re.compile(r"\n[^\S\n]*(?:question|q|user|human):", re.I)
_PREAMBLE = re.compile(
    r"(?:(?:sure|well|okay|ok|certainly|of course|unfortunately|assistant)[,.!:]\s+(?=\S)|unfortunately |- "
    r"|(?:based on|looking at|from|in|according to) (?:the|this) (?:\w+ )?(?:image|picture|photo)(?: provided)?, "
    r"|i(?:'d| would)? (?:think|believe|say|choose|pick|select|go with)(?: that)?(?: it's| it is)?,? )*",
    re.I,
)
_REFUSAL = re.compile(
    r"(?:(?:yes|no)[,.] )?(?:but )?(?:(?:i'm |i am )?(?:sorry|not sure|unsure|unable to)|i apologi[sz]e|as an ai"
    r"|(?:it's |it is )?(?:hard|difficult|impossible|not possible) to (?:say|tell|know|determine)"
    r"|i (?:can ?not|can't|do not|don't|am not able to) (?:tell|say|know|determine|answer|assess|help|assist|provide"
    r"|(?:see|view|process|analy[sz]e)(?: (?:the |this |any |an )?(?:image|picture|photo)|\W*$)))",
    re.I,
)
_SENTENCE_END = re.compile(r"\n|(?<=[.!])(?<!\b[A-Z]\.)(?<!\b[A-Z][a-z]\.)\s+(?=[A-Z])|(?<=\b[Nn]o\.)\s+(?=[A-Z])")
_SUPPOSING = re.compile(r"\b(?:if|whether|unless|otherwise)\b", re.I)
# "No" must stand alone: "no dog is visible" answers "Is it true that there is no dog?" with a yes.
_WORD = (
    r"((?:yes|yeah|yep|nope)\b(?!-\w|\s*(?:or\b|and no\b|/))|(?:no|true|false)(?!\. ?\d)"
    r"(?=[ \t]*(?:[.,;:!)'\n\u2013\u2014]|-\s|$)| (?:there|it|they|he|she|this|that|the|because|since)\b))"
)
_STATED = re.compile(rf"\banswer(?:\s+(?:is|would be|should be)\s*+:?|\s*:)\s*'?{_WORD}", re.I)
_LEADING = re.compile(rf"[\s']*{_WORD}", re.I)
_CLOSING = re.compile(r"(?:[.!:\n]|\b(?:so|therefore|thus|actually),?)[^\S\n]*(yes|no)[.!]?\s*$", re.I)
_KEPT_CHARACTERS = 300


def is_thinking(text: str) -> bool:
    """Whether `text` opens a thought that it does not close."""
    return bool(_OPENS_THOUGHT.search(_CLOSES_THOUGHT.split(text)[-1]))


def excerpt(text: str) -> str:
    """As much of a reply as is kept on record."""
    return text.strip()[-_KEPT_CHARACTERS:]


def spoken(text: str) -> str:
    """A reply without its thought, markup or polite opening. Empty if the thought was cut off."""
    if is_thinking(text):
        return ""
    reply = _MARKUP.sub(" ", _NEXT_TURN.split(_CLOSES_THOUGHT.split(text)[-1].strip())[0]).replace("\u2019", "'")
    reply = re.sub(r" (?=[.,:])", "", " ".join(filter(None, reply.split(" ")))).strip()
    return _PREAMBLE.sub("", reply, count=1)


def sentences(reply: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE_END.split(reply) if sentence.strip()]


def asserted(reply: str) -> list[str]:
    """The sentences that state something, and do not just suppose it."""
    return [sentence for sentence in sentences(reply) if not _SUPPOSING.search(sentence)]


def is_refusal(reply: str) -> bool:
    return _REFUSAL.match(reply) is not None


def opening_word(reply: str) -> bool | None:
    """The yes or no that a reply starts with."""
    match = _LEADING.match(reply)
    return None if match is None or match[1].lower() in ("true", "false") else _is_yes(match[1])


def read_reply(text: str) -> Answer:
    """The yes or no in a generated reply, which may begin with a thought."""
    reply = re.sub(r"[_#\[\]$]", "", spoken(text))
    words = _STATED.findall("\n".join(asserted(reply)))[-1:]
    if not words and not is_refusal(reply):
        words = [match[1] for match in (_LEADING.match(reply), _CLOSING.search(reply)) if match]
    verdicts = set(map(_is_yes, words))
    return Answer(float(verdicts.pop()) if len(verdicts) == 1 else None, text=excerpt(text))


def _is_yes(word: str) -> bool:
    return word[0] in "yYtT"
