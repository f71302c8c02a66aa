"""Exchanging left and right in a question, so that it has the same answer on the mirror image."""

import re

from semlens.language.words import likeliest

SIDE = re.compile(r"\b(?:left|right)(?=\b|most\b)", re.I)
_OTHER = {"left": "right", "right": "left"}
_PICTURE = r"(?:image|picture|photo|photograph|scene|frame)\b"
# Only a place is known to change sides. All else ("left hand", "left over", "right time", "turning left") is refused.
_PLACE = re.compile(
    r"\b(?P<by>to|on|at|in|towards?|from) the (?:(?:far|very|top|bottom|upper|lower)[ -])?(?:left|right)"
    r"(?P<part>(?:[ -]hand)? (?:side|half|part|corner|edge))?\b(?: (?P<next>[\w'-]+)|(?=\s*(?:[?,.]|$)))"
    r"|\bthe (?:left|right)most\b",
    re.I,
)
_OF_THE_PICTURE = re.compile(rf" (?:the|this) {_PICTURE}", re.I)
_FOLLOWING = frozenset(
    "a an and any appear are at behind by do does for has have in is look made near next on or seem that the "  # noqa: SIM905
    "under was were which who with black blue brown gray green pink purple red white yellow".split()
)
# A mirror spoils writing and dials, and turns handedness, the compass and the rule of the road.
_SPOILED = re.compile(
    r"\b(?:says?|said|read\w*|writ\w+|print\w*|spell\w*|words?|letter\w*|text|numbers?|digits?|names?|brands?|logos?"
    r"|labels?|titles?|compan\w+|languages?|price|cost|score|date|year|signs?|arrows?|time|\w*clock\w*|watch|dial"
    r"|handed|driv(?:e|es|er|ing|en)|lanes?|traffic(?! light)|steering|countr\w+|city|flags?|maps?|chart|graph"
    r"|north\w*|south\w*|east\w*|west\w*|port|starboard|direction|way|wh(?:ich|at) (?:side|street)"
    r"|correct\w*|wrong|proper\w*)\b"
    r"|[\d\"“”]|(?<!\w)['‘]",  # noqa: RUF001
    re.I,
)


def mirrored(question: str) -> str | None:
    """None unless every left and right is a place in the picture, and nothing else changes in a mirror.

    >>> mirrored("Is the cup to the left of the plate?"), mirrored("Is there any cake left?")
    ('Is the cup to the right of the plate?', None)
    """
    sides = [side.lower() for side in SIDE.findall(question)]
    places = [match for match in _PLACE.finditer(question) if _is_place(match)]
    # With both words, the answer may be one of them.
    if len(set(sides)) != 1 or len(places) != len(sides) or _SPOILED.search(question):
        return None
    return SIDE.sub(lambda match: _cased(_OTHER[match[0].lower()], match[0]), question)


def _is_place(match: re.Match[str]) -> bool:
    if match["by"] is None:
        return True
    following = (match["next"] or "").lower()
    if following == "of":  # "The left side of the bus" is the bus's own.
        return not match["part"] or bool(_OF_THE_PICTURE.match(match.string, match.end()))
    if match[0].lower().startswith("in the right") and not match["part"]:
        return False
    return not following or following in _FOLLOWING or likeliest(following) in ("ADJ", "VG", "VN")


def _cased(word: str, like: str) -> str:
    return word.upper() if like.isupper() else word.title() if like.istitle() else word
