"""A request's image. It comes as bytes, and nothing here opens a path or a URL."""

import base64
import re
from pathlib import Path

from semlens.formats import Photo, Sample
from semlens.formats.spool import Embedded
from semlens.service.errors import Refusal, invalid
from semlens.service.limits import MAX_EDGE, Limits

_DATA_URI = re.compile(r"data:[^,]{0,200};base64,", re.I)


def data_uri(data: bytes, media_type: str = "") -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def received(uri: str, limits: Limits) -> Photo:
    """The photo, if it is within the limits. Its pixels are not yet decoded."""
    if not (opening := _DATA_URI.match(uri)):
        raise invalid(
            "image", "this server fetches no URL and reads no path. Send the bytes, as in data:image/jpeg;base64,..."
        )
    try:
        photo = Photo(base64.b64decode("".join(uri[opening.end() :].splitlines()), validate=True))
    except ValueError:
        raise invalid("image", "what follows the comma of the data: URI is not base64.") from None
    if len(photo.data) > limits.image_bytes:
        fault = f"{len(photo.data):,} bytes, over the limit of {limits.max_megabytes:g} MB"
    elif (width := photo.header.width) * (height := photo.header.height) > limits.pixels:
        fault = f"{width} x {height} pixels, over the limit of {limits.max_megapixels:g} megapixels"
    elif max(width, height) > MAX_EDGE:
        fault = f"{width} x {height} pixels, over the limit of {MAX_EDGE:,} on an edge"
    else:
        return photo
    raise Refusal(413, "too_large", f"The image has {fault}. Send a smaller one.", "image")


def as_sample(photo: Photo) -> Sample:
    """It is named by its content, since a generator may look for files by an image's name."""
    name = f"{photo.digest[:16]}.{str(photo.header.format).lower()}"
    return Sample(name, Path(name), embedded=Embedded(photo.data, 0, len(photo.data)))
