"""Triples of an open question, in which `?x` stands for the answer, and of a scene, in the same terms."""

import re
from collections.abc import Iterator, Sequence

from semlens.core import Scene
from semlens.knowledge.store import concept
from semlens.language.questioning.vocabulary import listed
from semlens.language.words import likeliest, tags, verb_base
from semlens.reasoning.describing.graph import is_activity
from semlens.reasoning.describing.narration import told_scenes

type Triple = tuple[str, str, str]

FOCUS = "?x"
# The relations of a thing to its traits. "is" relates it to its kind.
TRAITS = ("color", "count", "doing", "trait")
# The relations of a thing to the picture, each with its two answers.
SIDES = {"side": ("left", "right"), "height": ("top", "bottom")}

# It stands in the answer's place while the question is parsed as a caption.
_STAND_IN = "box"
_QUESTION = re.compile(
    r"(?:(?P<before>in|on|at|to|with|from|inside|behind|under) )?(?P<word>how many|what|which|who|where|how)"
    r"(?: (?:kind|type|sort|species|breed|piece|item)s? of)?(?P<kind>(?: \S+){0,3}?)"
    r"(?: (?P<verb>is|are|was|were|do|does|did|has|have|can)\b|(?P<short>'s)| (?=\w+s (?:an?|the) )|$)(?P<rest>.*)"
)
_SIDE = r"(?:the )?(?:left|right|top|bottom)(?: side| part)?"
_CHOICE = rf"(?P<choice>(?:(?:on|in|at|to) )?{_SIDE} or (?:(?:on|in|at|to) )?{_SIDE})"
_SIDE_QUESTIONS = (
    re.compile(rf"(?:where )?(?:is|are) (?P<thing>.+?),? {_CHOICE}(?: of (?P<other>.+))?"),
    re.compile(
        rf"(?:[io]n )?(?:which|what) (?:side|part(?=.*, )) (?:is|are) (?P<thing>[^,]+?)(?: on)?(?: ?, {_CHOICE})?"
    ),
)
_NAMED = re.compile(r"what(?: is|'s| are) the (?:(colou?r)s?|name) of (.*)")
_TRAIT_WORDS = {"color": "color", "colour": "color", "material": "trait", "shape": "trait", "size": "trait"}
_NOISE = re.compile(
    r"\b(?:in|on|of) (?:the|this) (?:image|picture|photo|photograph|scene)\b|\b(?:that|which) (?:is|are)\b"
    r"|\b(?:shown|pictured|visible|called|there|do you think)\b"
)


def question_triples(question: str) -> list[Triple]:
    """
    >>> question_triples("What color is the bus?"), question_triples("Who wears the hat?")
    ([('bus', 'color', '?x')], [('?x', 'wear', 'hat')])
    """
    whole = " ".join(_NOISE.sub("", question.lower()).strip("?.! ").split())
    if sided := _about_a_side(whole):
        return sided
    text = whole.partition(",")[0].strip()
    text = _NAMED.sub(lambda named: f"what {named[1] or ''} is {named[2]}".replace("  ", " "), text)
    if not (match := _QUESTION.fullmatch(text)):
        # "Is the door open or shut?" asks for a trait.
        stated = scene_triples(told_scenes([text])[0])
        return list(dict.fromkeys((*t[:2], FOCUS) if t[1] in TRAITS and _is_choice(t[2], text) else t for t in stated))
    word, kind, rest = match["word"], concept(match["kind"]), match["rest"].split()
    kind = "" if kind in ("type", "kind", "sort", "do") else kind
    asks = "count" if word == "how many" else _TRAIT_WORDS.get(kind) or ("trait" if word == "how" else "")
    if rest[-1:] == ["doing"] or rest[-2:] == ["made", "of"]:
        asks, rest = ("doing", rest[:-1]) if rest[-1] == "doing" else ("trait", rest[:-2])
    if word == "how many" and kind:
        # Whatever else is said, as in "How many people are sitting?", narrows what is counted.
        name, *narrowing = re.split(r" (?=(?:in|on|of|at) )", match["kind"].strip())
        said = [*rest, *whole.partition(",")[2].split(), *re.findall(r"many (\w+s) of", whole)]
        narrowing += [word for word in said if word not in ("be", "seen", "you", "see", "here", "present")]
        return [(concept(name), "count", FOCUS), *[(concept(name), "trait", " ".join(narrowing))] * bool(narrowing)]
    gap = [] if asks or not rest else _gapped(rest, match["before"] or ("in" if word == "where" else ""), match["verb"])
    [scene] = told_scenes([" ".join(gap or rest)])
    found = list(scene_triples(scene))
    if gap and not any(word.startswith(_STAND_IN) for word in rest):
        found = [(_focused(first), relation, _focused(second)) for first, relation, second in found]
    elif scene.entities and not gap:
        found.append((_head(rest, scene), asks or "is", FOCUS))
    return found + [(kind, "is", FOCUS)] * bool(kind and not asks)


