"""The logic of a search: which phrases are wanted, which are ruled out, and which are alternatives."""

import math
import operator
import re
from functools import reduce
from itertools import groupby, product, takewhile
from typing import NamedTuple

from semlens.core import Atom, Formula, InputError
from semlens.language.rewriting.vocabulary import being
from semlens.language.words import likeliest, tags

MAX_QUERY_LENGTH, MAX_ALTERNATIVES, MAX_DENIED = 1000, 16, 16

_WORD = re.compile(r"[,;&]|[^\s,;&()]+")
# What has no logic inside it. It is set aside, and a numbered word stands in for it.
_KEPT_WHOLE = re.compile(
    r'["\u201c]([^"\u201d]*)["\u201d]|(\w+ or (?:more|fewer|less)\b)'
    r"|(?<=\bnot )\(([^()]* and [^()]*)\)|(black and white)"
)
_STAND_IN = re.compile(r"\bqq(\d+)qq\b")
_SPELLINGS = (
    (r'["\u201c\u201d]|[.!?]+(?=\s|$)', ""),
    (r"\b(?:nobody|no[ -]one) else\b|(?<=without )any(?:one|body) else\b", "no other people"),
    (r"\b(?:nobody|no[ -]one)\b", "no people"),
    (r"\b(?:humans?(?: beings?)?|folks|anyone|anybody)\b", "people"),
    (r"\b(is|are|was|were|has|have|does|do)n['\u2019]?t\b", r"\1 not"),
    (r"(?:^|(?<=\s))[-!]([a-z][\w-]*)", r"and no \1 and"),
    (r"\b([a-z]+)-free (\w+)", r"\2 with no \1"),
    (r"\bnot only\b|\beither\b|\bboth\b|\bwith or without [^,]*?(?= and |,|$)", ""),
    (r"\b(?:except(?: for)?|excluding|other than|free of|w/o|instead of|rather than|apart from)\b", "without"),
    (r"\b(?:any|every)thing (?:but|(?=without))|\bwithout no\b", "without "),
    (r"\b(?:neither|zero)\b", "no"),
    (r"^(?:(?:find|show)(?: me)? )?(?:(?:an?|all|the) )?(?:photo|picture|image)s? (?:(?:of|with)\b|(?=without))", ""),
    (r"(?:^|(?<=and )|(?<=but )|(?<=where ))there (?:is|are)\b", ""),
)
_JOINTS, _DENIALS = {"and", "but", ",", ";", "&"}, {"no", "not", "without", "nor"}
_ARTICLES = {"a", "an", "the", "any", "some"}
# What leads up to a denial, as in "a dog that is not asleep" and "a street with no cars".
_LEADING = {"with", "that", "which", "who", "where", "is", "are", "was", "were", "has", "have", "does", "do", "wearing"}
_UNSAID = {"it", "them", "visible", "around", "present", "nearby", "sight", "frame", "picture", "photo", "image"}


class Alternative(NamedTuple):
    """One way to satisfy a query: all that `wanted` says, and none of `denied`."""

    wanted: str
    denied: tuple[str, ...]


def parse_query(query: str) -> list[Alternative]:
    """
    >>> parse_query("a dog or a cat on grass and no people")
    [Alternative(wanted='a dog on grass', denied=('people',)), Alternative(wanted='a cat on grass', denied=('people',))]
    """
    if len(query) > MAX_QUERY_LENGTH:
        raise InputError(f"The query has {len(query):,} characters, and the limit is {MAX_QUERY_LENGTH:,}. Shorten it.")
    aside: dict[str, str] = {}

    def set_aside(match: re.Match[str]) -> str:
        aside[key := str(len(aside))] = match[match.lastindex or 0]
        return f"qq{key}qq"

    def restored(words: str) -> str:
        return _STAND_IN.sub(lambda match: aside.get(match[1], match[0]), words).strip()

    text = _KEPT_WHOLE.sub(set_aside, " ".join(query.lower().split()))
    for pattern, replacement in _SPELLINGS:
        text = re.sub(pattern, replacement, text)
    found = [
        Alternative(restored(wanted), tuple(filter(None, map(restored, denied))))
        for group in _groups(text)
        for wanted, denied in _alternatives(_WORD.findall(group))
    ]
    if not (found := [own for own in dict.fromkeys(found) if re.search(r"\w", own.wanted) or own.denied]):
        raise InputError(f"The query {query!r} names nothing. Type one such as 'a dog on grass and no people'.")
    if len(found) > MAX_ALTERNATIVES or len({phrase for own in found for phrase in own.denied}) > MAX_DENIED:
        raise InputError(f"A query has at most {MAX_ALTERNATIVES} alternatives and {MAX_DENIED} denials. Split it.")
    return found


def formula_of(alternatives: list[Alternative]) -> Formula[str]:
    def conjunction(own: Alternative) -> Formula[str]:
        return reduce(operator.and_, [*[Atom(own.wanted)] * bool(own.wanted), *(~Atom(text) for text in own.denied)])

    return reduce(operator.or_, map(conjunction, alternatives))


