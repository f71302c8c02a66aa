"""The logic of a search: which phrases are wanted, which are ruled out, and which are alternatives."""

import operator
import re
from functools import reduce
from itertools import groupby, product
from typing import NamedTuple

from semlens.core import Atom, Formula, InputError
from semlens.language.words import likeliest, tags

MAX_QUERY_LENGTH, MAX_ALTERNATIVES, MAX_DENIED = 1000, 16, 16

_WORD = re.compile(r'"[^"]*"|[,;&]|[^\s,;&()"]+')
_SPELLINGS = (
    (r"[\u201c\u201d]", '"'),
    (r"(?<=\w)[.!?]+(?=\s|$)|\s[.!?]+(?=\s|$)", ""),
    (r"\b(?:nobody|no[ -]one)\b", "no people"),
    (r"\b(is|are|does|do)n['\u2019]t\b", r"\1 not"),
    (r"(?:^|(?<=\s))[-!](?=[a-z])", "and no "),
    (r"\bnot only\b|\beither\b|\bboth\b", ""),
    (r"\b(?:except(?: for)?|excluding|other than|free of|w/o)\b", "without"),
    (r"\bneither\b", "no"),
    (
        r"^(?:(?:find|show)(?: me)? )?(?:(?:an?|all|the) )?(?:photo|picture|image)s? (?:of|with|showing|(?=without))",
        "",
    ),
    (r"(?:^|(?<=and )|(?<=but )|(?<=where ))there (?:is|are)\b", ""),
)
_JOINTS, _DENIALS = {"and", "but", ",", "&"}, {"no", "not", "without", "nor"}
_ARTICLES = {"a", "an", "the", "any", "some"}
# What leads up to a denial, as in "a dog that is not asleep" and "a street with no cars".
_LEADING = {"with", "that", "which", "who", "where", "is", "are", "has", "have", "having", "does", "do", "wearing"}
_UNSAID = {
    "it",
    "them",
    "visible",
    "around",
    "present",
    "nearby",
    "sight",
    "view",
    "frame",
    "picture",
    "photo",
    "image",
}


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
        raise InputError(
            f"The query has {len(query):,} characters, over the limit of {MAX_QUERY_LENGTH:,}. Shorten it."
        )
    text = " ".join(query.lower().split())
    for pattern, replacement in _SPELLINGS:
        text = re.sub(pattern, replacement, text)
    found = list(dict.fromkeys(own for group in _groups(text) for own in _alternatives(_WORD.findall(group))))
    if not (found := [own for own in found if re.search(r"\w", own.wanted) or own.denied]):
        raise InputError(f"The query {query!r} names nothing. Type one such as 'a dog on grass and no people'.")
    if len(found) > MAX_ALTERNATIVES or len({phrase for own in found for phrase in own.denied}) > MAX_DENIED:
        raise InputError(f"A query has at most {MAX_ALTERNATIVES} alternatives and {MAX_DENIED} denials. Split it.")
    return found


def formula_of(alternatives: list[Alternative]) -> Formula[str]:
    def conjunction(own: Alternative) -> Formula[str]:
        return reduce(operator.and_, [*[Atom(own.wanted)] * bool(own.wanted), *(~Atom(text) for text in own.denied)])

    return reduce(operator.or_, map(conjunction, alternatives))


def _groups(text: str) -> list[str]:
    """An "or" divides the whole query beside a bracket with "and" in it, or where each side has a denial of its own."""
    if re.search(r"\([^()]*\b(?:and|but|no|not|without)\b[^()]*\)", text):
        return re.split(r"(?<=\))\s*or\b|\bor\s*(?=\()", text)
    denial = r"\b(?:and no|but no|and not|with no|without)\b"
    if match := re.fullmatch(rf"(.+{denial}.+?),? or (.+{denial}.+)", text):
        return [match[1], *_groups(match[2])]
    return [text]


