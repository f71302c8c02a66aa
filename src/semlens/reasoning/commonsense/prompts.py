"""How an event and what follows from it are put to a language model."""

import re

from semlens.reasoning.commonsense.events import is_verbal

_CUES = {"intention": "{} wants", "effect": "As a result, {}", "attribute": "{} is seen as"}
# For a model that was not tuned on ATOMIC.
_EXAMPLES = (
    ("waters the garden", "to keep the plants alive", "gets wet", "caring"),
    ("lends someone a ladder", "to be helpful", "gets thanked", "generous"),
    ("runs up the hill", "to get some exercise", "gets tired", "athletic"),
    ("shouts at the waiter", "to get attention", "is asked to leave", "rude"),
    ("studies all night", "to pass the exam", "learns a lot", "determined"),
    ("plays cards with friends", "to have fun", "laughs", "social"),
)
_DOER, _OTHER = re.compile(r"(?i)\b(?:person ?)?x\b(?!-)"), re.compile(r"(?i)\b(?:person ?)?([yz])\b(?!-)")


def prompt(kind: str, event: str, doer: str, with_examples: bool = False) -> str:
    """`event` is worded as in ATOMIC.

    >>> prompt("effect", "PersonX drops PersonX's ___", "the cook")
    "The cook drops the cook's something. As a result, the cook"
    """
    column = list(_CUES).index(kind) + 1
    shown = [f"{prompt(kind, f'PersonX {own[0]}', doer)} {own[column]}.\n" for own in _EXAMPLES if with_examples]
    sentences = event.replace("PersonX", doer).replace("___", "something"), _CUES[kind].format(doer)
    return "".join(shown) + ". ".join(own[:1].upper() + own[1:] for own in sentences)


def tidied(kind: str, tail: str) -> str:
    """One of ATOMIC's phrases, as it would follow the cue.

    >>> tidied("effect", "Person X gets thanked by y."), tidied("intention", "Rest")
    ('gets thanked by PersonY', 'to rest')
    """
    text = _OTHER.sub(lambda other: f"Person{other[1].upper()}", _DOER.sub("PersonX", tail.lower().strip(" .")))
    text = re.sub(r"^(?:PersonX|he|she|they) ", "", " ".join(text.split()))
    if kind == "intention":
        text = re.sub("^want(?:s|ed)? ", "", text)
        return f"to {text}" if is_verbal(text) else text
    return re.sub("^(?:is|are) ", "", text) if kind == "attribute" else text
