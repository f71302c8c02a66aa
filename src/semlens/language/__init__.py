"""English: nouns, and questions realised from formulas."""

from semlens.language.lexicon import Lexicon, lexicon
from semlens.language.nouns import Noun, noun
from semlens.language.realise import WORDINGS, question

__all__ = ["WORDINGS", "Lexicon", "Noun", "lexicon", "noun", "question"]
