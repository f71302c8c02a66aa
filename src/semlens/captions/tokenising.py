"""Tokens as pycocoevalcap has them: those of Stanford's Treebank tokeniser, in lower case and without punctuation."""

import re
import unicodedata
from functools import cache, lru_cache
from itertools import chain

import regex

from semlens.language.data_files import toml

_RENAMED = {
    "(": "-lrb-", ")": "-rrb-", "[": "-lsb-", "]": "-rsb-", "{": "-lcb-", "}": "-rcb-", "£": "#", "€": "$",
    "¢": "cents", "¼": "1/4", "½": "1/2", "¾": "3/4", "⅓": "1/3", "⅔": "2/3", "&lt;": "<", "&gt;": ">",
}  # fmt: skip
_RESPELLED = {
    "&amp;": "&", "&quot;": '"', "&apos;": "'", "&nbsp;": " ", "\u2019": "'", "\u2018": "`", "\xad": "", "\u200b": " ",
    "\ufeff": " ",
}  # fmt: skip
_RESPELLING = re.compile("|".join(_RESPELLED))
_DROPPED = re.compile(r"""["'`“”«»\u2039\u203a]+|[.?!,:;…]|\.\.+|-{1,4}|[\u2010-\u2015]""")
_TWO_WORDS = {"cannot", "gonna", "gotta", "wanna", "lemme", "gimme"}
# Stands for a space inside a token.
_GLUE = "\0"
_UNSPACED = r"[\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30ff\u3400-\u9fff]"
# The patterns take quadratic time at worst, and no word is longer.
_LONGEST_CHUNK = 200
_ACROSS_SPACES = re.compile(r"[.0-9)](?:(?<=\.)\s|(?<=\b[A-Za-z]\.)$|/\d| \d\d\d)")


def tokens(text: str) -> list[str]:
    """
    >>> tokens("The dog's T-shirt (blue) can't cost $3.50!")
    ['the', 'dog', "'s", 't-shirt', '-lrb-', 'blue', '-rrb-', 'ca', "n't", 'cost', '$', '3.50']
    """
    if "&" in text or not text.isascii():
        text = in_characters(_RESPELLING.sub(lambda match: _RESPELLED[match[0]], unicodedata.normalize("NFC", text)))
    if _ACROSS_SPACES.search(text := text.strip() if text.isprintable() else " ".join(text.split())):
        for pattern, replacement in _contexts():
            text = pattern.sub(replacement, text)
    return [*chain.from_iterable(map(_chunk, text.split()))]


def pieces(text: str) -> list[str]:
    """The tokens, with those that hold a space ("2 1/2") in parts, as BLEU and CIDEr have them and ROUGE does not."""
    return " ".join(tokens(text)).split()


def in_characters(text: str) -> str:
    """With a space around each character of Chinese, Japanese, Thai and other scripts that need none between words."""
    return str(regex.sub(rf"{_UNSPACED}\p{{M}}*|[\u3001\u3002\uff01\uff0c\uff1f]", _spaced, text))


def _spaced(match: regex.Match[str]) -> str:
    return f" {match[0]} " if match[0][0].isalpha() else " "


@lru_cache(maxsize=1 << 18)
def _chunk(chunk: str) -> tuple[str, ...]:
    """At each place, the longest match wins."""
    if chunk.isalpha() and chunk.lower() not in _TWO_WORDS:
        return (chunk.lower(),)
    found, start = list[str](), 0
    while start < len(chunk):
        matches = [m for pattern in _patterns() if (m := pattern.match(chunk, start, start + _LONGEST_CHUNK))]
        if not matches:
            start += 1
            continue
        best = max(matches, key=lambda match: match.end())
        token, start = best[best.re.groups].lower(), best.end(best.re.groups)
        if token in _TWO_WORDS:
            found += token[:3], token[3:]
        elif not _DROPPED.fullmatch(token):
            token = _RENAMED.get(token, token).replace("(", "-lrb-").replace(")", "-rrb-")
            found.append(token.replace(_GLUE, "\xa0"))
    return tuple(found)


def _listed(name: str) -> str:
    return "|".join(map(re.escape, sorted(toml("treebank", "semlens.captions")[name].split(), key=len, reverse=True)))


