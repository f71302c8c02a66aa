"""Cutting a sentence into words, and the classes that each word may have.

`scripts/build_words.py` builds the counts. `data/grammar.toml` names the classes.
"""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import groupby

import msgspec

from semlens.language.automaton import Automaton, Tags
from semlens.language.data_files import packed, toml
from semlens.language.lexicon import lexicon
from semlens.language.nouns import PLURAL_ENDINGS, noun

Words = tuple[str, ...]

# The cost of a compound that WordNet has and no caption does. Commoner ones cost less.
RARE_COMPOUND = 2.5

_ENDINGS = {
    "NS": ("noun", PLURAL_ENDINGS),
    "VS": ("verb", (("s", ""), ("ies", "y"), ("es", ""))),
    "VG": ("verb", (("ing", "e"), ("ing", ""))),
    "VN": ("verb", (("ed", "e"), ("ed", ""))),
    "ADJ": ("adj", (("er", ""), ("er", "e"), ("est", ""), ("est", "e"))),
}
_BASE_FORMS = {"noun": "N", "verb": "V", "adj": "ADJ", "adv": "ADV"}
_KINDS = {tag: kind for kind, tag in _BASE_FORMS.items()} | {tag: kind for tag, (kind, _) in _ENDINGS.items()}
_SAME_IN_THE_PAST = frozenset(
    ["cut", "put", "set", "shut", "hit", "hurt", "let", "spread", "split", "read", "cast", "come", "run", "become"]
)
_UNKNOWN = (
    ("ing", {"VG": 0.3, "N": 1.5}),
    ("ed", {"VN": 0.3, "ADJ": 1.0}),
    ("ly", {"ADV": 0.3, "ADJ": 1.5}),
    ("s", {"NS": 0.3, "N": 2.0, "ADJ": 3.0, "VS": 3.0}),
    ("", {"N": 0.7, "MASS": 1.2, "ADJ": 1.2, "V": 3.5}),
)


class _Counts(msgspec.Struct):
    lemmas: dict[str, dict[str, int]]
    irregular: dict[str, dict[str, str]]
    compounds: dict[str, int]
    seen: dict[str, dict[str, int]]


def split_words(text: str) -> Words:
    """Commas are words. A quotation, or a fixed phrase such as "black and white", is one word."""
    return tuple(_word_pattern().findall(text))


def join_words(words: Sequence[str]) -> str:
    return " ".join(words).replace(" ,", ",")


def sentence(words: str) -> str:
    """With a capital and a question mark."""
    return f"{words[0].upper()}{words[1:]}?"


def tagged(words: Sequence[str]) -> list[Tags]:
    """The classes of each word, with those that come from being half of a compound noun."""
    result = list(map(tags, words))
    for index in range(1, len(words)):
        second = result[index]
        if ("N" in second or "NS" in second) and (cost := _compound(words[index - 1], words[index])) is not None:
            result[index - 1] = {**result[index - 1], "K": cost}
            result[index] = {**second, **{f"K{tag}": second[tag] / 3 for tag in ("N", "NS", "MASS") if tag in second}}
    return result


def is_known(word: str) -> bool:
    """Whether a lower-case word is listed or counted, and so is not classed by its ending alone."""
    if word in _counts().seen or _analyses(word):
        return True
    return any(word in _classes_in(section) for section in ("closed", "further", "phrases"))


@lru_cache(maxsize=65536)
def likeliest(word: str) -> str:
    """The commonest open class of a word, or else its first closed one."""
    classes = tags(word)
    return min((tag for tag in classes if tag not in ("ANY", "MASS")), key=classes.__getitem__)


def verb_base(word: str) -> str:
    """The base form of an inflected verb."""
    verbs = _counts().lemmas["verb"]
    found = [lemma for tag, lemma in _analyses(word.lower()) if tag in ("VS", "VN", "VG")]
    return max(found, key=verbs.__getitem__, default=re.sub("(?:s|ed|ing)$", "", word))


def third_person(verb: str) -> str:
    """
    >>> [third_person(verb) for verb in ("have", "look", "match", "fly", "go", "play")]
    ['has', 'looks', 'matches', 'flies', 'goes', 'plays']
    """
    if verb.lower() == "have":
        return "has"
    if re.search("[^aeiou]y$", verb):
        return verb[:-1] + "ies"
    return verb + ("es" if re.search("(?:[sxz]|[cs]h|[^o]o)$", verb) else "s")


@cache
def pattern(name: str) -> Automaton:
    return Automaton(name, toml("grammar")["patterns"])


@cache
def listed(name: str) -> frozenset[str]:
    return frozenset(toml("grammar")["lists"][name].split())


@cache
def _counts() -> _Counts:
    return packed("words", _Counts)


@cache
def _classes_in(section: str) -> dict[str, dict[str, float]]:
    classes: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for tag, words in toml("grammar")[section].items():
        for word in words.split() if isinstance(words, str) else words:
            classes[word][tag] = 0.0
    return dict(classes)


