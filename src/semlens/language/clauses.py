"""A simple yes/no question as auxiliary, subject and predicate, and the same clause as a statement.

Taggers misread questions, because the subject runs straight into the predicate. So every split is tried, and
costed as if the words were in declarative order. A split that does not clearly win is not used.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from math import inf

from semlens.language.automaton import Tags
from semlens.language.noun_phrases import head_of
from semlens.language.nouns import noun
from semlens.language.words import (
    Words,
    join_words,
    likeliest,
    pattern,
    sentence,
    tagged,
    tags,
    third_person,
    verb_base,
)

BE = frozenset(["is", "are", "was", "were", "am"])
MODALS = frozenset(["can", "could", "will", "would", "shall", "should", "may", "might", "must"])
AUXILIARIES = BE | MODALS | {"do", "does", "did", "has", "have", "had"}
PLURALS = {"is": "are", "was": "were", "does": "do", "has": "have"}
_SINGULAR, _PLURAL = frozenset(PLURALS), frozenset(PLURALS.values())
# How far the best split must lead the next to be used at all, and to be sure. A quarter of those between are wrong.
_MARGIN, _SURE_MARGIN = 0.5, 1.8
# A reading that costs this much over one a word has passed over something that the grammar does not know.
_STRAINED = 8.0
# How much better a reading must be to show that the verb does not agree with its subject.
_DISAGREEMENT = 3.5
# A statement with an auxiliary starts at this cost, and none has less.
LEAST_COST = -1.0
_ASSERTED = {
    "any": "some",
    "anyone": "someone",
    "anybody": "somebody",
    "anything": "something",
    "anywhere": "somewhere",
}
_PRONOUNS = frozenset(["it", "he", "she", "they", "we", "you", "i"])
_KEEPS_ANY = frozenset(["not", "no", "never", "without", "than", "if", "whether", "before"])


@dataclass(frozen=True, slots=True)
class Clause:
    """`cost` says how unusual the reading is, in the units of the grammar. Only a `sure` one may be reworded."""

    auxiliary: str
    subject: Words
    predicate: Words
    cost: float = 0.0
    sure: bool = True

    @property
    def existential(self) -> bool:
        return len(self.subject) == 1 and self.subject[0].lower() == "there"

    def asked(self) -> str:
        """In the order of a question, with no capital or question mark."""
        return join_words((self.auxiliary, *self.subject, *self.predicate))

    def question(self) -> str:
        return sentence(self.asked())

    def statement(self) -> str:
        """As in "the cat has some toys", for "Does the cat have any toys?"."""
        verb: Words = (self.auxiliary,)
        predicate = self.predicate
        if (
            self.auxiliary in ("do", "does")
            and (at := verb_position(predicate)) is not None
            and "not" not in predicate[:at]
        ):
            finite = third_person(predicate[at]) if self.auxiliary == "does" else predicate[at]
            verb, predicate = (), (*predicate[:at], finite, *predicate[at + 1 :])
        words = [*self.subject, *verb, *predicate]
        for index, word in enumerate(map(str.lower, words)):
            if word in _KEEPS_ANY:
                break
            words[index] = _ASSERTED.get(word, words[index])
        return join_words(words)


# A clause, or the words of a question whose subject could not be found.
Part = Clause | Words


def worded(part: Part) -> str:
    return part.question() if isinstance(part, Clause) else sentence(join_words((part[0].lower(), *part[1:])))


def verb_position(predicate: Words) -> int | None:
    """Where the verb is in a predicate that follows "do" or a modal."""
    for index, word in enumerate(predicate):
        classes = tags(word)
        before = min(classes.get(tag, inf) for tag in ("ADV", "DEGREE", "ALL", "NOT"))
        if before >= classes.get("V", inf) or index + 1 == len(predicate):
            return index if "V" in classes else None
    return None


def read_question(words: Words) -> Clause | None:
    """The clause in words that start with an auxiliary; None if its subject is in doubt."""
    auxiliary = words[0].lower() if words else ""
    if auxiliary not in AUXILIARIES or len(words) < 3:
        return None
    rest = words[1:]
    classes = tagged(rest)
    if rest[0].lower() == "there":
        cost = pattern("after_there" if auxiliary in BE else _predicate(auxiliary)).cost(classes, 1)
        return Clause(_agreeing_with_there(auxiliary, rest[1:]), ("there",), rest[1:], cost) if cost < inf else None
    predicate, costs = pattern(_predicate(auxiliary)), dict[int, float]()
    readings: dict[tuple[int, bool], float] = {}
    for end, cost, agrees in _subjects(rest, classes, auxiliary):
        if end not in costs:
            costs[end] = predicate.cost(classes, end) + (auxiliary in BE) * _cost_of_parting(rest, classes, end)
        readings[end, agrees] = min(readings.get((end, agrees), inf), cost + costs[end] + _DISAGREEMENT * (not agrees))
    (end, agrees), cost = min(readings.items(), key=lambda item: item[1], default=((0, False), inf))
    runner_up = min((other for (at, _), other in readings.items() if at != end), default=inf)
    if not agrees or cost == inf or runner_up < cost + _MARGIN:
        return None
    strained = cost > _STRAINED + len(rest) and rest[0].lower() not in _PRONOUNS
    return Clause(auxiliary, rest[:end], rest[end:], cost, sure=runner_up >= cost + _SURE_MARGIN and not strained)


def read_statement(words: Words) -> Clause | None:
    """The clause in a statement, with "do" supplied where a question needs it."""
    if len(words) < 2:
        return None
    classes = tagged(words)
    if words[0].lower() == "there":
        return read_question((words[1], words[0], *words[2:])) or (
            _with_do(words, 1, 1, "VS" if "VS" in classes[1] else "V", 3.0) if words[2:3] == ("to",) else None
        )
    candidates = []
    for name, finite in (("subject_singular", "VS"), ("subject_plural", "V")):
        for end, cost in pattern(name).ends(classes).items():
            if end == len(words):
                continue
            if (auxiliary := words[end].lower()) in AUXILIARIES:
                wrong = auxiliary in (_PLURAL if finite == "VS" else _SINGULAR)
                total = cost + pattern(_predicate(auxiliary)).cost(classes, end + 1) + _DISAGREEMENT * wrong
                candidates.append(Clause(auxiliary, words[:end], words[end + 1 :], total + LEAST_COST))
            for at in (
                (end, end + 1) if "ADV" in classes[end] or classes[end].keys() & {"ALL", "NOT", "DEGREE"} else (end,)
            ):
                for tag, extra in ((finite, 0.0), ("VN", 2.5)):
                    if at < len(words) and tag in classes[at] and (tag != "VN" or _has_object(classes, at)):
                        price = classes[at][tag] + extra + (at - end) * (1 + classes[end].get("ADV", 0))
                        total = cost + price + pattern("after_verb").cost(classes, at + 1)
                        candidates.append(_with_do(words, end, at, tag, total))
    best = min(candidates, key=lambda clause: clause.cost, default=None)
    return best if best is not None and best.cost < inf else None


def _has_object(classes: list[Tags], verb: int) -> bool:
    """Only an object shows a past tense: "a plate covered in food" is no statement."""
    return verb + 1 < len(classes) and not classes[verb + 1].keys().isdisjoint(("THE", "A", "THEM", "IT"))


def _with_do(words: Words, end: int, at: int, tag: str, cost: float) -> Clause:
    verb = words[at] if tag == "V" else verb_base(words[at])
    auxiliary = {"V": "do", "VS": "does", "VN": "did"}[tag]
    return Clause(auxiliary, words[:end], (*words[end:at], verb, *words[at + 1 :]), cost)


def _cost_of_parting(words: Words, classes: list[Tags], end: int) -> float:
    """Of the split "this lung | cancer", where "this | lung cancer" is far likelier."""
    if words[0].lower() not in ("this", "that") or end < 2 or likeliest(words[end]) != "N":
        return 0.0
    return 7.0 if "K" in classes[end - 1] else 4.0 * (likeliest(words[end - 1]) == "N")


def _agreeing_with_there(auxiliary: str, things: Words) -> str:
    """People often type "Is there any clouds?", and "Is there no clouds?" would show the slip."""
    first = things[0].lower()
    name = head_of(things[first in ("any", "some", "no") :])
    plural = bool(name) and likeliest(name[-1]) == "NS" and (name[-1].endswith("s") or name[-1] == "people")
    plural = plural and noun(" ".join(name)).number == "plural" and "and" not in things
    return PLURALS.get(auxiliary, auxiliary) if plural and auxiliary in BE else auxiliary


def _predicate(auxiliary: str) -> str:
    return "after_be" if auxiliary in BE else "after_have" if re.fullmatch("ha(?:s|ve|d)", auxiliary) else "after_do"


def _subjects(words: Words, classes: list[Tags], auxiliary: str) -> Iterator[tuple[int, float, bool]]:
    """Each end of a possible subject, its cost, and whether the auxiliary agrees with it."""
    if words[0].lower() in _PRONOUNS and words[1].lower() not in ("and", "or"):
        plural = "THEY" in classes[0]
        yield 1, 0.0, words[0].lower() == "i" or auxiliary not in (_SINGULAR if plural else _PLURAL)
        return
    for name, wrong in (("subject_singular", _PLURAL), ("subject_plural", _SINGULAR)):
        for end, cost in pattern(name).ends(classes).items():
            if end < len(words):
                yield end, cost, auxiliary not in wrong
