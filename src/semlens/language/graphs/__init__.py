"""From captions to scenes, in the conventions of FACTUAL (Li et al., Findings of ACL 2023)."""

from semlens.language.graphs.scenes import caption_scenes, graph, read_triples, triples

__all__ = ["caption_scenes", "graph", "read_triples", "triples"]
