"""From an English question to a formula over plain questions, after VQA-LOL's parser.

A question that cannot be taken apart with confidence is one atom.
"""

import re
from functools import lru_cache

from semlens.core import And, Atom, Formula, Not
from semlens.language.clauses import AUXILIARIES, BE, MODALS, Clause, Part, read_question, worded
from semlens.language.coordination import ANY_WORDS, asks_what_is_there, split_clause
from semlens.language.joints import between, joined, joints, opens_subject, pieces
from semlens.language.pronouns import continues, with_referents
from semlens.language.statements import parse_statements, unframed
from semlens.language.tidying import spelled_out, tidied, words_of
from semlens.language.words import Words, join_words, likeliest, listed, tags

_SENTENCE_BREAK = re.compile(rf"[.:] (?=(?:{'|'.join(map(str.title, sorted(AUXILIARIES)))}|Wh\w+|How|If|Any)\b)")
_ASKS_WHICH = frozenset(["what", "which", "who", "whose", "how", "why"])
# "Can you tell what this is?", "Are there one or two dogs?"
_OPEN_AFTER_ALL = re.compile(
    r"^\w+ you (?:(?:tell|say|know|see) (?:me )?(?:wh(?!ether)|how)|name|describe|identify|count)"
    r"|\b(?:more|fewer|less|one|\d) (?:\w+ )?or (?!more\b|fewer\b|less\b|(?:is|are|there) )",
    re.I,
)


@lru_cache(maxsize=16384)
def parse(question: str) -> Formula[str]:
    """The plain questions that a question is made of, under not, and, or. A plain one comes back as it is.

    >>> parse("Is the dog brown and not asleep?").to_json()
    ['and', 'Is the dog brown?', ['not', 'Is the dog asleep?']]
    >>> parse("Is the photo black and white?").to_json()
    'Is the photo black and white?'
    """
    formula = parse_parts(words_of(question))
    return Atom(question) if isinstance(formula, Atom) else formula.substitute(worded)


@lru_cache(maxsize=16384)
def is_yes_no(question: str) -> bool:
    """Whether yes or no answers the question. "Is the shirt red or blue?" offers a choice instead."""
    words = words_of(_SENTENCE_BREAK.split(tidied(question.replace("\n", ". ")))[-1][-1000:])
    if not words or words[0].lower() in _ASKS_WHICH:
        return False
    starts = [0] + [index + 1 for index, word in enumerate(words[:-1]) if word.lower() in (",", "but")]
    start = next((at for at in starts if spelled_out(words[at].lower()).split()[0] in AUXILIARIES), None)
    if start is None:
        return words[0].lower() in ANY_WORDS
    asked = words[start:]
    if unframed(asked) or len(parse_parts(asked).atoms()) > 1:
        return True
    if _OPEN_AFTER_ALL.search(join_words(asked)):
        return False
    lower = [word.lower() for word in asked]
    if "or" not in lower or lower[-2:] in (["or", "more"], ["or", "less"], ["or", "fewer"]):
        return True
    if not listed("no_choice").isdisjoint(lower[: lower.index("or") - 1]):
        return True
    clause = read_question(asked)
    return clause is not None and (asks_what_is_there(clause) or clause.auxiliary in MODALS)


@lru_cache(maxsize=256)
def parse_parts(words: Words) -> Formula[Part]:
    """`parse`, with the clauses that it found."""
    cuts = [at for at in joints(words) if _opens_question(words, at)]
    if not cuts or words[0].lower() not in AUXILIARIES:
        return _one_question(words)
    questions = pieces(words, cuts)
    operands = list(map(_one_question, questions))
    if any(len(question) < 3 for question in questions) or _offers_a_choice(words[cuts[0]], operands):
        return Atom(words)
    return joined(words, cuts, with_referents(operands)) or Atom(words)


def _opens_question(words: Words, joint: int) -> bool:
    auxiliary, first = words[joint + 1].lower(), joint + 2 + (words[joint + 2 : joint + 3] == ("not",))
    if auxiliary not in AUXILIARIES or len(words) < first + 2:
        return False
    # After "that" or "who", an auxiliary may go on with the same subject: "a man who is tall and is a waiter".
    embedded = any("WHO" in tags(word) for word in words[2:joint])
    opens = opens_subject(words[first])
    if opens and not embedded and auxiliary in BE | MODALS | {"does", "did"}:
        return True
    end = next((at for at in joints(words) if at > first and words[at + 1].lower() in AUXILIARIES), len(words))
    clause = read_question((auxiliary, *between(words, first - 1, end)))
    return clause is not None and (opens or likeliest(words[first]) not in ("VG", "VN", "V"))


def _offers_a_choice(joint: str, operands: list[Formula[Part]]) -> bool:
    """As does "Is the shirt red or is it blue?", or "Is the man sitting or is he standing?"."""
    match operands:
        case [Atom(Clause() as first), Atom(Clause() as second)] if joint.lower() == "or":
            return continues(second, first)
    return False


def _one_question(words: Words) -> Formula[Part]:
    if len(words) > 3 and words[0].lower() in AUXILIARIES and words[1].lower() == "not":  # "Are not these balloons"
        return Not(_one_question((words[0], *words[2:])))
    if frame := unframed(words):
        formula = parse_statements(frame[0])
        return Atom(words) if formula is None else Not(formula) if frame[1] else formula
    if (clause := read_question(words)) is None:
        return _gapped(words) or Atom(words)
    split = split_clause(clause, stated=False)
    return (_gapped(words) or Atom(clause)) if split is None else split.substitute(lambda part: part)


def _gapped(words: Words) -> Formula[Part] | None:
    """Two clauses that share an auxiliary: "Is the valve open and the pump running?"."""
    cuts = joints(words)
    if len(cuts) != 1 or words[cuts[0]].lower() != "and" or words[cuts[0] + 1].lower() != "the":
        return None
    left, right = pieces(words, cuts)
    clauses = [clause for piece in (left, (words[0], *right)) if (clause := read_question(piece)) and clause.sure]
    bare = [
        c
        for c in clauses
        if c.auxiliary in BE and len(c.predicate) == 1 and likeliest(c.predicate[0]) not in ("N", "NS")
    ]
    return And(tuple(map(Atom, bare))) if len(bare) == 2 else None
