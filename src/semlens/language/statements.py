"""Questions that ask after the truth of statements: "Is it true that there is a dog and the cat is not asleep?"."""

import re
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from semlens.core import Atom, Formula, Not
from semlens.language.clauses import AUXILIARIES, BE, LEAST_COST, Clause, Part, read_statement
from semlens.language.coordination import split_clause
from semlens.language.joints import between, joined, joints, opens_subject, pieces
from semlens.language.noun_phrases import article, head_of
from semlens.language.pronouns import with_referents
from semlens.language.tidying import spelled_out
from semlens.language.words import Words, join_words, likeliest, listed, split_words, tags

_FRAME = re.compile(
    r"(?:is it|it is) (not )?(?:true|correct|the case|(false|untrue|incorrect)) "
    r"(?:that |(?=(?:there|the|this|these|s?he|they|it) ))",
    re.I,
)
# A piece with an auxiliary is seldom anything but a clause, while "traffic lights" may well be a noun phrase.
_SURE_CLAUSE = -6.0
_RUN_ON = 20.0


@dataclass(frozen=True)
class _Statement:
    """`denied` is whether its opening words deny the `clause`."""

    clause: Clause
    denied: bool

    @cached_property
    def formula(self) -> Formula[Part]:
        formula = (split_clause(self.clause, stated=True) or Atom(self.clause)).substitute(_as_asked)
        return Not(formula) if self.denied else formula

    @cached_property
    def lent_subject(self) -> Words:
        """The subject that a following verb may take: none, if that verb could go on with an inner clause."""
        inner = any("WHO" in tags(word) or "WHEN" in tags(word) for word in self.clause.predicate)
        return () if inner else self.clause.subject


def unframed(words: Words) -> tuple[Words, bool] | None:
    """What follows "Is it true that" or the like, and whether that opening denies it."""
    if (frame := _FRAME.match(join_words(words))) is None:
        return None
    return split_words(spelled_out(frame.string[frame.end() :])), bool(frame[1]) != bool(frame[2])


def parse_statements(words: Words) -> Formula[Part] | None:
    """The formula of statements joined by connectives; None if any is unclear."""
    if len(words) > 1 and words[0].lower() == "either" and "or" in words and read_statement(words) is None:
        words = words[1:]
    if (cuts := _cheapest_cuts(words)) is None:
        return None
    if cuts and "," not in words and unframed(words):  # "It is false that A and B" may deny A, or both.
        return None
    operands: list[Formula[Part]] = []
    subject: Words = ()
    for piece in pieces(words, cuts):
        if (statement := _stated(piece, subject)) is None:
            return None
        subject = statement.clause.subject
        operands.append(statement.formula)
    return joined(words, cuts, with_referents(operands))


def _as_asked(clause: Clause) -> Part:
    """A question says "any skis" where a statement says "skis" or "some skis"."""
    things = clause.predicate[clause.predicate[0].lower() == "some" :]
    if clause.existential and clause.auxiliary in BE and head_of(things) and article(things) == "any":
        return replace(clause, predicate=("any", *things))
    return clause


@lru_cache(maxsize=8192)
def _stated(words: Words, subject: Words) -> _Statement | None:
    """One statement. One that opens with a verb takes the `subject` given."""
    words, denied = unframed(words) or (words, False)
    if len(words) > 1 and words[0].lower() == "not" and words[1].lower() in listed("quantifiers"):  # "not all the ..."
        words, denied = words[1:], not denied
    verb = len(words) > 1 and (words[0].lower() in AUXILIARIES or likeliest(words[0]) == "VS")
    clause = read_statement((*subject, *words) if verb and subject != ("there",) else words)
    return None if clause is None else _Statement(clause, denied)


def _cheapest_cuts(words: Words) -> list[int] | None:
    """The joints at which whole statements meet: not the "and" of "the dog and the cat are asleep"."""
    best: dict[int, tuple[float, list[int], Words]] = {-1: (0.0, [], ())}
    for end in (*joints(words), len(words)) if words else ():
        # Short pieces go first, so that a long one which cannot win need not be read.
        for start, (cost, ends, subject) in reversed(list(best.items())):
            piece = between(words, start, end)
            run_on = _RUN_ON * _runs_on(piece)
            if end in best and cost + run_on + _SURE_CLAUSE + LEAST_COST > best[end][0]:
                continue
            if statement := _stated(piece, subject):
                sure = statement.clause.auxiliary in piece or words[start - 1] == ","
                price = statement.clause.cost + _SURE_CLAUSE * sure + run_on
                option = (cost + price, [*ends, end], statement.lent_subject)
                best[end] = min(option, best.get(end, option))
    if len(words) not in best:
        return None
    cuts = best[len(words)][1][:-1]
    return None if any(map(_runs_on, pieces(words, cuts))) else cuts


@lru_cache(maxsize=4096)
def _runs_on(words: Words) -> bool:
    """Whether a connective in these words seems to open a new statement: "..., or this appears to be"."""
    for at in joints(words):
        first, *rest = words[at + 1 :]
        verbs = sum((word in AUXILIARIES or likeliest(word) == "VS") - ("WHO" in tags(word)) for word in rest)
        if words[at] != "," and opens_subject(first) and verbs > 0 and _stated(between(words, -1, at), ()):
            return True
    return False
