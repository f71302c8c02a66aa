"""VLMEvalKit's way to store an image once: other rows give the `index` of the row that holds it."""

from semlens.core import InputError
from semlens.formats.cells import untyped


class SharedImages:
    def __init__(self) -> None:
        self._held: dict[str, set[str]] = {}
        self._wanted: dict[str, str] = {}

    def note(self, place: str, index: str, image: str, inside: bool) -> None:
        """`image` is the name that the row gives, or is empty if it has none or several."""
        if index and inside:
            self._held.setdefault(index, set()).add(image)
        elif index and image:
            self._wanted.setdefault(image, place)

    def resolved(self) -> dict[str, str]:
        """The image that each reference stands for."""
        images = {}
        for written, place in self._wanted.items() if self._held else ():
            index = untyped(written)
            if len(held := self._held.get(index, set())) == 1:
                (images[written],) = held
            elif held or "." not in index:
                raise InputError(
                    f"{place}: the image refers to index {index!r}, and {'several rows' if held else 'no row'} with "
                    f"that index {'hold' if held else 'holds'} an image. Give the index of one row that does."
                )
        return images
