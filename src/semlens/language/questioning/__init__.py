"""The English of questions about captions: what a caption says, and how to ask it."""

from semlens.language.questioning.captions import Caption, Fact, read_caption
from semlens.language.questioning.things import Thing, kind_of
from semlens.language.questioning.wording import Claim

__all__ = ["Caption", "Claim", "Fact", "Thing", "kind_of", "read_caption"]
