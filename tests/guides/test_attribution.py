from pathlib import Path

from PIL import Image
from skimage import data


def test_watermarks(guide, capsys):
    Path("downloads").mkdir()
    for name in ("made.png", "found.jpg", "downloads/a.png"):
        Image.fromarray(data.coffee()).save(name)
    printed, _ = guide("watermarks.md")
    assert "found.jpg" in printed[-1]
    assert capsys.readouterr().out.startswith("studio ")
