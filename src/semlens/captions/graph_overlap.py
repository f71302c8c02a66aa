"""An F-score between scene graphs, in the manner of SPICE but on semlens's own parser, so the figures differ."""

from functools import lru_cache
from itertools import batched

import numpy as np

from semlens.captions.corpus import Corpus, Floats
from semlens.core import Scene
from semlens.language import lexicon, noun
from semlens.language.graphs import caption_scenes
from semlens.runtime import progress_bar

_AT_ONCE = 4096

type Fact = tuple[object, ...]


def graph_f(corpus: Corpus, progress: bool) -> Floats:
    """Over things, their attributes and their relations. The references' graphs are merged."""
    facts, scores = list[frozenset[Fact]](), []
    with progress_bar("Parsing", len(corpus.texts), progress) as advance:
        for texts in batched(corpus.texts, _AT_ONCE, strict=False):
            for scene in caption_scenes([" ".join(text.split()) for text in texts]):
                facts.append(_facts(scene))
                advance()
    for candidate, references in corpus.items():
        own, theirs = facts[candidate], frozenset[Fact]().union(*map(facts.__getitem__, references))
        scores.append(2 * len(own & theirs) / (len(own) + len(theirs) or 1))
    return np.array(scores)


def _facts(scene: Scene) -> frozenset[Fact]:
    things = [_thing(entity.name) for entity in scene.entities]
    traits = [(things[place], trait) for place, entity in enumerate(scene.entities) for trait in entity.attributes]
    relations = [(things[r.subject], r.predicate, things[r.object]) for r in scene.relations]
    return frozenset([*((thing,) for thing in things), *traits, *relations])


@lru_cache(maxsize=1 << 16)
def _thing(name: str) -> int | str:
    """Names with the same commonest sense, as "couches" and "sofa", are one thing."""
    lemma = noun(name).lemma
    return next(iter(lexicon().words.get(lemma, ())), lemma)
