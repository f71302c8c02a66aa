"""The grammar of `data/grammar.lark`, which Earley's algorithm parses in every way that it allows."""

from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.resources import files
from itertools import islice, product

from lark import Lark, Token, Tree, UnexpectedInput

MOST_READINGS = 200
# A rule's name and parts. A part is a rule, or the place of a symbol in the sentence.
type Rule = tuple[str, tuple[Rule | int, ...]]


@cache
def _parser() -> Lark:
    grammar = files(__package__).joinpath("data/grammar.lark").read_text("utf-8")
    return Lark(grammar, lexer="basic", ambiguity="explicit", maybe_placeholders=False)


def keywords() -> list[str]:
    own = (terminal.pattern.value for terminal in _parser().terminals if terminal.pattern.type == "str")
    return [word for word in own if word.islower() or word == ","]


@lru_cache(maxsize=1 << 14)
def parsed(symbols: str) -> tuple[Rule, ...] | int:
    """Every parse of symbols with spaces between them, or else how many of them could be the start of a sentence."""

    def readings(tree: Tree[Token] | Token) -> Iterator[Rule | int]:
        if isinstance(tree, Token):
            yield symbols.count(" ", 0, tree.start_pos)
        elif tree.data == "_ambig":
            yield from dict.fromkeys(own for child in tree.children for own in readings(child))
        else:
            ways = islice(product(*map(readings, tree.children)), MOST_READINGS + 1)
            yield from ((str(tree.data), parts) for parts in ways)

    try:
        return tuple(rule for rule in readings(_parser().parse(symbols)) if not isinstance(rule, int))
    except UnexpectedInput as error:
        place = error.pos_in_stream
        return symbols.count(" ") + 1 if place is None or place < 0 else symbols.count(" ", 0, place)
