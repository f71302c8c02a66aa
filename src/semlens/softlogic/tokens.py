"""The tokens of PSL's rule syntax, and errors that point at one."""

import re
from typing import NamedTuple

from semlens.core import InputError

_TOKEN = re.compile(
    r"""(?P<gap>\s+|//.*|\#.*|/\*(?s:.*?)\*/)
    |(?P<number>(?:[0-9]+(?:\.[0-9]+)?|(?<![\w)])\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
    |(?P<name>(?:[^\W\d]|\$)[\w$]*)
    |(?P<constant>'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*")
    |(?P<mark>->|>>|<-|<<|<=|>=|==|[!~]=|&&|\|\||\^\s*[0-9]+(?![\w.])|@\w+|/(?!\*)|[-+*=!~&|%^(){}\[\],:.])""",
    re.X,
)
_SAME = {">>": "->", "<<": "<-", "~=": "!=", "~": "!", "&&": "&", "^": "%"}
_UNCLOSED = {"'": "this quote is never closed", '"': "this quote is never closed", "/": "this comment is never closed"}


class Token(NamedTuple):
    """`kind` is "number", "name", "constant", "end", or the mark itself in its usual spelling."""

    kind: str
    text: str
    start: int
    line: int


class Tokens:
    def __init__(self, text: str, source: str) -> None:
        text = re.sub(r"\r\n?", "\n", text)
        self.text, self.source, self.at = text, source, 0
        self._all: list[Token] = []
        position, line, end = 0, 1, Token("end", "", 0, 1)
        while position < len(text):
            if not (match := _TOKEN.match(text, position)):
                odd = Token("", text[position], position, line)
                hint = ". Write <= or >=" * (odd.text in "<>") + ". Use straight quotes" * (odd.text in "\u2018\u201c")
                raise self.error(_UNCLOSED.get(odd.text, f"{odd.text!r} has no meaning in a rule{hint}"), odd)
            if match.lastgroup != "gap":
                mark = "".join(match[0].split()).lower()
                kind = _SAME.get(mark, mark) if match.lastgroup == "mark" else str(match.lastgroup)
                self._all.append(Token(kind, match[0], position, line))
                end = Token("end", "", match.end(), line)
            position, line = match.end(), line + match[0].count("\n")
        self._all.append(end)

    def peek(self, ahead: int = 0) -> Token:
        return self._all[min(self.at + ahead, len(self._all) - 1)]

    def accept(self, *kinds: str) -> Token | None:
        if (token := self.peek()).kind not in kinds:
            return None
        self.at += 1
        return token

    def expect(self, wanted: str, *kinds: str) -> Token:
        if token := self.accept(*kinds):
            return token
        raise self.unexpected(wanted)

    def unexpected(self, wanted: str) -> InputError:
        """What is missing at the end of a line is reported there, and not on the next one."""
        token, last = self.peek(), self.peek(-1)
        if token.kind == "end" or (self.at and token.line > last.line):
            return self.error(f"expected {wanted}, and the line ends", last._replace(start=last.start + len(last.text)))
        return self.error(f"expected {wanted}, and found {token.text[:40]!r}", token)

    def error(self, message: str, token: Token) -> InputError:
        column = token.start - self.text.rfind("\n", 0, token.start)
        return InputError(f"{self.source}, line {token.line}, column {column}: {message}.")
