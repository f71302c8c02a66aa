"""From parses to a program. Each rule of the grammar has a method, which gives the node of its result."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from semlens.reasoning.whatif.compiling.actions import Actions
from semlens.reasoning.whatif.compiling.parts import Part, part_of
from semlens.reasoning.whatif.compiling.questions import Questions
from semlens.reasoning.whatif.parsing import Rule
from semlens.reasoning.whatif.program import NoMatch, Program
from semlens.reasoning.whatif.vocabulary import Symbol

_VERBS = ("add", "change", "move", "put", "remove", "replace", "swap", "take", "RESIZE")
_STATEMENTS = ("actions", "introducing")


class Sentence(NamedTuple):
    rule: Rule
    symbols: tuple[Symbol, ...]


class Compiler(Actions, Questions):
    """The rules of whole sentences."""

    def program(self, sentences: Sequence[Sentence]) -> Program:
        for index, (rule, symbols) in enumerate(sentences, 1):
            if index < len(sentences) and rule[0] not in _STATEMENTS:
                raise NoMatch("Ask one question, and put it last.")
            self.names, self.words = [own.name for own in symbols], [own.said for own in symbols]
            self.check_mood(rule[0] in _STATEMENTS)
            result = self.of(part_of(rule, symbols))
        if sentences[-1].rule[0] == "introducing":
            raise NoMatch('The text has no action and no question. Say "Add a ...", or ask something.')
        return (*self.nodes, *[self.nodes[result]] * (result != len(self.nodes) - 1))

    def check_mood(self, statement: bool) -> None:
        orders = any(pair[0] == "," and pair[1] in _VERBS for pair in pairwise(self.names))
        if self.words[0] == "if" and orders and "someone" not in self.names:
            raise NoMatch("An action cannot depend on a condition. Ask that first, or name the things to act on.")
        verb = next((word for name, word in zip(self.names, self.words, strict=True) if name in ("be", "aux")), "")
        if self.scene and not statement and "if" not in self.names and verb in ("was", "were", "did"):
            raise NoMatch("A question is about the scene after the actions. Ask it in the present, or without them.")

    def _supposing(self, part: Part) -> int:
        actions, question = sorted(part.parts, key=lambda own: own.name != "actions")
        self.of(actions)
        return self.of(question)

    def _introducing(self, part: Part) -> int:
        self.focus = self.node("unique", self.of(part.parts[0]), said=part.said)
        return self.focus
