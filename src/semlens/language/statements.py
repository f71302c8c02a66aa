"""Questions that ask after the truth of statements: "Is it true that there is a dog and the cat is not asleep?"."""

import re
from dataclasses import replace
from functools import lru_cache

from semlens.core import Atom, Formula, Not
from semlens.language.clauses import AUXILIARIES, BE, Clause, Part, read_statement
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
    if cuts and unframed(words) and "," not in words:  # "It is false that A and B" may deny A, or both.
        return None
    operands: list[Formula[Part]] = []
    subject: Words = ()
    for piece in pieces(words, cuts):
        if (found := _stated(piece, subject)) is None:
            return None
        clause, denied = found
        subject = clause.subject
        formula = (split_clause(clause, stated=True) or Atom(clause)).substitute(_as_asked)
        operands.append(Not(formula) if denied else formula)
    return joined(words, cuts, with_referents(operands))


def _as_asked(clause: Clause) -> Part:
    """A question says "any skis" where a statement says "skis" or "some skis"."""
    things = clause.predicate[clause.predicate[0].lower() == "some" :]
    if clause.existential and clause.auxiliary in BE and head_of(things) and article(things) == "any":
        return replace(clause, predicate=("any", *things))
    return clause


@lru_cache(maxsize=4096)
def _stated(words: Words, subject: Words) -> tuple[Clause, bool] | None:
    """One statement, and whether its opening words deny it. One that opens with a verb takes the `subject` given."""
    words, denied = unframed(words) or (words, False)
    if len(words) > 1 and words[0].lower() == "not" and words[1].lower() in listed("quantifiers"):  # "not all the ..."
        words, denied = words[1:], not denied
    verb = len(words) > 1 and (words[0].lower() in AUXILIARIES or likeliest(words[0]) == "VS")
    clause = read_statement((*subject, *words) if verb and subject != ("there",) else words)
    return None if clause is None else (clause, denied)


def _cheapest_cuts(words: Words) -> list[int] | None:
    """The joints at which whole statements meet: not the "and" of "the dog and the cat are asleep"."""
    best: dict[int, tuple[float, list[int], Words]] = {-1: (0.0, [], ())}
    for end in (*joints(words), len(words)) if words else ():
        options = []
        for start, (cost, ends, subject) in best.items():
            piece = between(words, start, end)
            if found := _stated(piece, subject):
                clause = found[0]
                sure = clause.auxiliary in piece or words[start - 1] == ","
                price = clause.cost + _SURE_CLAUSE * sure + _RUN_ON * _runs_on(piece)
                shareable = not any("WHO" in tags(word) or "WHEN" in tags(word) for word in clause.predicate)
                options.append((cost + price, [*ends, end], clause.subject if shareable else ()))
        if options:
            best[end] = min(options)
    if len(words) not in best:
        return None
    cuts = best[len(words)][1][:-1]
    return None if any(map(_runs_on, pieces(words, cuts))) else cuts


def _runs_on(words: Words) -> bool:
    """Whether a connective in these words seems to open a new statement: "..., or this appears to be"."""
    for at in joints(words):
        first, *rest = words[at + 1 :]
        verbs = sum((word in AUXILIARIES or likeliest(word) == "VS") - ("WHO" in tags(word)) for word in rest)
        if words[at] != "," and opens_subject(first) and verbs > 0 and _stated(between(words, -1, at), ()):
            return True
    return False