def _alternatives(words: list[str]) -> list[Alternative]:
    wanted, denied, at = list[str](), list[str](), 0
    while at < len(words):
        if words[at] not in _DENIALS:
            wanted.append(words[at])
            at += 1
            continue
        apart = not wanted or wanted[-1] in _JOINTS
        end = _end_of_denial(words, at, apart)
        while wanted and (wanted[-1] in _LEADING or wanted[-1] in _JOINTS):
            wanted.pop()
        denied += _denied(words[at + 1 : end], wanted)
        at = end + (not wanted and end < len(words) and words[end] in _JOINTS)
    conjuncts = " ".join(wanted).replace(" but ", " and ").split(" and ")
    choices = [_choices(conjunct.split()) for conjunct in conjuncts]
    if reduce(operator.mul, map(len, choices)) > MAX_ALTERNATIVES:
        raise InputError(f"A query has at most {MAX_ALTERNATIVES} alternatives. Split it.")
    texts = (" and ".join(filter(None, chosen)).replace(" ,", ",").replace('"', "") for chosen in product(*choices))
    return [Alternative(text.strip(" ,"), tuple(dict.fromkeys(denied))) for text in texts]


def _end_of_denial(words: list[str], start: int, apart: bool) -> int:
    """One that stands `apart` runs to the next joint. In "a man with no shirt riding a bike" it ends with its noun."""
    has_noun = False
    for at in range(start + 1, len(words)):
        word, rest = words[at], words[at + 1 :]
        if word in _DENIALS - {"nor"}:
            return at - (words[at - 1] in (*_JOINTS, "with") and at - 1 > start)
        listed = word == "," and bool({"or", "nor"} & {*rest[:8]}) and rest[0] not in _JOINTS
        both = word in ("and", ",") and words[start] == "without" and rest[:1] != ["with"]
        colours = word == "and" and not has_noun and likeliest(words[at - 1]) == "ADJ"
        if word in _JOINTS and not (listed or both or colours):
            return at
        if has_noun and not apart and words[start] != "not" and _links(word):
            unsaid = next((size for size in (1, 2) if rest[size - 1 : size] and rest[size - 1] in _UNSAID), -1)
            return at + unsaid + 1
        has_noun = _is_noun(word) and word not in _JOINTS
    return len(words)


def _denied(words: list[str], wanted: list[str]) -> list[str]:
    """A lone trait is denied of the last thing wanted, as in "a car that is not red"."""
    text = re.sub(rf"(?: (?:in|on) (?:the )?| )(?:{'|'.join(_UNSAID)})$", "", " ".join(words))
    phrases = []
    for part in re.split(r"\s*(?:,|\bn?or\b|(?<!black )\band\b)\s*", text):
        own = part.replace('"', "").split()
        while own and (own[0] in _ARTICLES or (own[1:] and (own[0] in _LEADING or "PREP" in tags(own[0])))):
            own.pop(0)
        if len(own) == 1 and likeliest(own[0]) in ("ADJ", "VG", "VN"):
            own += [word for word in wanted if _is_noun(word)][-1:]
        phrases += [" ".join(own)] * bool(own)
    return phrases


def _choices(words: list[str]) -> list[str]:
    """What follows the last choice goes with each one that lacks its like, and so does what precedes the first."""
    parts = [list(part) for between, part in groupby(words, {"or", ","}.__contains__) if not between]
    if "or" not in words or len(parts) < 2:
        return [" ".join(words)]
    first, *others = parts
    last = parts[-1]
    start = max((at + 1 for at, word in enumerate(first) if _links(word)), default=0)
    end = next((at for at, word in enumerate(last) if at and _links(word)), len(last))
    if _links(last[0]):
        start, end = next((at for at, word in enumerate(first) if _links(word)), 0), len(last)
    elif start and end < len(last):
        return list(map(" ".join, parts))
    elif likeliest(first[-1]) in ("ADJ", "NUM"):
        end = 1 + (last[0] in _ARTICLES)
        start += first[start] in _ARTICLES and end == 1
    middles = [first[start:], *others[:-1], last[:end]]
    return [" ".join([*first[:start], *middle, *last[end:]]) for middle in middles]


def _links(word: str) -> bool:
    return not tags(word).keys().isdisjoint(("PREP", "WITH", "TO")) or likeliest(word) in (
        "VG",
        "BE",
        "WHO",
        "THAT",
        "VS",
    )


def _is_noun(word: str) -> bool:
    return likeliest(word) in ("N", "NS", "NAME")
