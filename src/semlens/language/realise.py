"""English questions from formulas whose atoms say that something is in the picture.

Scope is never left to the reader: "no" binds one noun, "both" and "neither" bracket two, and a comma marks
the outer connective. A formula that cannot be worded so is refused.
"""

from semlens.core import And, Atom, Formula, Junction, Not, Or
from semlens.language.nouns import Noun
from semlens.language.words import sentence

WORDINGS = ("clear", "paper")


def question(formula: Formula[Noun], wording: str = "clear") -> str:
    """Word a formula. A bare "Is there no dog?" can be answered either way, so "clear" asks for its truth.

    >>> from semlens.language.nouns import noun
    >>> formula = Atom(noun("apple")) & ~Atom(noun("skis"))
    >>> question(formula)
    'Is it true that there is an apple and there are no skis?'
    >>> question(formula, "paper")
    'Is there an apple and are there no skis?'
    """
    if isinstance(formula, Atom) or wording == "paper":
        return sentence(_words(formula, asking=True))
    return f"Is it true that {_words(formula, asking=False)}?"


def _words(formula: Formula[Noun], asking: bool) -> str:
    if not isinstance(formula, Junction):
        return _clause(formula, asking)
    simple = len(formula.operands) == 2 and all(map(_is_literal, formula.operands))
    joint = f" {formula.word} " if simple else f", {formula.word} "
    return joint.join(_clause(operand, asking) for operand in formula.operands)


def _clause(formula: Formula[Noun], asking: bool) -> str:
    match formula:
        case Atom(first):
            things = f"any {first.text}" if asking and not first.article else first.indefinite
        case Not(Atom(first)):
            things = f"no {first.text}"
        case And((Atom(first), Atom(second))):
            things = f"both {first.indefinite} and {second.indefinite}"
        case Not(And((Atom(first), Atom(second)))):
            things = f"not both {first.indefinite} and {second.indefinite}"
        case Or((Atom(first), Atom(second))):
            things = f"{first.indefinite} or {second.indefinite}"
        case Not(Or((Atom(first), Atom(second)))):
            things = f"neither {first.indefinite} nor {second.indefinite}"
        case _:
            raise ValueError(f"'{formula.substitute(lambda n: n.text)}' has no wording with a clear scope")
    return f"{first.be} there {things}" if asking else f"there {first.be} {things}"


def _is_literal(formula: Formula[Noun]) -> bool:
    return isinstance(formula.operand if isinstance(formula, Not) else formula, Atom)
