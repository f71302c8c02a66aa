"""The graph beside its photo: events and relations, then entities, then traits, inside the scene."""

import textwrap
from typing import Any

from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, Rectangle
from PIL.Image import Image

from semlens.models.options import shrunk
from semlens.reasoning.describing.graph import MARK
from semlens.reasoning.figures import saved

# Okabe and Ito's, which colour-blind readers can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
_GREY, _EVENT, _PAPER = "#555555", "#FFF3C4", "#F7F7F7"
_LINKS, _ENTITIES, _TRAITS = 0.17, 0.52, 0.79
_SHOWN_EDGE = 1400


def drawn(picture: Image, result: dict[str, Any], kind: str = "png") -> bytes:
    """From what `describe` returns. `kind` is "png", "svg" or "pdf"."""
    entities = result["entities"]
    links = [(f"{e['verb']} {e['preposition']}".strip() + "?" * e["guess"], e["roles"], e) for e in result["events"]]
    links += [
        (predicate, {"subject": first, "object": second}, None) for first, predicate, second in result["relations"]
    ]
    links.sort(key=lambda link: sum(link[1].values()) / len(link[1]))
    caption = textwrap.fill(result["caption"], 130)
    height = max(5.0, 0.62 * max(len(links), len(entities)) + 1.2) + 0.25 * caption.count("\n")
    figure = Figure((14, height), layout="constrained")
    figure.suptitle(caption, fontsize=13, parse_math=False)
    photo, graph = figure.subplots(1, 2)
    photo.imshow(shrunk(picture, _SHOWN_EDGE), extent=(0, picture.width, picture.height, 0))
    photo.set_axis_off()
    graph.set(xlim=(0, 1), ylim=(1, 0), xticks=[], yticks=[], facecolor=_PAPER)
    title = f"scene: {result['scene']['name']} ({result['scene']['confidence']:.2f})"
    graph.set_title(title, loc="left", fontsize=11, color=_GREY, parse_math=False)

    def node(x: float, y: float, text: str, colour: str, **box: Any) -> Any:
        """Links end at `x`, and the other nodes start there, so that no edge crosses a node."""
        frame = {"boxstyle": "round,pad=0.35", "facecolor": "white", "edgecolor": colour, "linewidth": 1.6} | box
        side = "right" if x == _LINKS else "left"
        return graph.text(x, y, textwrap.fill(text, 16), ha=side, va="center", bbox=frame, parse_math=False, zorder=6)

    def edge(source: Any, target: Any, label: str = "", along: float = 0) -> None:
        (x, y), (to_x, to_y) = source.get_position(), target.get_position()
        style: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 11, "shrinkB": 5, "linewidth": 0.8}
        graph.add_patch(FancyArrowPatch((x, y), (to_x, to_y), color=_GREY, **style))
        text = {"size": 8, "color": _GREY, "ha": "center", "va": "center", "zorder": 5}
        graph.text(x + along * (to_x - x), y + along * (to_y - y), label, bbox={"color": _PAPER, "pad": 0.5}, **text)

    nodes = []
    for index, entity in enumerate(entities):
        colour, y = _COLOURS[index % len(_COLOURS)], (index + 0.5) / len(entities)
        count = f" \u00d7{entity['count']}" if (entity["count"] or 0) > 1 else ""
        nodes.append(node(_ENTITIES, y, f"{entity['name']}{count} {entity['confidence']:.2f}", colour))
        if entity["traits"]:
            edge(nodes[-1], node(_TRAITS, y, ", ".join(entity["traits"]), _GREY, linewidth=0.6))
        if entity["box"]:
            left, top, right, bottom = entity["box"]
            photo.add_patch(Rectangle((left, top), right - left, bottom - top, fill=False, color=colour, linewidth=2))
            tag = {"facecolor": colour, "edgecolor": "none", "pad": 1.5}
            photo.text(left, top, entity["name"], color="white", size=9, va="top", bbox=tag, parse_math=False)
    for index, (text, roles, event) in enumerate(links):
        style = {"facecolor": _EVENT, "linestyle": "--" if event["guess"] else "-"} if event else {}
        link = node(_LINKS, (index + 0.5) / len(links), text, _GREY, linewidth=1, **style)
        for along, (role, entity) in zip((0.2, 0.5), roles.items(), strict=False):
            edge(link, nodes[entity], role, along)
    return saved(figure, kind, MARK)
