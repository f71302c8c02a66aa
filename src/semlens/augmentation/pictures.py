"""The image files of an export: their names and their bytes."""

import hashlib
import io
import posixpath
import re
import unicodedata
from collections.abc import Callable

from PIL import Image

from semlens.core import Edit
from semlens.formats import Photo, decode

type Mark = Callable[[Image.Image], Image.Image]

_SUFFIXES = {"JPEG": (".jpg", ".jpeg"), "PNG": (".png",), "WEBP": (".webp",)}
# Only such a name is kept as it is, since no other can equal it on any file system. The rest get a tag.
_PLAIN_NAME = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)\.)[a-z0-9][a-z0-9_-]{0,99}(?<!-[0-9a-f]{12})\.[a-z]+")
# `datasets` would make a split of the files with such a word in their names. It passes over a capital.
_SPLIT_WORD = re.compile(
    r"(?<![A-Za-z])(?:train(?:ing)?|val(?:id(?:ation)?)?|dev|test(?:ing)?|eval(?:uation)?)(?![A-Za-z])"
)
# At four bytes each and with the tag, these fit in a file name.
_STEM_CHARACTERS = 56
_JPEG_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")


class Pictures:
    """The files of one image and its edits. The original keeps its encoding if every loader will read them alike."""

    def __init__(self, name: str, photo: Photo, mark: Mark | None = None) -> None:
        self._mark = mark
        self._photo, header = photo, photo.header
        plain = header.mode in ("RGB", "L") and not header.has_transparency_data and photo.orientation == 1
        # Metadata may say where a photo was taken, and by whom. A PNG holds it as text, and a JPEG can shed it.
        tells = any(key in ("exif", "xmp") or isinstance(value, str) for key, value in header.info.items())
        self._as_it_is = plain and header.format in (("JPEG",) if tells else _SUFFIXES)
        self._format = "JPEG" if header.format in ("JPEG", "MPO") else "PNG"
        suffixes = _SUFFIXES[str(header.format) if self._as_it_is else self._format]
        self._source = name
        keeps = _PLAIN_NAME.fullmatch(name) and name.endswith(suffixes) and not _SPLIT_WORD.search(name)
        self._name = name if keeps else self._tagged("", suffixes[0])
        self._names: dict[Edit | None, str] = {}

    def file_name(self, edit: Edit | None) -> str:
        if (name := self._names.get(edit)) is None:
            own = self._name if edit is None else self._tagged(edit.name, _SUFFIXES[self._format][0])
            name = self._names[edit] = f"images/{own}"
        return name

    def files(self) -> dict[str, bytes]:
        """The bytes of each name that was given out. Raises `ImageError`."""
        return {name: self._edited(edit) if edit else self.original() for edit, name in self._names.items()}

    def _tagged(self, edit: str, suffix: str) -> str:
        words = unicodedata.normalize("NFC", posixpath.splitext(self._source)[0])
        stem = re.sub(r"[^\w-]+", "_", words)[-_STEM_CHARACTERS:].strip("_-") or "image"
        tag = hashlib.sha256(ascii((self._source, self._photo.digest, edit)).encode()).hexdigest()[:12]
        return f"{_SPLIT_WORD.sub(lambda word: word[0].title(), stem)}-{tag}{suffix}"

    def _edited(self, edit: Edit) -> bytes:
        return self._encoded(self._mark(edit.render()) if self._mark else edit.render())

    def original(self) -> bytes:
        if not self._as_it_is:
            return self._encoded(self._photo.picture)
        data = self._photo.data
        # A damaged file must not reach a training run.
        decode(_without_last_scan(data) if self._format == "JPEG" else data, at_least=1)
        return _without_metadata(data) if self._format == "JPEG" else data

    def _encoded(self, picture: Image.Image) -> bytes:
        buffer = io.BytesIO()
        options = {"quality": 95, "subsampling": 0} if self._format == "JPEG" else {"compress_level": 1}
        picture.save(buffer, self._format, exif=b"", xmp=b"", comment=b"", icc_profile=None, **options)
        return buffer.getvalue()


def _without_metadata(jpeg: bytes) -> bytes:
    """The same pixels, less the segments of EXIF, XMP and IPTC, and anything after the end, such as a video."""
    kept, start, at = [], 0, 2
    while (marker := _JPEG_MARKER.search(jpeg, at)) and marker[0] != b"\xff\xd9":
        at = marker.end() + int.from_bytes(jpeg[marker.end() : marker.end() + 2])
        if marker[0] in (b"\xff\xe1", b"\xff\xed"):
            kept.append(jpeg[start : marker.start()])
            start = at
    return b"".join([*kept, jpeg[start : marker.end() if marker else None]])


def _without_last_scan(jpeg: bytes) -> bytes:
    """A file that is quicker to decode, and fails alike: libjpeg accepts any bits in a scan that ends well."""
    scan = jpeg.rfind(b"\xff\xda") + 2
    start = scan + int.from_bytes(jpeg[scan : scan + 2])
    end = _JPEG_MARKER.search(jpeg, start)
    return jpeg[:start] + jpeg[end.start() :] if scan > 1 and end and end[0] == b"\xff\xd9" else jpeg
