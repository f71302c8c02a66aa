"""LLaVA conversations."""

import re

from semlens.formats.cells import as_text, unpacked

_MARKER = re.compile(r"<image>\n?")


def without_marker(text: str) -> str:
    return _MARKER.sub("", text).strip()


def exchanges(conversation: object) -> list[tuple[str, str]]:
    """Each question with the reply that follows it, or with an empty one. Raises ValueError."""
    turns = unpacked(conversation) or []
    if not isinstance(turns, list) or not all(isinstance(turn, dict) for turn in turns):
        raise ValueError('the conversation is not a list of turns. Write each as {"from": "human", "value": "..."}')
    pairs: list[tuple[str, str]] = []
    for number, written in enumerate(turns, 1):
        turn = {str(key).lower(): value for key, value in written.items()}
        speaker = as_text(turn.get("from") or turn.get("role")).lower()
        said = as_text(turn.get("value", turn.get("content")))
        if speaker in ("human", "user"):
            pairs.append((said, ""))
        elif speaker in ("gpt", "assistant") and pairs and not pairs[-1][1]:
            pairs[-1] = (pairs[-1][0], said)
        elif speaker != "system":
            raise ValueError(f"turn {number} is from {speaker!r}. Let 'human' and 'gpt' take turns, in that order")
    return pairs
