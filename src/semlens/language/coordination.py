"""Logic inside one clause: "Is the dog brown and asleep?", "Is there either a train or a bus?".

Most "and"s and "or"s in questions are not logic: "a red and white bus", "a table with plates and cups", "red or
blue?". A clause is split only if each part makes a whole question, and no other reading is likely.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from math import inf

from semlens.core import And, Atom, Formula, Not, Or
from semlens.language.clauses import BE, PLURALS, Clause
from semlens.language.negation import affirmed, quotes
from semlens.language.noun_lists import ARTICLES, is_collective, whole_phrases
from semlens.language.noun_phrases import head_of
from semlens.language.nouns import noun
from semlens.language.words import Words, likeliest, listed, pattern, tagged, tags

_JOINTS = {"and": "and", "but": "and", "&": "and", "or": "or", "and/or": "or", "nor": "nor", ",": ","}
_MARKERS = {"both": "and", "either": "or", "neither": "nor"}
ANY_WORDS = frozenset(["any", "anyone", "anybody", "anything"])
_ALL = frozenset(["all", "both", "every", "each", "everyone", "everybody", "everything"])


def split_clause(clause: Clause, stated: bool) -> Formula[Clause] | None:
    """The clause as a formula, or None if it is plain. In a `stated` clause "or" is logic, and offers no choice."""
    in_subject, in_predicate = (any(w.lower() in _JOINTS for w in part) for part in (clause.subject, clause.predicate))
    positive = affirmed(clause)
    if not in_predicate and positive is not None:
        return Not(Atom(positive))
    if in_predicate and positive is not None and _denies_all(clause.predicate):
        inner = split_clause(positive, stated=True)
        return inner and Not(inner)
    if in_predicate and (formula := _split_predicate(clause, stated)):
        return formula
    return _split_subject(clause, stated) if in_subject and not in_predicate else None


def asks_what_is_there(clause: Clause) -> bool:
    subject, (first, *rest) = clause.subject[-1].lower(), map(str.lower, clause.predicate)
    if clause.existential or (subject, first) == ("you", "see") or first in listed("showing"):
        return True
    if first == "have":
        return subject in listed("pictures") or rest[:1] == ["any"]
    return clause.subject[0] in ("a", "an") and _is_pictured(clause.predicate)


def _is_pictured(predicate: Words) -> bool:
    return predicate[0] in listed("visible") or (
        predicate[0] == "in" and not listed("pictures").isdisjoint(predicate[2:3])
    )


def _denies_all(predicate: Words) -> bool:
    """Whether the first negation covers every part, as in "no dog or cat" and "not both brown and asleep"."""
    words = [word.lower() for word in predicate]
    if words[:2] == ["not", "both"]:
        return True
    return "or" in words and sum(word in ("no", "not") for word in words) == 1 and "either" not in words[:1]


def _literal(clause: Clause) -> Formula[Clause]:
    positive = affirmed(clause)
    return Atom(clause) if positive is None else Not(Atom(positive))


def _combined(joint: str, clauses: Sequence[Clause]) -> Formula[Clause]:
    operands = tuple(map(_literal, clauses))
    return And(operands) if joint == "and" else Or(operands) if joint == "or" else Not(Or(operands))


def _items(words: Words) -> tuple[Words, bool, str, list[Words]] | None:
    """What precedes "both", "either" or "neither", whether there is one, the one connective, and its items."""
    items: list[Words] = [()]
    joints = set()
    for word in words:
        if word.lower() not in _JOINTS:
            items[-1] += (word,)
            continue
        joints.add(_JOINTS[word.lower()])
        items += [()] if items[-1] else []
    joints.discard(",")
    if len(joints) != 1 or len(items) < 2 or not all(items) or "," in words[-len(items[-1]) - 1 :]:
        return None
    joint, first = joints.pop(), items[0]
    at = next((i for i, word in enumerate(first[:-1]) if _MARKERS.get(word.lower()) == joint), None)
    if at is None:
        return None if joint == "nor" else ((), False, joint, items)
    return first[:at], True, joint, [first[at + 1 :], *items[1:]]


def _split_predicate(clause: Clause, stated: bool) -> Formula[Clause] | None:
    found = _items(clause.predicate)
    if found is None or quotes(clause):
        return None
    stem, marked, joint, items = found
    there, opener = asks_what_is_there(clause), clause.subject[0].lower()
    stated = stated or "and/or" in clause.predicate or opener in ANY_WORDS
    if not _distributes(clause, joint) or (joint == "or" and not (marked or stated or there)):
        return None
    if not marked and "but" not in clause.predicate and _is_one_phrase(items, joint):
        return None
    if not marked and not clause.existential and _leads_a_list(items, clause.auxiliary in BE):
        stem, items = items[0][:1], [items[0][1:], *items[1:]]
    if len(stem) > 1 or (stem and clause.existential):
        return None
    if there or (stem and stem[0].lower() not in listed("linking_verbs") and "PREP" not in tags(stem[0])):
        phrases = whole_phrases(items, marked, joint)
        if phrases is None or (stem and stem[0].lower() in listed("collective")) or not (stem or clause.existential):
            return None
        clauses = [replace(clause, predicate=(*stem, *phrase)) for phrase in phrases]
        return _combined(joint, [_agreeing(c, head_of(c.predicate[1:])) if c.existential else c for c in clauses])
    kinds = [_kind(item, clause.auxiliary in BE or bool(stem), marked or (stated and joint == "or")) for item in items]
    if None in kinds or any(_swallows(a, kind, b) for (a, b), kind in zip(pairwise(items), kinds, strict=False)):
        return None
    if "noun" in kinds and len(set(kinds)) > 1:
        return None
    return _combined(joint, [replace(clause, predicate=(*stem, *item)) for item in items])


def _is_one_phrase(items: list[Words], joint: str) -> bool:
    """As is the colouring "red and white", and perhaps "not big and brown" or "too dark and blurry"."""
    colours = any("COLOUR" in tags(a[-1]) and "COLOUR" in tags(b[0]) for a, b in pairwise(items))
    first, last = items[0][0], items[-1][0]
    return (colours and joint == "and") or (first in ("not", "too", "very") and last not in (first, "not"))


def _distributes(clause: Clause, joint: str) -> bool:
    """Not in "Is anyone tall and thin?", which asks about one person and so is not two questions."""
    opener = clause.subject[0]
    if opener.lower() in ANY_WORDS | _ALL:
        return "not" not in clause.predicate and joint == ("or" if opener.lower() in ANY_WORDS else "and")
    definite = not tags(opener).keys().isdisjoint(("THE", "THIS", "THESE", "THEY", "IT", "NAME", "OWNER"))
    return clause.existential or (definite and opener.lower() not in listed("quantifiers"))


def _leads_a_list(items: list[Words], after_be: bool) -> bool:
    """Whether the first word is a verb that all the items follow: "wearing a hat and a tie", "look old and worn"."""
    verb, last = items[0][0], items[-1]
    if len(items[0]) > 1 and verb.lower() in listed("linking_verbs"):
        return likeliest(last[0]) in ("ADJ", "VN", "DEGREE")
    if len(items[0]) < 2 or not (likeliest(verb) == "VG" if after_be else "V" in tags(verb)):
        return False
    if last[0].lower() in ARTICLES or "NUM" in tags(last[0]):
        return True
    could_be_verb = not after_be and tags(last[0]).get("V", inf) < 2.5 and len(head_of(last)) < 2
    return likeliest(last[0]) in ("N", "NS", "VS", "ADJ") and not could_be_verb


def _kind(item: Words, after_be: bool, nouns: bool) -> str | None:
    """What sort of whole predicate an item is, if any."""
    words = item[1:] if item[0].lower() == "not" and item[1:] else item
    while len(words) > 1 and likeliest(words[0]) in ("ADV", "DEGREE") and "PREP" not in tags(words[0]):
        words = words[1:]
    first = tags(words[0])
    if not after_be:
        return "verb" if first.get("V", inf) < 3.5 or "BEEN" in first else None
    if words[0].lower() in ("a", "an"):
        return "noun" if nouns and len(head_of(words[1:])) == len(words) - 1 > 0 else None
    if "PREP" in first or "PARTICLE" in first:
        return "place" if len(words) > 1 or "PARTICLE" in first else None
    if first.get("VG", inf) < 1.5:
        return "verb"
    alone = len(words) == 1 or not tags(words[1]).keys().isdisjoint(("PREP", "TO", "OF", "WITH", "PARTICLE"))
    return "adjective" if alone and min(first.get("ADJ", inf), first.get("VN", inf)) < 3 else None


def _swallows(item: Words, kind: str | None, following: Words) -> bool:
    """Whether the next item may share words with this one: "used for cooking and eating", "trying to run and jump"."""
    inner = tagged(item)[1:]
    if any("WHO" in word or "WHEN" in word for word in inner) or "between" in item:
        return True
    if any("TO" in a and "V" in b for a, b in pairwise(inner)):
        return True
    verbs = kind == "verb" and len(item) == 1 and len(following) > 1 and "PREP" not in tags(following[1])
    if verbs and item[0].lower() not in listed("states") and following[0] != "not":  # "cutting and welding the pipe"
        return True
    last, first = (likeliest(word).replace("ADV", "ADJ") for word in (item[-1], following[0]))
    alike = (
        "VG" in tags(item[-1]) if first == "VG" else first in ("ADJ", "VN") and first == last and kind != "adjective"
    )
    return alike and len(item) > 1 and item[0].lower() != "not"


def _split_subject(clause: Clause, stated: bool) -> Formula[Clause] | None:
    found, predicate = _items(clause.subject), clause.predicate
    if found is None or is_collective(predicate) or "not" in predicate:
        return None
    stem, marked, joint, items = found
    if stem or (joint == "or" and not (marked or stated or asks_what_is_there(clause))):
        return None
    # Much that is said of two things is said of the pair, so a bare "and" is split only for what cannot be.
    of_each = predicate[0] in listed("states") or "COLOUR" in tags(predicate[0]) or _is_pictured(predicate)
    alone = len(predicate) == 1 or predicate[0] in ("wearing", "in") or predicate[0] in listed("visible")
    if (joint == "and" and not marked and not (of_each and alone)) or not _kind(
        predicate, clause.auxiliary in BE, False
    ):
        return None
    subjects = [("the", *item) if len(item) == 1 and items[0][0].lower() == "the" else item for item in items]
    if not all(subject[0].lower() in ("the", "a", "an") for subject in subjects):
        return None
    if any(pattern("thing").cost(tagged(subject)) > 5 or likeliest(subject[-1]) == "ADJ" for subject in subjects):
        return None
    return _combined(joint, [_agreeing(replace(clause, subject=subject), subject[-1:]) for subject in subjects])


def _agreeing(clause: Clause, name: Words) -> Clause:
    """The clause with its auxiliary in the number of `name`."""
    forms = PLURALS if noun(" ".join(name)).number == "plural" else {many: one for one, many in PLURALS.items()}
    return replace(clause, auxiliary=forms.get(clause.auxiliary, clause.auxiliary))
