"""The pictures of a training run: its learning curves, and HRL-GRG's graph."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from semlens.navigation.compiling import Array
from semlens.navigation.learners.goal_graph import edge_weights
from semlens.reasoning.figures import saved

_MARK = "semlens nav train"
_MOST_KINDS = 40


def curves(agent: str, log: Sequence[dict[str, float]]) -> bytes:
    figure = Figure((10, 3.6), layout="constrained")
    outcomes, losses = figure.subplots(1, 2)
    for name in dict.fromkeys(name for row in log for name in row):
        if name in ("sr", "spl") or name.endswith("_loss"):
            steps, values = zip(*((row["steps"], row[name]) for row in log if name in row), strict=True)
            axes, label = (losses, name.removesuffix("_loss")) if "_" in name else (outcomes, name.upper())
            axes.plot(steps, values, marker=".", label=label)
    outcomes.set(title=f"{agent}: training episodes, cut short and at first nearer", ylim=(0, 1.02))
    losses.set(title="Losses")
    for axes in (outcomes, losses):
        axes.set(xlabel="steps", xlim=(0, None))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        if axes.lines:
            axes.legend()
    return saved(figure, "png", _MARK)


def graph(names: Sequence[str], counts: Array, on_grid: bool) -> bytes:
    """The edges among the kinds that were pursued most. Indoors, kinds that go together are put side by side."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    pursuits, weights = counts[:, 0].sum(1), edge_weights(counts)
    shown = np.array([own for own in np.argsort(-pursuits, kind="stable") if own and pursuits[own]][:_MOST_KINDS], int)
    shown = np.sort(shown) if on_grid or len(shown) < 3 else shown[leaves_list(linkage(weights[shown], "average"))]
    figure = Figure((9, 8), layout="constrained")
    axes, labels = figure.subplots(), [names[own] for own in shown]
    figure.colorbar(axes.imshow(weights[np.ix_(shown, shown)], "Blues", vmin=0, vmax=1), label="weight of the edge")
    axes.set(title="The goals relational graph", ylabel="while pursuing this", xlabel="this soon came into view")
    axes.set_xticks(range(len(shown)), labels, rotation=0 if on_grid else 90)
    axes.set_yticks(range(len(shown)), labels)
    return saved(figure, "png", _MARK)