@cache
def _word_pattern() -> re.Pattern[str]:
    """Phrases are grouped by their first letter, so that a word is tried against few. A longer one goes first."""
    groups = groupby(sorted(_classes_in("phrases"), reverse=True), key=lambda phrase: phrase[0])
    phrases = "|".join(f"{first}(?:{'|'.join(re.escape(own[1:]) for own in group)})" for first, group in groups)
    return re.compile(
        rf"""(?! )(?:{phrases})(?![\w'-])|"[^"]*"|“[^”]*”|\([^)]*\)|'[^']*'(?!\w)|(?:[^\s,]++|(?<=\d),\d)+|,""", re.I
    )


@lru_cache(maxsize=65536)
def tags(word: str) -> Tags:
    """The classes of a word out of context. Each costs minus the log of its share of the word's uses."""
    lower = word.lower()
    if lower in _classes_in("phrases"):
        classes = dict(_classes_in("phrases")[lower])
        if "MASS" in classes:
            classes |= {"N": 0.0}
    elif lower in _classes_in("closed") and word not in ("US", "IT", "WHO"):
        classes = dict(_classes_in("closed")[lower]) | ({"N": 2.0} if lower == "one" else {})
    elif word[0] == "(":
        classes = {"ELSE": 0.0}
    elif word[0] in "\"“'":
        classes = {"NAME": 0.0}
    elif re.search(r"\w's$|s'$", lower):
        classes = {"OWNER": 0.0, "NAME": 2.0 if word[0].isupper() else 4.0}
    elif word[0].isdigit() or word[0] in "$#":
        classes = {"NUM": 0.0, "NAME": 1.5}
    else:
        classes = _open_classes(lower) | ({"NAME": 0.7} if word[0].isupper() else {})
    return classes | dict.fromkeys(_classes_in("further").get(lower, ()), 0.3) | {"ANY": 0.0}


def _open_classes(word: str) -> dict[str, float]:
    counts, possible = _counts(), dict[str, int]()
    for tag, lemma in _analyses(word):
        possible[tag] = possible.get(tag, 0) + counts.lemmas[_KINDS[tag]][lemma] + 1
    seen = counts.seen.get(word, {})
    if not possible and not seen:
        if "-" in word.strip("-"):
            return {"ADJ": 0.5} | _open_classes(word.strip("-").rpartition("-")[2])
        return dict(next(classes for ending, classes in _UNKNOWN if word.endswith(ending)))
    # The tagger errs, so a class that WordNet rules out counts for little.
    weights = {tag: count * (1 if tag in possible or not possible else 0.1) for tag, count in seen.items()}
    total = sum(weights.values())
    trust = 0.75 * total / (total + 3) if possible else 1
    entries = sum(possible.values())
    shares = {
        tag: trust * weights.get(tag, 0) / (total or 1) + (1 - trust) * possible.get(tag, 0) / (entries or 1)
        for tag in (*possible, *weights)
    }
    classes = {tag: min(-math.log(share), 4.5) for tag, share in shares.items() if tag in possible or share > 0.01}
    if "N" in classes:
        if noun(word).number == "mass":
            classes["MASS"] = classes["N"]
        elif word not in lexicon().words:  # What cannot be seen often needs no article.
            classes["MASS"] = classes["N"] + 1
    return classes


@lru_cache(maxsize=65536)
def _analyses(word: str) -> tuple[tuple[str, str], ...]:
    """Each class that WordNet allows the word, with its base form."""
    counts = _counts()
    found = [(tag, word) for kind, tag in _BASE_FORMS.items() if word in counts.lemmas[kind]]
    if word in _SAME_IN_THE_PAST:
        found.append(("VN", word))
    for tag in ("NS", "VG" if word.endswith("ing") else "VS" if word.endswith("s") else "VN", "ADJ"):
        kind, endings = _ENDINGS[tag]
        if (base := counts.irregular[kind].get(word, word)) != word:
            found.append((tag, base))
        elif not word.endswith("ss"):
            for ending, added in endings:
                stem = word.removesuffix(ending) + added if word.endswith(ending) else ""
                if len(stem) > 1 and stem in counts.lemmas[kind]:
                    found.append((tag, stem))
    return tuple(found)


@lru_cache(maxsize=65536)
def _compound(first: str, second: str) -> float | None:
    """The cost of reading two words as one noun, if they are known as one."""
    if "N" not in tags(first) and "VG" not in tags(first):
        return None
    first, second, compounds = first.lower(), second.lower(), _counts().compounds
    forms = {second, second + "s", *(lemma for tag, lemma in _analyses(second) if tag == "NS")}
    found = [compounds[pair] for form in forms if (pair := f"{first} {form}") in compounds]
    return 0.5 + 2 * (RARE_COMPOUND - 0.5) / (2 + sum(found)) if found else None
