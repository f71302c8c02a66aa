"""Furniture as a few boxes, since files give only the box around it. A thing's back is towards -v."""

from collections.abc import Sequence

# From and to: along the width, along the depth, and in height. All start from a corner at the bottom.
type Part = tuple[float, float, float, float, float, float]

_BOARD = 0.03
_COUNTER = 0.62


def parts(shape: str, width: float, depth: float, height: float, levels: Sequence[float]) -> list[Part]:
    """`levels` are the heights at which other things rest on this one. They place its seat, or its boards."""
    w, d, h = width, depth, height
    board = min(_BOARD, w / 4, d / 4, h / 4)

    def surface(usual: float) -> float:
        return min(max(min(levels, default=usual * h), 0.25 * h), h)

    def legs(top: float) -> list[Part]:
        side = 2 * board
        return [(u, u + side, v, v + side, 0, top) for u in (0, w - side) for v in (0, d - side)]

    def boards(heights: Sequence[float]) -> list[Part]:
        lower = sorted({round(level, 2) for level in heights if board < level < h - 0.1})
        kept = [level for level, below in zip(lower, [-1, *lower], strict=False) if level - below > 0.1]
        return [(0, w, 0, d, level - board, level) for level in (*kept, h)]

    def middle(across: float, deep: float, bottom: float, top: float) -> Part:
        return w * (1 - across) / 2, w * (1 + across) / 2, d * (1 - deep) / 2, d * (1 + deep) / 2, h * bottom, h * top

    def sides(thick: float, top: float) -> list[Part]:
        return [(0, thick, 0, d, 0, top), (w - thick, w, 0, d, 0, top)]

    match shape:
        case "table":
            return [*boards(levels), *legs(h - board)]
        case "chair":
            seat = surface(0.5)
            return [(0, w, 0, d, seat - board, seat), (0, w, 0, 2 * board, seat, h), *legs(seat - board)]
        case "sofa":
            seat = surface(0.48)
            return [(0, w, 0, d, 0, seat), (0, w, 0, d / 4, seat, h), *sides(min(0.15, w / 8), (2 * seat + h) / 3)]
        case "bed":
            return [(0, w, 0, d, 0, surface(0.62)), (0, w, 0, 2 * board, 0, h)]
        case "shelves":
            return [*boards(levels or (h / 3, 2 * h / 3)), *sides(board, h), (0, w, 0, board, 0, h)]
        case "bin":
            return [(0, w, 0, d, 0, board), (0, w, 0, board, 0, h), (0, w, d - board, d, 0, h), *sides(board, h)]
        case "lamp":
            return [middle(0.7, 0.7, 0, 0.03), middle(0.12, 0.12, 0.03, 0.75), middle(1, 1, 0.75, 1)]
        case "plant":
            return [middle(0.5, 0.5, 0, 0.4), middle(1, 1, 0.4, 0.8), middle(0.6, 0.6, 0.8, 1)]
        case "toilet":
            return [(0, w, 0, 0.35 * d, 0, h), (0.1 * w, 0.9 * w, 0.35 * d, d, 0, 0.45 * h)]
        case "screen":
            return [middle(0.4, 1, 0, 0.04), middle(0.1, 0.2, 0.04, 0.15), middle(1, 0.3, 0.15, 1)]
        case "laptop":
            return [(0, w, 0, d, 0, board / 2), (0, w, 0, board / 2, 0, h)]
        case "L" if min(w, d) > _COUNTER:
            return [(0, w, 0, _COUNTER, 0, h), (w - _COUNTER, w, _COUNTER, d, 0, h)]
        case "C" if min(w, d) > _COUNTER:
            return [(0, w, 0, _COUNTER, 0, h), *sides(_COUNTER, h)]
    return [(0, w, 0, d, 0, h)]
