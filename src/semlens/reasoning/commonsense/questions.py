"""What a question about a video asks for, and of which event."""

import re

from semlens.core import InputError
from semlens.language.data_files import toml
from semlens.reasoning.commonsense.events import event_of

_OWN_EVENT = re.compile(r"^why (?:is|are|was|were|does|do|did) (.+)|\b(?:after|once|when) (.+?)(?:, what .*)?$")
_VAGUE = re.compile(r"(?:do(?:ing|es)?|happen\w*|there)\b")
_POLAR = re.compile(r"(?:is|are|was|were|does|do|did|will|would|can|could|has|have)\b")


def asked(question: str) -> tuple[str, str]:
    """The kind of answer, and the event if the question words one of its own.

    >>> asked("Why is the man holding a knife?"), asked("What will happen next?")
    (('intention', 'the man holding a knife'), ('effect', ''))
    """
    text = " ".join(question.lower().replace("'s ", " is ").split()).strip(" ?.")
    patterns = toml("words", __package__)["questions"].items()
    kind = next((kind for kind, pattern in patterns if re.search(pattern, text)), None)
    if kind is None or _POLAR.match(text) or re.match("(?:where|who|what colou?r|how many)", text):
        raise InputError(
            f"The question {question!r:.80} does not ask why, what happens next, or what someone is like. "
            "Ask one of those, or put it to a frame with semlens ask."
        )
    clause = (found[1] or found[2]) if (found := _OWN_EVENT.search(text)) else ""
    own = event_of(clause)
    return kind, clause if own.doer and not _VAGUE.search(own.predicate) else ""