def _groups(text: str) -> list[str]:
    """An "or" divides the whole query if it is beside a bracket, or if each side has a denial of its own."""
    if len(groups := re.split(r"(?<=\))\s*or\b|\bor\s*(?=\()", text)) > 1:
        return groups
    denial = r"\b(?:and no|but no|and not|with no|without)\b"
    if match := re.fullmatch(rf"(.+{denial}.+?),? or (.+{denial}.+)", text):
        return [match[1], *_groups(match[2])]
    return [text]


def _alternatives(words: list[str]) -> list[Alternative]:
    wanted, denied, at = list[str](), list[str](), 0
    while at < len(words):
        if words[at] not in _DENIALS:
            opening = not wanted and (words[at] in _JOINTS or (denied and "PREP" in tags(words[at])))
            wanted += [words[at]] * (not opening)
            at += 1
            continue
        end = _end_of_denial(words, at, wanted[-1:])
        while wanted and (wanted[-1] in _LEADING or wanted[-1] in _JOINTS):
            wanted.pop()
        denied += _denied(words[at + 1 : end], wanted)
        at = end
    conjuncts = (list(own) for between, own in groupby(wanted, {"and", "but", "&"}.__contains__) if not between)
    choices = list(map(_choices, conjuncts))
    if math.prod(map(len, choices)) > MAX_ALTERNATIVES:
        raise InputError(f"A query has at most {MAX_ALTERNATIVES} alternatives. Split it.")
    texts = (" and ".join(chosen).replace(" ,", ",").strip(" ,") for chosen in product(*choices))
    return [Alternative(text, tuple(dict.fromkeys(denied))) for text in texts]


def _end_of_denial(words: list[str], start: int, before: list[str]) -> int:
    """After "and", it runs to the next joint. In "a man with no shirt riding a bike" it ends with its noun."""
    for at in range(start + 1, len(words)):
        word, rest = words[at], words[at + 1 :]
        if word in _DENIALS - {"nor"}:
            return at - (words[at - 1] in (*_JOINTS, "with") and at - 1 > start)
        if word in _JOINTS and not _goes_on(words[start], words[at - 1], word, rest):
            return at
        apart = before[0] in _JOINTS if before else likeliest(word) == "VG"
        if _is_noun(words[at - 1]) and not apart and words[start] != "not" and _links(word):
            unsaid = next((size for size in (1, 2) if rest[size - 1 : size] and rest[size - 1] in _UNSAID), -1)
            return at + unsaid + 1
    return len(words)


def _goes_on(denial: str, last: str, joint: str, rest: list[str]) -> bool:
    """Whether a joint only continues a list of denied things."""
    item = list(takewhile(lambda word: word not in (*_JOINTS, "or", "nor"), rest))
    if not item or joint in ("but", ";") or any(map(_links, item)):
        return False
    if joint != ",":
        return denial == "without" or likeliest(last) == "ADJ"
    plurals = all(word == "people" or likeliest(word) == "NS" for word in (last, item[-1]))
    return plurals or not {"or", "nor", *["and"] * (denial == "without")}.isdisjoint(rest[:8])


def _denied(words: list[str], wanted: list[str]) -> list[str]:
    """A lone trait is denied of the last thing wanted, as in "a car that is not red"."""
    text = re.sub(rf"(?: (?:in|on) (?:the )?| )(?:{'|'.join(_UNSAID)})$", "", " ".join(words))
    phrases = []
    for own in map(str.split, re.split(r"[,&]|\bn?or\b|\band\b", text)):
        while own and (own[0] in _ARTICLES or (own[1:] and (own[0] in _LEADING or "PREP" in tags(own[0])))):
            own.pop(0)
        if len(own) == 1 and likeliest(own[0]) in ("ADJ", "VG", "VN"):
            own += list(filter(_is_noun, wanted))[-1:]
        phrases += [" ".join(own)] * bool(own)
    return phrases


def _choices(words: list[str]) -> list[str]:
    """What follows the last choice goes with each one that lacks its like, and so does what precedes the first."""
    parts = [list(part) for between, part in groupby(words, {"or", ","}.__contains__) if not between]
    if "or" not in words or len(parts) < 2:
        return [" ".join(words)]
    first, *others, last = parts
    start = max((at + 1 for at, word in enumerate(first) if _links(word)), default=0)
    end = next((at for at, word in enumerate(last) if at and _links(word)), len(last))
    if _links(last[0]):
        start, end = next((at for at, word in enumerate(first) if _links(word)), 0), len(last)
    elif start and (end < len(last) or not _are_alike(first[start:], last)):
        return list(map(" ".join, parts))
    elif likeliest(first[-1]) in ("ADJ", "NUM"):
        end = 1 + (last[0] in _ARTICLES)
        start += first[start] in _ARTICLES and end == 1
    return [" ".join([*first[:start], *middle, *last[end:]]) for middle in (first[start:], *others, last[:end])]


def _are_alike(first: list[str], second: list[str]) -> bool:
    """As in "on a bed or a sofa", and not as in "on grass or a bicycle" or "in a car or a man"."""
    if not first or (second[0] in ("a", "an") and first[0] not in ("a", "an")):
        return False
    return not being(second[-1]) or bool(being(first[-1]))


def _links(word: str) -> bool:
    return bool(tags(word).keys() & {"PREP", "WITH", "TO"}) or likeliest(word) in ("VG", "BE", "WHO", "THAT", "VS")


def _is_noun(word: str) -> bool:
    return likeliest(word) in ("N", "NS", "NAME")
