"""The places in a question where MUTANT's edits are safe: a noun that a yes needs, a colour, a word to mask."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from semlens.language.clauses import BE, MODALS, PLURALS, Clause, read_question
from semlens.language.lexicon import lexicon
from semlens.language.noun_phrases import head_of
from semlens.language.nouns import Noun, noun
from semlens.language.rewriting.inflection import plural
from semlens.language.tidying import tidied, words_of
from semlens.language.words import Words, is_known, join_words, likeliest, listed, sentence, tags

MASK = "[MASK]"

_DEFINITE = frozenset(["the", "this", "that", "these", "those"])
_DETERMINERS = _DEFINITE | {"a", "an", "any"}
# What follows one of these must be there for the answer to be yes. "Looking for a dog" needs no dog.
_NEEDS_ITS_OBJECT = re.compile(
    r"\b(?:(?:rid|hold|eat|carry|us|touch|feed|cutt|pull|push|driv|fly|throw|catch|pett|chas|swing)ing|you see|"
    r"on|in|inside|under|near|beside|behind|above|below|next to|(?:left|right|top|front) of)$"
)
# With one of these, a yes may not need the thing, or a word may point back at it.
_UNSAFE = re.compile(
    r"\b(?:no|not|never|without|nor|and|or|but|all|every|each|only|both|either|than|same|different|like|if|as|"
    r"about|going|supposed|ready|likely|probably|enough|too|for|other|another|together|"
    r"he|she|his|her|him|its?|they|their|them|\w+sel(?:f|ves))\b|n't|['\"]"
)
# After these, a masked subject cannot be guessed, as it can before "partly cloudy" or "connected to another room".
_SAID_OF_ANYTHING = re.compile(
    r"(?:black|white|red|green|blue|yellow|orange|purple|pink|brown|gr[ae]y|silver|large|small|big|wet|old|new|round)|"
    r"(?:made of|on|under|near|behind|beside|above|below|next to|in front of|to the \w+ of|holding|touching) .+"
)
# What GQA's templates make, and no speaker would say.
_STILTED = re.compile(
    r"\bha(?:ve|s) (?!an? |the )\w+ (?:colou?r|size|shape|length|height)\b|"
    r"\bthat (?:is|are) of\b|\ba \w+ colors\b"
)
_COLOUR_OF = re.compile(
    r"(?:what|which) colou?r (?P<verb>is|are) (?P<thing>(?:the|this|that|these|those|his|her) .+)|"
    r"what is the colou?r of (?P<of>(?:the|this|that|these|those|his|her) .+)"
)
_ASKS_A_COLOUR = re.compile(r"(?:what|which) (?:is the )?colou?r\b")
_HOW_MANY = re.compile(r"how many (?P<things>.+?) (?P<rest>(?:are|can|do|does|is)\b.*)")


@dataclass(frozen=True, slots=True)
class Slot:
    """A noun in a yes/no question that cannot be answered yes unless such a thing is there."""

    before: Words
    determiner: str
    name: Noun
    after: Words

    def filled(self, name: Noun | None = None) -> str:
        """The question about some such thing, or about some `name`, in the same number."""
        if self.name.number == "plural":
            words = f"any {self.name.text if name is None else _plural(name)}"
        else:
            words = (name or self.name).indefinite
        return sentence(join_words((*self.before, words, *self.after)))


@dataclass(frozen=True, slots=True)
class Coloured:
    """A thing, as in "the man's shirt", and the form of "be" that it takes."""

    thing: str
    verb: str

    def question(self, colour: str) -> str:
        return sentence(f"{self.verb} {self.thing} {colour}")


def is_sound(question: str) -> bool:
    """Whether it is free of slips, which would be carried into everything made from it."""
    return _all_known(words_of(question)) and not _STILTED.search(question)


def slots(question: str, wanted: Callable[[Noun], bool]) -> Iterator[Slot]:
    """
    >>> [slot.filled(noun("cat")) for slot in slots("Is the lady holding the baby?", lambda name: True)]
    ['Is a cat holding the baby?', 'Is the lady holding a cat?']
    """
    clause = _clause(question)
    if clause is None or clause.auxiliary in MODALS - {"can"} or _UNSAFE.search(clause.asked().lower()):
        return
    if clause.auxiliary == "can" and clause.predicate[0] != "see":
        return
    words, subject_end = (clause.auxiliary, *clause.subject, *clause.predicate), 1 + len(clause.subject)
    for at, word in enumerate(words[:-1]):
        is_subject = at == 1 and _acts(clause)
        placed = is_subject or (clause.existential and at == 2) or _NEEDS_ITS_OBJECT.search(join_words(words[:at]))
        if word not in _DETERMINERS or not placed or (1 < at < subject_end):
            continue
        head = head_of(words[at + 1 : subject_end if is_subject else None])
        after = words[at + 1 + len(head) :]
        # "A cat on the left" is the same claim only if nothing more picks out which one is meant.
        if not head or (is_subject and len(head) + 1 < len(clause.subject)) or (after[:1] in (("of",), ("that",))):
            continue
        name = noun(" ".join(head))
        many = clause.auxiliary in PLURALS.values() if at <= 2 else word in ("these", "those", "any")
        # "The sheep" does not show its number, and a verb that disagrees would disagree with the new noun too.
        doubtful = many != (name.number == "plural") if at <= 2 or word != "the" else name.lemma == plural(name.lemma)
        if wanted(name) and name.number != "mass" and not doubtful:
            yield Slot(words[:at], word, name, after)


def coloured(question: str) -> tuple[Coloured, str | None] | None:
    """What a question asks the colour of, and the colour that it names, if it is a yes/no one.

    >>> coloured("What is the color of the man's shoes?")[0].question("red")
    "Are the man's shoes red?"
    """
    text = tidied(question)
    if match := _COLOUR_OF.fullmatch(text[:1].lower() + text[1:]):
        words = words_of(match["thing"] or match["of"])
        if _is_plain_phrase(words) and not _is_person(words[-1]):
            many = noun(" ".join(head_of(words[1:]))).number == "plural"
            if match["verb"] in (None, verb := "are" if many else "is"):
                return Coloured(join_words(words), verb), None
    elif (clause := _clause(question)) and clause.auxiliary in ("is", "are") and len(clause.predicate) == 1:
        subject = clause.subject
        if _is_plain_phrase(subject) and subject[0] in _DEFINITE and not _is_person(subject[-1]):
            return Coloured(join_words(subject), clause.auxiliary), clause.predicate[0]
    return None


def masked(question: str) -> tuple[str, str] | None:
    """The question without the words that it is about, and all that can still be said of its answer.

    >>> masked("How many people are there?"), masked("Is the lady holding the baby?")
    (('How many [MASK] are there?', 'number'), ('Is the [MASK] holding the baby?', "can't say"))
    """
    text = tidied(question)
    text = text[:1].lower() + text[1:]
    if (match := _HOW_MANY.fullmatch(text)) and _all_known(words_of(text)):
        return sentence(f"how many {MASK} {match['rest']}"), "number"
    if _ASKS_A_COLOUR.match(text):
        found = coloured(question)
        return (sentence(text.replace(found[0].thing, f"the {MASK}")), "color") if found else None
    if (clause := _clause(question)) is None:
        return None
    if clause.existential and clause.predicate[0] in ("a", "an", "any") and (head := head_of(clause.predicate[1:])):
        rest = clause.predicate[1 + len(head) :]
        determiner = clause.predicate[0].replace("an", "a") if clause.predicate[0] != "any" else "any"
        whole = not rest or likeliest(rest[0]) == "PREP"
        return (_with(clause, ("there",), (determiner, MASK, *rest)), "can't say") if whole else None
    hides = clause.auxiliary in BE and _SAID_OF_ANYTHING.fullmatch(join_words(clause.predicate).lower())
    if hides and clause.subject[0] in _DEFINITE and _is_plain_phrase(clause.subject):
        return _with(clause, (clause.subject[0], MASK), clause.predicate), "can't say"
    return None


def _with(clause: Clause, subject: Words, predicate: Words) -> str:
    return Clause(clause.auxiliary, subject, predicate).question()


def _clause(question: str) -> Clause | None:
    words = words_of(question)
    clause = read_question(words) if _all_known(words) else None
    return clause if clause and clause.sure else None


def _all_known(words: Words) -> bool:
    return all(is_known(word.lower().removesuffix("'s")) or not word.isalpha() for word in words)


def _acts(clause: Clause) -> bool:
    """Whether the subject does something or is somewhere. "Is a cat black?" would ask about cats in general."""
    return clause.auxiliary in BE and likeliest(clause.predicate[0]) in ("VG", "PREP")


def _is_plain_phrase(words: Words) -> bool:
    """A determiner and one noun phrase, with no colour or quantifier in it, and nothing after its head."""
    rest = words[1:]
    if not rest or head_of(rest) != rest or likeliest(rest[-1]) not in ("N", "NS") or not _all_known(rest):
        return False
    # A plural before the head is mostly an owner without its apostrophe: "the girls shirt".
    if any(noun(word).number == "plural" and "'" not in word for word in rest[:-1]):
        return False
    return not any("COLOUR" in tags(word) or word in listed("quantifiers") or word == "color" for word in rest)


def _is_person(word: str) -> bool:
    senses = lexicon().senses(lemma := noun(word).lemma)
    return lemma in ("person", "people") or (bool(senses) and lexicon().fields[senses[0]] == "person")


def _plural(name: Noun) -> str:
    return "people" if name.lemma == "person" else name.text + "s" if name.text.isupper() else plural(name.text)
