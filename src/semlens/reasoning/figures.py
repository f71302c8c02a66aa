"""Saving a drawing, with the mark by which its command knows it again."""

import io
import warnings

from matplotlib.figure import Figure


def saved(figure: Figure, kind: str, mark: str) -> bytes:
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(file, format=kind, dpi=100, metadata={"Creator": mark})
    return file.getvalue()
