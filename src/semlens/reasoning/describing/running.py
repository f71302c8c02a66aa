"""`describe`: from pictures to graphs and sentences."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PIL.Image import Image

from semlens.core import InputError
from semlens.formats.images import Picture, as_picture
from semlens.knowledge.sources import Sources, load_knowledge
from semlens.models import Model
from semlens.reasoning.describing import graph, sentences
from semlens.reasoning.describing.assembling import assemble
from semlens.reasoning.describing.graph import Description
from semlens.reasoning.describing.hmm import corpus_guided
from semlens.reasoning.describing.perceiving import Eyes, Percepts
from semlens.reasoning.describing.revising import revise
from semlens.runtime.files import check_own, picture_kind, write_file

METHODS = ("lens", "sdg", "hmm")


class Describer:
    """Loads the models once, to describe many pictures. It takes the settings of `describe`."""

    def __init__(
        self,
        model: Model | None = None,
        *,
        method: str = "lens",
        detector: str | None = None,
        encoder: str | None = None,
        knowledge: Sources = None,
        **model_options: Any,
    ) -> None:
        if method not in METHODS:
            raise InputError(f"--method cannot be {method!r}. Choose from: {', '.join(METHODS)}.")
        self._method, self.knowledge = method, load_knowledge(knowledge)
        self.eyes = Eyes(model, detector, encoder, **model_options)

    def __call__(self, image: Picture) -> dict[str, Any]:
        percepts = self.eyes.see(as_picture(image))
        description = self.graph(percepts)
        caption = self.words(description, self._method)
        return {"caption": caption, **description.to_json(), "model_caption": percepts.caption or None}

    def graph(self, percepts: Percepts) -> Description:
        return assemble(percepts, revise(percepts, self.knowledge), self.knowledge)

    def words(self, description: Description, method: str) -> str:
        if method == "hmm":
            return corpus_guided(description, self.knowledge)
        return sentences.clauses(description) if method == "sdg" else sentences.caption(description)


def described(
    image: Picture, describer: Callable[[], Describer], draw: Path | None, graphml: Path | None
) -> dict[str, Any]:
    """The files are checked before any model is loaded."""
    picture: Image = as_picture(image)
    kind = picture_kind(draw) if draw else "png"
    if draw and graphml and draw.resolve() == graphml.resolve():
        raise InputError(f"--draw and --graphml are both {draw}. Give each a name of its own.")
    for out in filter(None, (draw, graphml)):
        check_own(out, graph.MARK)
    result = describer()(picture)
    if draw:
        from semlens.reasoning.describing.drawing import drawn

        write_file(draw, drawn(picture, result, kind))
    if graphml:
        write_file(graphml, graph.graphml(result))
    return result