def asked_about(asked: Sequence[Triple]) -> list[str]:
    """The names that share a triple with the answer."""
    return list(dict.fromkeys(end for triple in asked if FOCUS in triple for end in triple[::2] if end != FOCUS))


def scene_triples(scene: Scene) -> Iterator[Triple]:
    """With names as knowledge spells them."""
    names = [concept(entity.name) for entity in scene.entities]
    for name, entity in zip(names, scene.entities, strict=True):
        yield from ((name, _trait(word), word) for word in entity.attributes)
    for relation in scene.relations:
        yield names[relation.subject], relation.predicate, names[relation.object]
        verb = relation.predicate.partition(" ")[0]
        if likeliest(verb) in ("V", "N", "VG") and "V" in tags(verb) and verb not in ("have", "wear"):
            yield names[relation.subject], "doing", verb_base(verb)


def _about_a_side(text: str) -> list[Triple]:
    """Which side of the picture, or of the thing that it is `beside`, a thing is on."""
    if not (match := next(filter(None, (pattern.fullmatch(text) for pattern in _SIDE_QUESTIONS)), None)):
        return []
    phrases = list(filter(None, (match["thing"], match.groupdict().get("other"))))
    scenes = told_scenes(phrases)
    # "Which side is the man facing?" does not ask where he is.
    acting = any(likeliest(word) in ("VG", "VN") for word in match["thing"].split()[2:])
    if acting or not all(scene.entities for scene in scenes):
        return []
    name, *others = (_head(phrase.split(), scene) for phrase, scene in zip(phrases, scenes, strict=True))
    relation = "height" if "top" in (match["choice"] or "") else "side"
    return [(name, relation, FOCUS), *((name, "beside", other) for other in others)]


def _head(words: list[str], scene: Scene) -> str:
    """The first thing named, or what that one owns."""
    owned = len(scene.entities) > 1 and any(word.endswith("'s") for word in words[:4])
    return concept(scene.entities[owned].name)


def _is_choice(word: str, text: str) -> bool:
    return f"{word} or " in text or f" or {word}" in text


def _trait(word: str) -> str:
    if word.isdigit():
        return "count"
    return "color" if not listed("colours").isdisjoint(word.split()) else "doing" if is_activity(word) else "trait"


def _gapped(rest: list[str], preposition: str, verb: str | None) -> list[str]:
    """The statement with the stand-in at its start or end. Nothing, where the question asks what its subject is."""
    if tags(rest[0]).keys().isdisjoint(("THE", "THIS", "THESE", "A", "IT", "THEY", "OWNER")):
        return ["a", _STAND_IN, *rest]
    last = rest[-1]
    open_ended = likeliest(last) in ("VG", "PREP", "WITH", "TO", "OF", "PARTICLE") or verb in ("do", "does", "did")
    return [*rest, *preposition.split(), "a", _STAND_IN] if preposition or open_ended else []


def _focused(name: str) -> str:
    return FOCUS if name == _STAND_IN else name
