"""Facts as English: the parts of questions, and claims that can be asked, stated and denied."""

from dataclasses import dataclass

from semlens.core import Atom, Formula, Junction, Not
from semlens.language.nouns import Noun
from semlens.language.questioning.captions import Fact
from semlens.language.questioning.things import Thing
from semlens.language.questioning.vocabulary import listed
from semlens.language.rewriting.inflection import conjugated
from semlens.language.words import sentence

_GERUNDS = {verb: f"{verb}{verb[-1]}ing" for verb in ("swim", "hit", "pet")}


@dataclass(frozen=True, slots=True)
class Claim:
    """A clause as a question, as a statement, denied, and asked in other words. `shown` is the talk's "is this ..."."""

    asked: str
    stated: str
    denied: str
    asked_denied: str
    reworded: str
    shown: str


def participle(verb: str) -> str:
    return verb if verb in listed("placed") or not verb else _GERUNDS.get(verb) or conjugated(verb, "VG")


def predicate(fact: Fact, definite: bool = False) -> str:
    """As in "riding a horse on the beach"."""
    words = [participle(fact.verb)]
    if thing := fact.object:
        sport = fact.verb == "play" and thing.name.text in listed("sports")
        eaten = fact.verb == "eat" and not thing.determiner and thing.name.text in listed("uncounted")
        words.append(thing.name.text if sport or eaten else _referred(thing, definite and fact.verb != "play"))
    if thing := fact.place:
        unique = thing.determiner == "the" or thing.name.text.split()[-1] in listed("definite")
        words += [fact.preposition, _referred(thing, definite or (unique and fact.preposition != "with"))]
    return " ".join(filter(None, words))


def there_is(name: Noun, rest: str = "") -> Claim:
    """
    >>> from semlens.language import noun
    >>> there_is(noun("zebras"), "in a field").denied
    'there are no zebras in a field'
    """
    verb, some, bare = name.be, f"{name.indefinite} {rest}".strip(), f"{name.text} {rest}".strip()
    asked = f"{verb} there {some if rest or name.article else f'any {bare}'}"
    shown = f"is this {some}" if name.article else asked
    denied = f"there {verb} no {bare}", f"{verb} there no {bare}"
    return Claim(asked, f"there {verb} {some}", *denied, f"does the picture show {some}", shown)


def it_is(subject: str, verb: str, state: str, reworded: str) -> Claim:
    """That one particular thing is in some state."""
    asked = f"{verb} {subject} {state}"
    denied = f"{subject} {verb} not {state}", f"{verb} {subject} not {state}"
    return Claim(asked, f"{subject} {verb} {state}", *denied, reworded, asked)


def there_are_exactly(things: str) -> Claim:
    asked = f"are there exactly {things}"
    denied = f"there are not exactly {things}", f"are there not exactly {things}"
    return Claim(asked, f"there are exactly {things}", *denied, f"does the picture show exactly {things}", asked)


def worded(formula: Formula[Claim], wording: str = "clear") -> str:
    """A claim, its denial, or two of those joined, as a question."""
    if isinstance(formula, Atom):
        return sentence(formula.key.asked)
    parts = formula.operands if isinstance(formula, Junction) else (formula,)
    clauses = []
    for index, part in enumerate(parts):
        [claim] = part.atoms()
        if wording == "paper":
            clauses.append(claim.asked_denied if isinstance(part, Not) else claim.shown if index else claim.asked)
        else:
            clauses.append(claim.denied if isinstance(part, Not) else claim.stated)
    text = f" {formula.word} ".join(clauses) if isinstance(formula, Junction) else clauses[0]
    return sentence(text if wording == "paper" else f"is it true that {text}")


def _referred(thing: Thing, definite: bool) -> str:
    return f"the {thing.name.text}" if definite else thing.name.indefinite
