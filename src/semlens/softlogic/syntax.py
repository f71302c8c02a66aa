"""PSL's rule syntax. docs/psl.md describes it."""

import operator
import re
from collections.abc import Callable
from itertools import count
from typing import Any

import numpy as np

from semlens import core
from semlens.softlogic.rules import Atom, Coefficient, Rule, Term, Variable, evaluated
from semlens.softlogic.tokens import Token, Tokens

MAX_WEIGHT = 1e12
# A smaller weight counts as 0, since the solver divides by it.
_LEAST_WEIGHT = 1e-100
_MAX_TOKENS, _MAX_DEPTH = 2000, 50
_COMPARISONS = {"==": "==", "!=": "!=", "-": "!=", "%": "%"}
_RELATIONS = ("<=", ">=", "=")
_FUNCTIONS = {"@min": np.minimum, "@max": np.maximum}
_ESCAPES = {"t": "\t", "n": "\n", "r": "\r"}

type _Literals = list[tuple[Atom, bool]]
# A linear expression. Its constant stands with no atom.
type _Sum = list[tuple[Coefficient, Atom | None]]


def parse_rules(text: str, source: str = "rules") -> list[Rule]:
    """Raises `InputError` with the line and column of a fault."""
    parser, rules = _Parser(text, source), []
    while parser.peek().kind != "end":
        rules.append(parser.rule())
    if not rules:
        raise core.InputError(f"{source} holds no rule. Write one such as: 2: Near(X, Y) & Cup(X) -> Table(Y) ^2")
    return rules


def parse_atom(text: str) -> tuple[str, list[str]]:
    """The predicate and constants of a ground atom, in which quotes are optional.

    >>> parse_atom("Knows('Smith, Ann', Bo)")
    ('Knows', ['Smith, Ann', 'Bo'])
    """
    if not (match := re.fullmatch(r"\s*([\w$]+)\s*\((.*)\)\s*", text, re.S)):
        raise core.InputError(f"{text!r} is not an atom. Write one as Knows(Ann, Bo).")
    found = re.findall(r"""\s*(?:('(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")\s*|([^,]+))(?:,|$)""", match[2])
    return match[1], [_unquoted(quoted) if quoted else bare.strip() for quoted, bare in found]


def _unquoted(constant: str) -> str:
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), constant[1:-1])


def _combined(operation: Callable[[Any, Any], Any], first: Coefficient, second: Coefficient) -> Coefficient:
    if callable(first) or callable(second):
        return lambda sizes: operation(evaluated(first, sizes), evaluated(second, sizes))
    return float(operation(first, second))


def _scaled(terms: _Sum, operation: Callable[[Any, Any], Any], by: Coefficient) -> _Sum:
    return [(_combined(operation, coefficient, by), atom) for coefficient, atom in terms]


def _constant(terms: _Sum) -> Coefficient:
    total: Coefficient = 0.0
    for coefficient, atom in terms:
        total = total if atom else _combined(operator.add, total, coefficient)
    return total


def _joined(kind: type[core.Junction[Atom]], parts: list[core.Formula[Atom]]) -> core.Formula[Atom]:
    return kind(tuple(parts)) if parts[1:] else parts[0]


