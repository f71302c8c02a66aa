"""Negating and joining the user's own yes/no questions."""

from functools import lru_cache
from itertools import pairwise

from semlens.core import And, Atom, Formula, Junction, Not, Or
from semlens.language.clauses import AUXILIARIES, Clause, Part, read_question, worded
from semlens.language.joints import joints
from semlens.language.negation import negated
from semlens.language.parsing import is_yes_no, parse_parts
from semlens.language.pronouns import continues
from semlens.language.statements import unframed
from semlens.language.tidying import words_of
from semlens.language.words import Words, join_words, sentence, tags

_OPENS_A_CLAUSE = frozenset(
    ["think", "believe", "suppose", "say", "tell", "know", "likely", "possible", "true", "false"]
)


def negate(question: str) -> str | None:
    """The question with the opposite answer, negated in place. None if it is not a yes/no question, or is unclear.

    >>> [negate(q) for q in ("Is the man watching TV?", "Are both dogs wet?", "Is it red or blue?")]
    ['Is the man not watching TV?', 'Is it false that both dogs are wet?', None]
    """
    words = words_of(question)
    formula = parse_parts(words)
    if isinstance(formula, Not) and isinstance(formula.operand, Atom):
        return worded(formula.operand.key)
    clause = formula.key if isinstance(formula, Atom) else None
    if not is_yes_no(question):
        return None
    if isinstance(clause, Clause) and clause.sure:
        denial = negated(clause)
        return denial.question() if denial else f"Is it false that {clause.statement()}?"
    if clause is not None:
        return None
    if opposite := _worded(_pushed(formula, deny=True), asking=False):
        return f"Is it true that {opposite}?"
    if unframed(words) or _may_ask_twice(words):
        return None
    whole = read_question(words)
    return None if whole is None else f"Is it false that {whole.statement()}?"


def compose(formula: Formula[str], wording: str = "clear") -> str | None:
    """Word a formula over plain questions. None if it has no wording with one clear meaning.

    >>> compose(Atom("Does the cat have a collar?") & ~Atom("Is the man watching TV?"))
    'Is it true that the cat has a collar and the man is not watching TV?'
    """
    if isinstance(formula, Atom):
        return str(formula)
    clauses = formula.substitute(_plain_part)
    if words := _worded(clauses, asking=wording == "paper"):
        return sentence(words) if wording == "paper" else f"Is it true that {words}?"
    match clauses:
        case Not(Atom(Clause() as clause)):
            return f"Is it false that {clause.statement()}?"
    return None


def stated(question: str) -> tuple[str, bool] | None:
    """The statement that a question asks about, and whether a yes denies it. None if it has no sure one.

    >>> stated("Does the cat have a collar?"), stated("Is it false that a dog is wet?")
    (('the cat has a collar', False), ('a dog is wet', True))
    """
    if frame := unframed(words := words_of(question)):
        return None if _may_ask_twice(words) else (join_words(frame[0]), frame[1])
    part = _plain_part(question)
    return (part.statement(), False) if isinstance(part, Clause) else None


def _may_ask_twice(words: Words) -> bool:
    return any(words[at + 1].lower() in AUXILIARIES for at in joints(words))


@lru_cache(maxsize=4096)
def _plain_part(question: str) -> Part:
    words = words_of(question)
    match parse_parts(words):
        case Atom(Clause(sure=True) as clause) if is_yes_no(question):
            # "Can you tell me if there is a dog?" is not about what you can tell.
            if clause.subject != ("you",) or clause.predicate[0] not in _OPENS_A_CLAUSE:
                return clause
    return words


def _pushed(formula: Formula[Part], deny: bool) -> Formula[Part]:
    """The formula or its denial, with every "not" moved onto an atom by De Morgan's laws."""
    if isinstance(formula, Not):
        return _pushed(formula.operand, not deny)
    if isinstance(formula, Junction):
        kind = And if isinstance(formula, And) != deny else Or
        return kind(tuple(_pushed(operand, deny) for operand in formula.operands))
    return Not(formula) if deny else formula


def _worded(formula: Formula[Part], asking: bool, outer: bool = True) -> str | None:
    match formula:
        case Atom(Clause() as clause):
            return clause.asked() if asking else clause.statement()
        case Not(Atom(Clause() as clause)):
            denial = negated(clause)
            return None if denial is None else _worded(Atom(denial), asking)
        case Junction(operands) if _can_join(formula.atoms()):
            simple = len(operands) == 2 and not any(isinstance(operand, Junction) for operand in operands)
            words = [text for operand in operands if (text := _worded(operand, asking, outer=False))]
            if len(words) == len(operands) and (outer or simple):
                return (f" {formula.word} " if simple else f", {formula.word} ").join(words)
    return None


def _can_join(parts: tuple[Part, ...]) -> bool:
    """Not if a clause has a connective of its own, could take in the next, or would seem to be about the last."""
    clauses = [part for part in parts if isinstance(part, Clause)]
    if len(clauses) < len(parts) or any(continues(later, earlier) for earlier, later in pairwise(clauses)):
        return False
    for index, clause in enumerate(clauses, 1):
        for word in (*clause.subject, *clause.predicate):
            classes = tags(word)
            opens = word.lower() in _OPENS_A_CLAUSE or ("WHEN" in classes and "PREP" not in classes)
            if "AND" in classes or "OR" in classes or "COMMA" in classes or (opens and index < len(clauses)):
                return False
    return True
