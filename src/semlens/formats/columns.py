"""What each column of a record is for, by its name."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile
from string import ascii_lowercase

# Patterns over names in lower case, with only their letters and digits. The first pattern in use wins.
_PICTURE = "(?:image|img|photo|picture)"
_IMAGE = rf"(?:decoded)?{_PICTURE}s?(?:bytes|base64|data|paths?|file|filepath|name|filenames?)?|file(?:names?|path)"
_VAGUE_IMAGE = ("file", "path", rf"{_PICTURE}(?:url|link)", "url")
_QUESTION = ("question", "questiontext", "questions", "query", "q")
_VAGUE_QUESTION = ("prompt", "instruction", "text")
_ANSWER = (
    "answers",
    "answer",
    "(?:gt|gold|correct|right|true|expected|reference|groundtruth|multiplechoice)answers?|answer(?:text|optional|key)",
    "correctanswerchoice|(?:answer|correct|correctchoice|correctoption)(?:idx|index|letter)|correct(?:choice|option)",
)
_VAGUE_ANSWER = ("groundtruth", "gt", "expected", "labels?", "target")
_CAPTIONS = r"captions?\d*|captiontext|sentences?(?:raw)?"
_TYPES = {"category": ("category", "type")} | {
    f"{kind} type": (f"{kind}type",) for kind in ("answer", "question", "structural", "semantic", "detailed")
}


@dataclass(frozen=True, slots=True)
class Columns:
    """Names as the file spells them. `images` show one image in several ways, unless `several_images`."""

    images: tuple[str, ...]
    several_images: bool
    question: str
    conversation: str
    captions: tuple[str, ...]
    passage: str
    answers: tuple[str, ...]
    options: str
    option_columns: tuple[str, ...]
    lettered: bool
    id: str
    index: str
    types: tuple[tuple[str, str], ...]
    may_be_captions: bool
    vlqa: bool
    used: tuple[str, ...]

    @property
    def complete(self) -> bool:
        return bool(self.images and (self.question or self.conversation))

    @property
    def readable(self) -> bool:
        return self.complete or bool(self.images and self.captions)


def plain_names(names: Iterable[str]) -> list[tuple[str, str]]:
    """Each name as the patterns see it, and as the file spells it."""
    return [(re.sub(r"[\W_]", "", name.lower()), name) for name in names if len(name) < 100]


@lru_cache(maxsize=256)
def columns_of(names: tuple[str, ...]) -> Columns:
    """Raises ValueError if two columns that matter have the same name."""
    plain = plain_names(filter(None, names))  # A spreadsheet may save thousands of empty columns.
    used: dict[str, None] = {}

    def every(*patterns: str) -> tuple[str, ...]:
        found = [(key, name) for pattern in patterns for key, name in plain if re.fullmatch(pattern, key)]
        if len(dict(found)) < len(found):
            raise ValueError(f"the columns {', '.join(repr(name) for _, name in found)} repeat a name. Rename one")
        used.update(dict.fromkeys(name for _, name in found))
        return tuple(name for _, name in found)

    def first(*patterns: str) -> str:
        return next((found[0] for pattern in patterns if (found := every(pattern))), "")

    def series(prefix: str, marks: Iterable[object]) -> tuple[str, ...]:
        found = tuple(takewhile(bool, (first(f"{prefix}{mark}") for mark in marks)))
        return found if len(found) > 1 else ()

    one = tuple(dict.fromkeys((*every("image"), *every(_IMAGE))))
    numbered_images = every(rf"{_PICTURE}\d+")
    several = (*one[:1], *numbered_images) if numbered_images else () if one else every(".+filenames?")
    vague = "" if one or several else first(*_VAGUE_IMAGE)
    question, conversation, answers = first(*_QUESTION), first("conversations?"), every(*_ANSWER)
    lettered = series("(?:option|choice)?", ascii_lowercase)
    numbered = series("(?:option|choice)", range(99)) or series("(?:option|choice)", range(1, 99))
    label = "" if answers else first(*_VAGUE_ANSWER, *(() if lettered else ("a",)))
    return Columns(
        images=several or one or ((vague,) if vague else ()),
        several_images=bool(several),
        question=question or first(*_VAGUE_QUESTION),
        conversation="" if question else conversation,
        captions=every(_CAPTIONS) or (() if question or conversation else every("text")),
        passage=first("passage", "hint"),
        answers=answers or ((label,) if label else ()),
        options=first("options", "choices", "multiplechoices", "answer(?:options|choices)"),
        option_columns=lettered or numbered,
        lettered=bool(lettered),
        id=first("questionid", "qid", "id", "index", "idx"),
        index=first("index"),
        types=tuple((kind, name) for kind, patterns in _TYPES.items() if (name := first(*patterns))),
        may_be_captions=not (question or conversation or answers),
        vlqa=bool(first("correctanswerchoice")) or {"subset", "text", "choices", "answer"} <= dict(plain).keys(),
        used=tuple(used),
    )


def lacking(names: tuple[str, ...], captions: bool = True) -> str:
    """Why these columns will not do, and the fix. `captions` says whether those would serve."""
    missing = "question" if columns_of(names).images else "image"
    seen = ", ".join(repr(name[:30]) for name in names[:12])
    wanted = "image, question and, if you have it, answer" + "; or image and caption" * captions
    return f"there is no {missing} column among {seen}. Name the columns {wanted}."
