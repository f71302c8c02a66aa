"""What a noun phrase of a caption names."""

from dataclasses import dataclass, replace
from functools import lru_cache

from semlens.language.lexicon import lexicon
from semlens.language.nouns import Noun, noun
from semlens.language.questioning.vocabulary import heading, listed, rows
from semlens.language.rewriting.sentences import Phrase, Sentence
from semlens.language.rewriting.vocabulary import among, being
from semlens.language.words import Words, is_known, likeliest, tagged

ANYONE = frozenset(["man", "woman", "boy", "girl"])
_NUMERALS = dict(
    zip(["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"], range(2, 11), strict=True)
)
_COUNTS = _NUMERALS | {str(count): count for count in _NUMERALS.values()}
_SINGULAR = frozenset(["a", "an", "one", "this"])
_EITHER = frozenset(["", "the", "some", "his", "her", "their", "its"])
_CROWDS = frozenset(["several", "many", "lots of", "a few", "a lot of"])
_COLLECTIVES = frozenset(["crowd", "couple", "family", "team", "group", "audience"])


@dataclass(frozen=True, slots=True)
class Thing:
    """`kind` is shared by its other names: "person" for a woman, "couch" for a sofa.

    A `clear` thing was understood well enough to be asked about. The others only count as mentioned.
    """

    name: Noun
    kind: str
    clear: bool = True
    determiner: str = "a"
    count: int | None = None
    crowd: bool = False
    colours: tuple[str, ...] = ()

    @property
    def many(self) -> bool:
        return self.name.number == "plural"

    @property
    def alive(self) -> bool:
        return self.kind == "person" or self.kind in listed("species")

    @property
    def setting(self) -> str | None:
        return heading("settings").get(self.name.text) or heading("settings").get(self.name.lemma)

    @property
    def may_be(self) -> frozenset[str]:
        """Which of man, woman, boy and girl a person may be."""
        return frozenset(rows("people").get(self.name.lemma, ANYONE))


@lru_cache(maxsize=16384)
def kind_of(name: str) -> str:
    """
    >>> [kind_of(name) for name in ("ladies", "tennis racquet", "hot dogs", "puppy")]
    ['person', 'racket', 'hot dog', 'dog']
    """
    lemma = noun(name).lemma
    if lemma in heading("kinds") or lemma in listed("idioms"):
        return heading("kinds").get(lemma, lemma)
    head = lemma.rpartition(" ")[2]
    if head in rows("people") or head in _COLLECTIVES or being(head) == "person":
        return "person"
    return heading("kinds").get(head, head)


def read_thing(sentence: Sentence, phrase: Phrase) -> tuple[Thing, int]:
    """The thing, and where its words end. They take in "of" after a group, a portion or a vessel."""
    thing = _named(sentence.lower[phrase.body : phrase.end] or (sentence.lower[phrase.start],), phrase.determiner)
    before = sentence.lower[max(phrase.start - 2, 0) : phrase.start]
    if thing.colours and before[-1:] in (("and",), (",",)) and _colours(before):
        thing = replace(thing, clear=False, colours=(*_colours(before), *thing.colours))
    if not phrase.head or any(word.istitle() for word in sentence.words[phrase.end - 1 : phrase.end]):
        thing = replace(thing, clear=thing.clear and thing.kind == "frisbee")
    inner = sentence.phrases.get(phrase.end + 1)
    if sentence.lower[phrase.end] != "of":
        return thing, phrase.end
    if not inner:
        return replace(thing, clear=False), phrase.end
    content, end = read_thing(sentence, inner)
    if phrase.head in listed("flocks") and not thing.many:
        crowd = phrase.head not in ("pair", "couple")
        return replace(content, clear=content.clear and content.many and not content.count, crowd=crowd), end
    if phrase.head == "game" and content.name.text in listed("sports"):
        return content, end
    if phrase.head == "body" and content.kind == "water":
        return replace(content, determiner="the"), end
    portion = phrase.head in listed("portions")
    if (portion or phrase.head in listed("vessels")) and not content.determiner and content.clear:
        name = replace(thing.name, text=f"{thing.name.text} of {content.name.text}")
        return replace(
            thing, name=name, kind=content.kind if portion else thing.kind, clear=portion or thing.clear
        ), end
    return replace(thing, clear=False), phrase.end


@lru_cache(maxsize=16384)
def _named(words: Words, determiner: str) -> Thing:
    text, modifiers = _split(words)
    name, count = noun(text), _COUNTS.get(determiner.removeprefix("the "))
    if determiner in _SINGULAR:
        agrees = name.number != "plural"
        name = noun(f"{noun(f'{text} cup').article} {text}") if agrees else name
    elif count or determiner in _CROWDS:
        name = replace(name, number="plural", article="") if text in ("sheep", "deer", "fish") else name
        agrees = name.number == "plural"
    else:
        agrees = determiner in _EITHER and text not in ("sheep", "deer", "fish")
    head = name.lemma.rpartition(" ")[2]
    named = " " in text and (name.lemma in lexicon().words or name.lemma in listed("compounds"))
    visible = named or (head in lexicon().words and head not in listed("vague") | among("relational", "groups"))
    clear = agrees and (visible or text in listed("sports")) and all(map(_is_harmless, modifiers))
    if modifiers and likeliest(modifiers[-1]) in ("N", "NS"):
        clear = clear and (modifiers[-1] in listed("describing") or bool(_colours(modifiers[-1:])))
    crowd = determiner in _CROWDS or head in _COLLECTIVES
    patterned = ("patterned",) * (not listed("patterned").isdisjoint(modifiers))
    return Thing(
        name,
        kind_of(text),
        clear and head not in _COLLECTIVES,
        determiner,
        count,
        crowd,
        _colours(modifiers) + patterned,
    )


def _split(words: Words) -> tuple[str, Words]:
    """The name that ends a phrase, and the words before it."""
    if len(words) < 2 or words[-2] in listed("describing") or _colours(words[-2:-1]):
        return words[-1], words[:-1]
    pair, joined = " ".join(words[-2:]), "".join(words[-2:])
    lemma = noun(pair).lemma
    if being(words[-1]) == "person" and words[-2] not in listed("sports") and joined not in lexicon().words:
        return words[-1], words[:-1]
    if lemma not in listed("compounds") and noun(joined).lemma in lexicon().words:
        return joined, words[:-2]
    used = likeliest(words[-2]) == "N" and "K" in tagged(words[-2:])[0] and words[-2] not in listed("altering")
    if used or lemma in listed("compounds") or lemma in lexicon().words:
        return pair, words[:-2]
    return words[-1], words[:-1]


def _is_harmless(word: str) -> bool:
    known = word == "," or all(map(is_known, word.replace("-", " ").split()))
    return known and word not in listed("altering") and word not in _COUNTS and word != "or"


def _colours(words: Words) -> tuple[str, ...]:
    parts = " ".join(words).replace("-", " ").replace("/", " ").replace("grey", "gray").split()
    return tuple(part for part in parts if part in listed("colours"))
