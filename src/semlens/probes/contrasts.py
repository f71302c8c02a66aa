"""Statements to rewrite, each with a counterpart that has the other truth and is asked just as often.

The counterpart is the same statement about a partner image, or a twin statement about this one. A rewrite whose label
is known for both, and differs, cannot be answered from its wording.
"""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from semlens.language import Noun, noun
from semlens.language.rewriting import Rewrite, every_rewrite, label
from semlens.language.rewriting.captions import definite
from semlens.language.rewriting.counts import counts, spelled
from semlens.language.rewriting.inflection import plural
from semlens.language.rewriting.sentences import read_sentence
from semlens.language.rewriting.vocabulary import among
from semlens.probes.evidence import Evidence
from semlens.probes.statements import Statement, comparisons, kind, required, stands_alone, sure_counts, true_statements

_EXCHANGES, _COMPARISONS = 5, 1
# The longer a caption, the more of it a changed noun makes absurd.
_MOST_WORDS = 11
_RULING_OUT = re.compile(r"(.*), with no (.*) anywhere")
_DENYING = re.compile(r"(?:there (?:is|are) )?(?:no|nobody|nothing) ")
# Either order of these is plausible, unlike that of a rider and a horse.
_REVERSIBLE = re.compile(r" (?:is|are) (?:behind|above|below) the [\w ]+$")


class Case(NamedTuple):
    """`judge` gives the truth of a rewrite where the image settles what the relation leaves open."""

    statement: Statement
    truth: bool | None
    judge: Callable[[Rewrite], bool | None] = lambda _: None

    def label(self, made: Rewrite) -> bool | None:
        implied = None if self.truth is None else label(made["relation"], self.truth)
        return self.judge(made) if implied is None else implied


class Contrast(NamedTuple):
    """`asked` is about this image. `other` is None if nothing answers to it."""

    asked: Case
    other: Case | None


def exchanged(own: Evidence, partners: Sequence[Evidence], rng: random.Random) -> Iterator[Contrast]:
    """What is true here and needs a thing that a partner lacks, and the reverse. Both are drawn in the same way."""
    mine, drawn = _needing(own, rng), rng.sample(partners, min(len(partners), _EXCHANGES))
    for turn, partner in enumerate(drawn):
        for said, things in mine[turn : turn + 1]:
            if false := _lacking(said, things, partner):
                yield Contrast(Case(said, True), false)
        for said, things in _needing(partner, rng)[turn : turn + 1]:
            if false := _lacking(said, things, own):
                yield Contrast(false, Case(said, True))


def counted(own: Evidence, partners: Sequence[Evidence], rng: random.Random) -> Iterator[Contrast]:
    """A bound that the count here meets and a partner's does not, or the reverse. One partner's count may be none."""
    mine, done = sure_counts(own), set()
    for turn, partner in enumerate(rng.sample(partners, len(partners))):
        theirs = sure_counts(partner)
        for name in {**mine, **theirs}:
            here, there = mine.get(name, 0), theirs.get(name, 0)
            lacked = (
                turn == 0 and min(here, there) == 0 and max(here, there) > 1 and (partner if here else own).lacks(name)
            )
            # Once a name: true bounds would repeat, and be dropped, more often than false ones.
            if here != there and ((here and there) or lacked) and (name, lacked) not in done:
                done.add((name, lacked))
                yield count_contrast(name, here, there, rng)


def count_contrast(name: Noun, here: int, there: int, rng: random.Random) -> Contrast:
    low, high = sorted((here, there))
    bounds = [("at least", high, high), ("exactly", high, high), ("more than", high - 1, high)]
    bound, value, fits = rng.choice(bounds + [("exactly", low, low), ("at most", low, low)] * bool(low))
    things = plural(name.text) if value > 1 else name.text
    said = Statement(f"there {'are' if value > 1 else 'is'} {bound} {spelled(value)} {things}")

    def case(number: int) -> Case:
        return Case(said, number == fits, lambda made: _allows(made, number))

    return Contrast(case(here), case(there))


def twinned(own: Evidence, statements: Sequence[Statement], upright: bool, rng: random.Random) -> Iterator[Contrast]:
    """A true statement or its false twin, by a coin's toss. Left and right need the boxes of an `upright` picture."""
    twins = [pair for said in statements for find in (_by_noun, _by_verb, _by_swap) for pair in find(said, own)]
    for wording, words, pairs in comparisons(own, upright):
        twins += [_compared(wording, words, pair, rng) for pair in rng.sample(pairs, min(len(pairs), _COMPARISONS))]
    for pair in twins:
        yield Contrast(*rng.sample(pair, 2))