@cache
def _contexts() -> list[tuple[re.Pattern[str], str]]:
    """The few rules that look beyond a space: for fractions, telephone numbers and full stops."""
    return [
        (re.compile(r"(?<![\w/.,:-])(\d{1,4}) (?=\d{1,4}/\d)"), rf"\1{_GLUE}"),
        (re.compile(r"(\(\d{2,3}\)|(?<![\w.,:/-])\d{2,4}) (?=\d{3,4}[- ]?\d{3})"), rf"\1{_GLUE}"),
        (re.compile(rf"({_GLUE}\d{{3,4}}) (?=\d{{3}})"), rf"\1{_GLUE}"),
        (re.compile(rf"(?i)\b({_listed('numbering')})\. (?=\d)"), rf"\1.{_GLUE} "),
        (re.compile(rf"(?<![\w.'-])([A-Za-z])\.(?=$|\s+(?=[A-Z])(?i:{_listed('openers')})\s)"), r"\1"),
    ]


@cache
def _patterns() -> list[regex.Pattern[str]]:
    """Where a pattern has a group, that is the token, and the rest is what must follow it."""
    letter, either, plain = r"[\p{L}\p{M}]", r"[\p{L}\p{M}\d]", "[A-Za-z0-9]"
    word, elided = rf"{letter}{either}*(?:[.!?]{letter}{either}*)*", rf"(?:[dDoOlL]['`]{either})?{either}+"
    clitic, initials = "(?i:'(?:[msd]|re|ve|ll))", r"[A-Za-z](?:\.[A-Za-z])+"
    joined = rf"{elided}(?:[-_\u2010\u2011]{elided})*"
    hyphenated = rf"{plain}[A-Za-z0-9.,]*(?:-(?:{initials}\.|{plain}+))+"
    slashed, address, ending = rf"{plain}+(?:-[A-Za-z]+){{0,2}}", '[^"<>|()]', '[^"<>|.!?(){},-]'
    words = (
        rf"({word}){clitic}", r"([A-Za-z]*[A-MO-Za-mo-z])(?i:n['`]t)", rf"({clitic})(?![A-Za-z])", "(?i:n['`]t)",
        word, joined, hyphenated, rf"{slashed}(?:/{slashed}){{1,2}}", r"[A-Z]+(?:[+&][A-Z]+)+",
        rf"((?:{word}|{joined}|{hyphenated})\.)[,;:]",
    )  # fmt: skip
    numbers = (
        r"[-+]?(?:\d*(?:[.:,]\d+)+|\d+)", rf"(?:\d{{1,4}}[-{_GLUE}])?\d{{1,4}}/\d{{1,4}}",
        r"\d\d?[-/]\d\d?[-/]\d{2,4}",
        rf"(?:\(\d{{2,3}}\){_GLUE}?|(?:\d{{2,4}}[-{_GLUE}]){{1,2}})\d{{3,4}}[-{_GLUE}]?\d{{3,5}}",
    )  # fmt: skip
    shortened = (
        r"(?i:'n'|'n\b|'em|'till?|'cause|'[2-9]0s|[ldj]'|dunkin'|somethin'|ol'|c'mon|s'mores|li'l|nat'l|o'o)",
        r"(?i:(y')\p{L})", r"(?i:('t)(?:is|was))", r"'\d\d$", r"[A-HJ-XZn]['`]\p{L}{2,}",
        r"\p{L}+[aeiouyAEIOUY]['`][aeiouA-Z]\p{L}*", rf"(?i:{_listed('abbreviations')})\.",
        rf"(?=[A-Z])(?i:{_listed('capitalised')})\.", rf"{initials}\.|[A-Za-z]\.",
        rf"((?i:{_listed('numbering')})\.)[{_GLUE}\d]",
    )  # fmt: skip
    others = (
        rf"(?i:https?:/|www(?:\.[\w-]+)+|[\w.]+\.(?:com|net|org|edu))/{address}+{ending}",
        rf'{plain}{address}*@(?:[^"<>|().]+\.)*[^"<>|().,;:]+',
        rf"@[A-Za-z_]\w*|#{word}|</?[A-Za-z][\w:.-]*/?>|[A-Z]*\$|(?i:c\+\+|[cf]#)|&[lg]t;|&#\d+;|-[LR][RSC]B-",
        r"([<>]?[:;=][-o*']?[()DPdpO\\{@|\[\]])(?![A-Za-z])", r"\.{3,}|[?!]+|-+|\*+|_+|#+|@+|<<|>>|''|``",
        r"[\p{P}\p{S}\p{No}](?<![\U00010000-\U0010ffff])",
    )  # fmt: skip
    return list(map(regex.compile, (*words, *numbers, *shortened, *others)))
