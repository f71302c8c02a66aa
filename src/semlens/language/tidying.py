"""A question as typed, reduced to its words."""

import re
from functools import lru_cache

from semlens.language.words import Words, split_words

# Longer questions are left whole.
MAX_WORDS = 150

_INSTRUCTION = re.compile(r"(?<=[?.\n])\s?\(?(?:please )?(?:answer|reply|respond|yes ?(?:or|/) ?no)\b.*", re.I | re.S)
_SHORT_NOT = re.compile(r"\b(?:(\w+?)n't|(can)not)\b", re.I)
# Elsewhere than at the start of a clause, "it's" is often a slip for "its".
_SHORT_BE = re.compile(r"(^|\b(?:and|or|but|that) )(there|it|he|she|that|they|we|you)'(s|re)\b", re.I)
_STEMS = {"ca": "can", "wo": "will", "sha": "shall"}
_SAME_SENSE = {
    "a": "", "an": "", "any": "", "some": "", "are": "is", "were": "was", "do": "does", "someone": "anyone",
    "somebody": "anyone", "anybody": "anyone", "something": "anything", "somewhere": "anywhere",
}  # fmt: skip


def tidied(question: str) -> str:
    """Without closing marks, "or not", or an instruction such as "Answer yes or no."."""
    text = " ".join(_INSTRUCTION.sub("", question).replace("\u2019", "'").split())
    text = re.sub(r"\? ?(?=(?:and|or|but) )", " ", text.lower() if text.isupper() else text, flags=re.I)
    return re.sub(
        r"^in (?:the|this) (?:image|picture|photo), (?=\w)|,? or not$",
        "",
        text.rstrip("?! " if "?" in text else ".! "),
        flags=re.I,
    )


def words_of(question: str) -> Words:
    """The words of a question; none if it is too long, or is more than one question."""
    words = split_words(tidied(question)) if len(question) <= 20 * MAX_WORDS else ()
    several = not {word[-1] for word in words}.isdisjoint("?;:!")
    return () if several or len(words) > MAX_WORDS else words


def spelled_out(text: str) -> str:
    """
    >>> spelled_out("there's a dog and it can't swim")
    'there is a dog and it can not swim'
    """
    if "'" not in text and "cannot" not in text.lower():
        return text
    text = _SHORT_NOT.sub(lambda m: f"{_STEMS.get((m[1] or '').lower(), m[1] or m[2])} not", text)
    return _SHORT_BE.sub(lambda m: f"{m[1]}{m[2]} {'is' if m[3].lower() == 's' else 'are'}", text)


@lru_cache(maxsize=4096)
def sense(question: str) -> str:
    """What wordings of one plain question share, such as "Is there any beer?" and "is there beer"."""
    words = (word.lower() for word in words_of(spelled_out(question)))
    return " ".join(filter(None, (_SAME_SENSE.get(word, word) for word in words))) or question