def _needing(evidence: Evidence, rng: random.Random) -> list[tuple[Statement, dict[str, Noun]]]:
    """Each statement with the things that it needs. One about "the chef" is not plainly false where there is none."""
    statements = (said for said in true_statements(evidence, Counter()) if not said.text.startswith("the "))
    found = [(said, things) for said in statements if (things := required(said.text, evidence))]
    return rng.sample(found, len(found))


def _lacking(said: Statement, things: Mapping[str, Noun], evidence: Evidence) -> Case | None:
    if not (lacked := {word for word, name in things.items() if evidence.lacks(name)}):
        return None

    def judge(made: Rewrite) -> bool | None:
        words = set(made["text"].replace(",", " ").split())
        empty = not lacked.isdisjoint(words) or (bool(words & {"someone", "nobody"}) and evidence.lacks(noun("person")))
        if not empty:
            return None
        if made["transformation"] in ("negation", "pronoun_inverting"):
            return True if _DENYING.match(made["text"]) else None
        return False if made["transformation"] == "pronoun_preserving" else None

    return Case(said, False, judge)


def _allows(made: Rewrite, number: int) -> bool | None:
    sentence = read_sentence(made["text"]) if made["transformation"].startswith(("number", "comparative")) else None
    return next((count.allows(number) for count in counts(sentence)), None) if sentence else None


def _knowing(truths: Sequence[str]) -> Callable[[Rewrite], bool | None]:
    return lambda made: True if made["text"] in truths else None


def _twins(true: Statement, false: str, *truths: str) -> tuple[Case, Case]:
    """Their subjects exist, so "the dog is not sitting" is true if "the dog is sitting" is false."""
    judge = _knowing([true.text, *truths, *_texts(false, "negation")])
    return Case(true, True), Case(true._replace(text=false), False, judge)


def _texts(text: str, transformation: str) -> list[str]:
    return [made["text"] for made in every_rewrite(text, transformation)]


def _by_noun(said: Statement, own: Evidence) -> Iterator[tuple[Case, Case]]:
    """A cat's caption is false of a dog where dogs are ruled out, and is true there "with no dog anywhere"."""
    things = required(said.text, own) if len(said.text.split()) <= _MOST_WORDS else {}
    for _, false, old in _antonyms(said.text) if things else ():
        for whole, text, new in _antonyms(false) if old in things else ():
            if text == said.text and own.lacks(noun(new)):
                yield Case(said, True), Case(said._replace(text=false), False, _knowing([whole]))


def _antonyms(text: str) -> list[tuple[str, str, str]]:
    """Each rewrite, the same without its ending, and the noun that the ending rules out."""
    found = filter(None, map(_RULING_OUT.fullmatch, _texts(text, "noun_antonym")))
    return [(parts[0], parts[1], parts[2]) for parts in found]


def _by_verb(said: Statement, own: Evidence) -> Iterator[tuple[Case, Case]]:
    """Only of those who both sit and stand. Other antonyms are hard to tell in a still picture, or one is rare."""
    subject, text = definite(said.text) or (None, "")
    if subject and kind(subject.head) in among("sitters"):
        for false in _texts(text, "verb_antonym"):
            bodily = not among("stances").isdisjoint(set(false.split()) - set(text.split()))
            if bodily and text in _texts(false, "verb_antonym") and stands_alone(subject.head, own):
                yield _twins(said._replace(text=text), false)


def _by_swap(said: Statement, own: Evidence) -> Iterator[tuple[Case, Case]]:
    for false in filter(_REVERSIBLE.search, _texts(said.text, "subject_object_swap")):
        for text in _texts(false, "subject_object_swap"):
            sentence = read_sentence(text)
            heads = [phrase.head for phrase in sentence.phrases.values()] if sentence else []
            if len(set(map(kind, heads))) == len(heads) == 2 and all(stands_alone(head, own) for head in heads):
                yield _twins(said._replace(text=text), false)


def _compared(wording: str, words: tuple[str, str], pair: tuple[str, str], rng: random.Random) -> tuple[Case, Case]:
    """The first word is true of the pair in this order, and the second of the pair reversed."""
    first, second = pair
    true = [wording.format(first, second, words[0]), wording.format(second, first, words[1])]
    false = [wording.format(second, first, words[0]), wording.format(first, second, words[1])]
    word = rng.getrandbits(1)
    return _twins(Statement(true[word]), false[word], *true)
