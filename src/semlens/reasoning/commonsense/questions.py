"""What a question about a video asks for, and of which event."""

import re

from semlens.core import InputError
from semlens.language.data_files import toml
from semlens.reasoning.commonsense.events import event_of

_OWN_EVENT = re.compile(
    r"^(?:why|how come) (?:(?:is|are|was|were|does|do|did)(n't)? )?(.+)|\b(?:after|once|when|if) (.+?)(?:, what .*)?$"
)
_VAGUE = re.compile(r"^(?:it|this|that)$|\b(?:do(?:ing|es)?(?: (?:that|this|it|so))?|happen\w*|there)$")
_POLITE = re.compile(r"^(?:(?:can|could) you |please )*(?:tell me|explain) ")
_POLAR = re.compile(r"(?:is|are|was|were|does|do|did|will|would|can|could|has|have)\b")


def asked(question: str) -> tuple[str, str]:
    """The kind of answer, and the event if the question words one of its own.

    >>> asked("Why is the man holding a knife?"), asked("What will happen next?")
    (('intention', 'the man holding a knife'), ('effect', ''))
    """
    text = _POLITE.sub("", re.sub(r"\b(what|why|s?he)'s ", r"\1 is ", " ".join(question.lower().split())).strip(" ?."))
    patterns = toml("words", __package__)["questions"].items()
    kind = next((kind for kind, pattern in patterns if re.search(pattern, text)), None)
    if kind is None or _POLAR.match(text) or re.match("(?:where|when will|who|what colou?r|how many)", text):
        raise InputError(
            f"The question {question!r:.80} does not ask why, what happens next, or what someone is like. "
            "Ask one of those, or put it to a frame with semlens ask."
        )
    if kind == "caption" or not (found := _OWN_EVENT.search(text)) or _VAGUE.search(clause := found[2] or found[3]):
        return kind, ""
    if found[1] or not event_of(clause).doer:
        raise InputError(f"The question {question!r:.80} is not about something that a person or an animal does.")
    return kind, clause
