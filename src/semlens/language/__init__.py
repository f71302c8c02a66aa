"""English: nouns, questions realised from formulas, and formulas parsed from questions."""

from semlens.language.composing import compose, negate
from semlens.language.lexicon import Lexicon, lexicon
from semlens.language.nouns import Noun, noun
from semlens.language.parsing import is_yes_no, parse
from semlens.language.realise import WORDINGS, question
from semlens.language.tidying import sense

__all__ = [
    "WORDINGS",
    "Lexicon",
    "Noun",
    "compose",
    "is_yes_no",
    "lexicon",
    "negate",
    "noun",
    "parse",
    "question",
    "sense",
]
