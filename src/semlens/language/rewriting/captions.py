"""Captions as full statements. One that does not fit a short list of sound constructions is declined."""

import re
from functools import lru_cache
from itertools import pairwise

from semlens.language.nouns import noun
from semlens.language.rewriting.claims import Claim, Reading, is_alone, is_caption
from semlens.language.rewriting.counts import numeral_values
from semlens.language.rewriting.inflection import plural
from semlens.language.rewriting.sentences import Change, Phrase, Sentence, lacks_article, put, read_sentence
from semlens.language.rewriting.vocabulary import among
from semlens.language.words import is_known, likeliest

_MAX_WORDS = 16
_PICTURE_OF = re.compile(r"(?i)^\s*(?:this is )?(?:an? )?(?:picture|photo(?:graph)?|image|close[ -]?up|view|shot) of ")
# A sentence's shape has a letter for each word, and "n" for each noun phrase.
_LETTERS = {
    "PREP": "p", "VG": "g", "VN": "d", "BE": "b", "VS": "v", "V": "v", "ADV": "a", "ADJ": "j", "AND": "&", "COMMA": ",",
    "WHEN": "w", "TO": "t", "BASE": "e", "THERE": "h",
}  # fmt: skip
_NOUNS = "n(?:(?:,n)*,?&n)?"
_DOING = f"ga?(?:{_NOUNS})?"
_REST = f"(?:a?p{_NOUNS}|w?{_DOING}|d(?=a?p)|te{_NOUNS})*"
_SOUND = re.compile(f"hb{_NOUNS}{_REST}a?|{_NOUNS}{_REST}(?:(?:b(?=[gdp])|bj|va?(?:{_NOUNS})?){_REST})?a?")
_PAST = frozenset(["was", "were"])
_SEVERAL = frozenset(["several", "many", "multiple", "various", "these", "those", "few", "both"])


@lru_cache(maxsize=4096)
def statement(caption: str) -> str | None:
    """With a verb, and no capital or full stop, to follow "Is it true that".

    >>> statement("A close up of two cats laying on a bed."), statement("Man riding horse")
    ('there are two cats lying on a bed', None)
    """
    sentence = read_sentence(_PICTURE_OF.sub("", caption))
    if not sentence or len(sentence) > _MAX_WORDS or not _is_spelled_well(sentence):
        return None
    claim = Reading(sentence).only
    if not claim or not claim.subject.head or not _SOUND.fullmatch(_shape(sentence)):
        return None
    if not all(_is_sound(sentence, phrase) for phrase in sentence.phrases.values()):
        return None
    changes = [
        put(at, {"laying": "lying", "lays": "lies", "tv": "TV"}[word])
        for at, word in enumerate(sentence.lower)
        if word == "tv" or (word in ("laying", "lays") and at + 1 not in sentence.phrases)
    ]
    subject, verb, numbers = claim.subject, claim.verb, _numbers(sentence, claim)
    if verb is not None:
        agrees = (sentence.lower[verb] == "are" or sentence.states[verb] == "V") in numbers
        return sentence.changed(changes) if agrees and not sentence.has(_PAST) else None
    if not is_caption(sentence) or subject.determiner.startswith("the") or len(sentence) == subject.end:
        return None
    if not subject.determiner and not subject.many and sentence.states[subject.end] == "VG":
        return None  # As in "hair cutting tools".
    return sentence.changed([*changes, Change(0, 0, "there are" if numbers[0] else "there is")])


def definite(text: str) -> tuple[Phrase, str] | None:
    """A statement about one thing, said of "the" thing, with its subject.

    >>> definite("there is a tall man sitting on a bench")[1]
    'the tall man is sitting on a bench'
    """
    sentence = read_sentence(text)
    claim = Reading(sentence).only if sentence else None
    if not sentence or not claim or not is_alone(sentence, claim) or claim.subject.determiner not in ("a", "an", "the"):
        return None
    subject = claim.subject
    opening = f"the {sentence.text(subject.body, subject.end)}" + " is" * claim.there
    return subject, sentence.changed([Change(0, subject.end, opening)])


def _shape(sentence: Sentence) -> str:
    letters = [_LETTERS.get(state, "?") for state in sentence.states[: len(sentence)]]
    for phrase in reversed(sentence.phrases.values()):
        letters[phrase.start : phrase.end] = "n"
    return "".join(letters)


def _is_spelled_well(sentence: Sentence) -> bool:
    """Names are declined with the typos, since a picture seldom shows whether they are right."""
    words = sentence.words
    if not all(word.islower() or word in ("TV", ",") for word in words) or sentence.has(among("slips", "pictures")):
        return False
    if not all(is_known(part) for word in words for part in re.split("[-, ]", word.lower().removesuffix("'s")) if part):
        return False
    return not any(
        first == second or (first in ("a", "an") and first != noun(f"{second} cup").article)
        for first, second in pairwise(words)
    )


def _is_sound(sentence: Sentence, phrase: Phrase) -> bool:
    """Whether a phrase has the article and number that it needs, and is not a list without commas or a split word."""
    body = sentence.lower[phrase.body : phrase.end]
    if not phrase.head:
        return sentence.states[phrase.start] == "PRON"
    if lacks_article(sentence, phrase) or len(body) > 4:
        return False
    if any(likeliest(word) == "NS" and word != "sports" for word in body[:-1]) or "'s and" in " ".join(body):
        return False
    if sum(likeliest(word) == "N" for word in body[:-1]) > 1 or any(is_known(a + b) for a, b in pairwise(body)):
        return False
    opening = sentence.lower[phrase.start : phrase.body + 1]
    several = any(word in _SEVERAL or numeral_values().get(word, 0) > 1 for word in opening)
    several |= sentence.lower[phrase.start - 1] == "of" and sentence.lower[phrase.start - 2] in among("flocking")
    if several:
        return phrase.many or plural(phrase.head) == phrase.head or phrase.head == "cattle"
    return phrase.determiner not in ("a", "an") or noun(phrase.head).number == "singular"


def _numbers(sentence: Sentence, claim: Claim) -> tuple[bool, ...]:
    """Whether the verb may be plural, the better choice first."""
    subject, joint = claim.subject, sentence.lower[claim.subject.end]
    if joint in ("and", ",") and claim.verb is not None and not claim.there:
        return (True,)
    if joint == "of" and subject.head in ("couple", "lot", "number", "few"):
        return (True, False)
    if joint == "of" and subject.head in among("flocking"):
        return (subject.many, True)
    counted = sentence.has(_SEVERAL, 0, subject.end) or numeral_values().get(subject.determiner, 0) > 1
    return (subject.many or counted,)