class _Parser(Tokens):
    def __init__(self, text: str, source: str) -> None:
        super().__init__(text, source)
        self._arities: dict[str, int] = {}

    def rule(self) -> Rule:
        weight = self._weight()
        self._first, self._began, self._depth = self.peek(), self.at, 0
        self._sums: set[str] = set()
        self._counted: list[Token] = []
        conditions: _Literals = []
        if self._is_arithmetic():
            left, relation, right = self._sum(), self.expect("<=, >= or =", *_RELATIONS).kind, self._sum()
            lesser, greater = (right, left) if relation == ">=" else (left, right)
            terms = lesser + _scaled(greater, operator.mul, -1.0)
            kind: Any = "equation" if relation == "=" else "inequality"
        else:
            # The literals that all hold where the clause fails.
            failing, kind = self._clause(), "clause"
            conditions = [(atom, holds) for atom, holds in failing if atom.compares]
            terms = [(1.0 if holds else -1.0, atom) for atom, holds in failing if not atom.compares]
            terms.append((1.0 - sum(holds for atom, holds in failing if not atom.compares), None))
        squared = self._ending(weight)
        filters: dict[str, core.Formula[Atom]] = {}
        while kind != "clause" and self.accept("{"):
            name = self.expect("a summed variable", "name")
            self._counted.append(name)
            self.expect("a colon", ":")
            formula = self._filter()
            filters[name.text] = filters[name.text] & formula if name.text in filters else formula
            self.expect("a closing brace", "}")
        last = self.peek(-1)
        text = self.text[self._first.start : last.start + len(last.text)]
        addends = tuple((coefficient, atom) for coefficient, atom in terms if atom)
        place = f"{self.source}, line {self._first.line}"
        rule = Rule(text, place, kind, weight, squared, addends, _constant(terms), tuple(conditions), filters)
        self._check(rule)
        return rule

    def _weight(self) -> float | None:
        signed = self.peek().kind == "-"
        if (number := self.peek(signed)).kind != "number" or self.peek(signed + 1).kind != ":":
            return None
        if signed:
            raise self.error("a weight cannot be negative. Write the opposite rule, with a positive one", self.peek())
        if float(number.text) > MAX_WEIGHT:
            raise self.error(f"a weight is at most {MAX_WEIGHT:g}. Make this a hard rule", number)
        self.at += 2
        return float(number.text) if float(number.text) >= _LEAST_WEIGHT else 0.0

    def _ending(self, weight: float | None) -> bool:
        token = self.peek()
        if weight is None:
            if token.kind.startswith("^"):
                raise self.error("only a rule with a weight can be squared. Start it with one, as in '2: ...'", token)
            self.expect("a full stop (or a weight before the rule, as in '2: ...')", ".")
        elif token.kind == ".":
            raise self.error("a full stop marks a hard rule, which has no weight. Remove one of the two", token)
        elif token.kind.startswith("^"):
            return self.expect("^1 or ^2", "^1", "^2").kind == "^2"
        elif token.kind not in ("end", "{") and token.line == self.peek(-1).line and self.peek(1).kind != ":":
            raise self.unexpected("an operator, or the end of the rule")
        return False

    def _is_arithmetic(self) -> bool:
        for ahead in count():
            if (kind := self.peek(ahead).kind) in _RELATIONS:
                return True
            # One rule ends where the next begins: on a new line, with no operator after the last bracket.
            begins = ahead and kind in ("name", "number", "(", *_FUNCTIONS) and self.peek(ahead - 1).kind == ")"
            if kind in ("end", ":", ".", "->", "<-", "&", "!", "^1", "^2") or (begins and self._on_new_line(ahead)):
                break
        return False

    def _on_new_line(self, ahead: int = 0) -> bool:
        return self.peek(ahead).line > self.peek(ahead - 1).line

    def _clause(self) -> _Literals:
        left, left_joint = self._literals()
        arrow = self.accept("->", "<-")
        sides = [(left, left_joint), self._literals() if arrow else ([], None)]
        (body, in_body), (head, in_head) = sides if arrow and arrow.kind == "->" else reversed(sides)
        if in_body and in_body.kind != "&":
            raise self.error("a body joins its atoms with &. Write one rule for each alternative", in_body)
        if in_head and in_head.kind == "&":
            raise self.error("a head joins its atoms with |. Write one rule for each, or add the arrow", in_head)
        return body + [(atom, not holds) for atom, holds in head]

    def _literals(self) -> tuple[_Literals, Token | None]:
        """Literals that one operator joins, and that operator."""
        literals: _Literals = []
        joints: list[Token] = []
        while True:
            negated, start = self._negations(), self.peek()
            if self.accept("("):
                inner, joint = self._bracketed(self._literals)
                if negated and joint:
                    raise self.error("only a single atom can be negated", start)
                joints += [joint] if joint else []
            else:
                inner = [(self._atom(), True)]
            literals += [(atom, holds != negated) for atom, holds in inner]
            if not (joint := self.accept("&", "|", "||")):
                break
            joints.append(joint)
        if odd := next((joint for joint in joints if joint.kind[0] != joints[0].kind[0]), None):
            raise self.error("& and | cannot be mixed on one side of the arrow", odd)
        return literals, next(iter(joints), None)

    def _negations(self) -> bool:
        negated = False
        while self.accept("!"):
            negated = not negated
        return negated

    def _bracketed[T](self, read: Callable[[], T], closing: str = ")") -> T:
        self._depth += 1
        if self._depth > _MAX_DEPTH:
            raise self.error(f"brackets are nested more than {_MAX_DEPTH} deep", self.peek())
        inner = read()
        self._depth -= 1
        self.expect(f"{closing!r}", closing)
        return inner

    def _check_length(self) -> None:
        if self.at - self._began > _MAX_TOKENS:
            raise self.error(f"a rule has at most {_MAX_TOKENS:,} tokens", self.peek())

    def _atom(self, may_sum: bool = False) -> Atom:
        self._check_length()
        if self.peek().kind != "name" or self.peek(1).kind != "(":
            if self.peek().kind not in ("name", "constant"):
                raise self.unexpected("an atom such as Knows(A, B)")
            first = self._term()
            comparison = self.expect("'(' or a comparison", *_COMPARISONS)
            return Atom(_COMPARISONS[comparison.kind], (first, self._term()))
        name = self.peek()
        self.at += 2
        terms = [self._term(may_sum)]
        while self.expect("',' or ')'", ",", ")").kind == ",":
            terms.append(self._term(may_sum))
        atom = Atom(name.text, tuple(terms))
        if (arity := self._arities.setdefault(atom.key, len(terms))) != len(terms):
            raise self.error(f"{name.text} has {len(terms)} arguments here, and {arity} before", name)
        return atom

    def _term(self, may_sum: bool = False) -> Term:
        if constant := self.accept("constant"):
            return _unquoted(constant.text)
        if (plus := self.accept("+")) and not may_sum:
            raise self.error("only an arithmetic rule, with <=, >= or =, can sum", plus)
        name = self.expect("a variable, or a constant in quotes", "name")
        if plus:
            if name.text in self._sums:
                raise self.error(f"{name.text} is summed twice. Give each sum a variable of its own", name)
            self._sums.add(name.text)
        start = name.start - self._first.start
        return Variable(name.text, start, start + len(name.text), bool(plus))

    def _sum(self) -> _Sum:
        terms = self._product()
        while self.peek(2).kind != ":" and (sign := self.accept("+", "-")):
            terms += _scaled(self._product(), operator.mul, -1.0 if sign.kind == "-" else 1.0)
        return terms

    def _product(self) -> _Sum:
        terms = self._factor()
        while True:
            token, has_atoms = self.peek(), any(atom for _, atom in terms)
            beside = not has_atoms and token.kind in ("name", "(") and not self._on_new_line()
            if not (self.accept("*", "/") or beside):
                return terms
            other = self._factor()
            if not any(atom for _, atom in other):
                if token.kind == "/" and _constant(other) == 0:
                    raise self.error("this divides by 0", token)
                terms = _scaled(terms, operator.truediv if token.kind == "/" else operator.mul, _constant(other))
            elif has_atoms or token.kind == "/":
                raise self.error("a rule is linear, so an atom can only be multiplied or divided by a number", token)
            else:
                terms = _scaled(other, operator.mul, _constant(terms))

    def _factor(self) -> _Sum:
        self._check_length()
        sign = -1.0 if self.accept("-") else 1.0
        if number := self.accept("number"):
            return [(sign * float(number.text), None)]
        if self.accept("("):
            return _scaled(self._bracketed(self._sum), operator.mul, sign)
        if self.accept("|"):
            self._counted.append(name := self.expect("a summed variable", "name"))
            self.expect("'|'", "|")
            return [(lambda sizes: sign * sizes[name.text], None)]
        if function := self.accept(*_FUNCTIONS):
            closing = "]" if self.expect("'['", "[", "(").kind == "[" else ")"
            first, second = self._bracketed(self._sum, ","), self._bracketed(self._sum, closing)
            if any(atom for _, atom in first + second):
                raise self.error(f"{function.text} takes numbers, and no atoms", function)
            value = _combined(_FUNCTIONS[function.kind], _constant(first), _constant(second))
            return _scaled([(value, None)], operator.mul, sign)
        if self.peek().kind != "name" or self.peek(1).kind != "(":
            raise self.unexpected("a number, or an atom such as Knows(A, +B)")
        return [(sign, self._atom(may_sum=True))]

    def _filter(self) -> core.Formula[Atom]:
        alternatives: list[list[core.Formula[Atom]]] = [[]]
        while True:
            negated = self._negations()
            part = self._bracketed(self._filter) if self.accept("(") else core.Atom(self._atom())
            alternatives[-1].append(~part if negated else part)
            if not (joint := self.accept("&", "|", "||")):
                return _joined(core.Or, [_joined(core.And, parts) for parts in alternatives])
            alternatives += [[]] * (joint.kind != "&")

    def _check(self, rule: Rule) -> None:
        if not rule.addends:
            raise self.error("this rule has no atom", self._first)
        for name in self._counted:
            if name.text not in self._sums:
                raise self.error(f"{name.text} is not summed. Write +{name.text} in an atom", name)
        terms = [term for _, atom in rule.addends for term in atom.terms if isinstance(term, Variable)]
        plain = {term.name for term in terms if not term.summed}
        if both := sorted(plain & self._sums):
            raise self.error(f"{both[0]} is summed in one place and not in another. Rename one", self._first)
        beside = {name: set(atom.summed) for _, atom in rule.addends for name in atom.summed}
        needs = [(atom, set[str]()) for atom, _ in rule.conditions]
        needs += [(atom, beside[name]) for name, formula in rule.filters.items() for atom in formula.atoms()]
        for atom, allowed in needs:
            if unbound := sorted(atom.variables - plain - allowed):
                raise self.error(f"the variable {unbound[0]} stands in no atom that could give its values", self._first)
