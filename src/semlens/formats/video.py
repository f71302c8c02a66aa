"""Evenly spaced frames of a video file, upright. Only those are decoded, so length costs no memory."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from PIL.Image import Image, Transpose

from semlens.core import ImageError
from semlens.formats.images import MAX_PIXELS

if TYPE_CHECKING:
    from av import VideoFrame, VideoStream
    from av.container import InputContainer

SUFFIXES = frozenset(
    ".mp4 .m4v .mov .mkv .webm .avi .mpg .mpeg .ts .mts .m2ts .flv .ogv .ogg .qt .vob .wmv .3gp".split()  # noqa: SIM905
)
# Left to itself, FFmpeg would also follow a playlist to other files and to the network.
_CONTAINERS = "mov,matroska,avi,mpeg,mpegts,mpegvideo,flv,ogg,asf,gif"
_EDGE = 640


class Clip(NamedTuple):
    """`seconds` can be read, and `stated` are what the file claims. `times` count from its first frame."""

    frames: list[Image]
    times: list[float]
    seconds: float
    stated: float | None

    @property
    def truncated(self) -> bool:
        return self.stated is not None and self.seconds < min(0.9 * self.stated, self.stated - 0.5)


def is_video(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def read_clip(path: Path, count: int) -> Clip:
    """What is on show in the middle of each of `count` equal stretches of time. Raises `ImageError`."""
    with _opened(path) as (container, stream):
        unit = float(stream.time_base or 0)
        start = (stream.start_time or 0) * unit
        stated = stream.duration * unit if stream.duration else container.duration and container.duration / 1e6
        end = _end(container, stream, start + (stated or 0))
        seconds = max(end - start, 0)
        if not stream.duration and len(container.streams) > 1:  # That may be the length of its sound.
            stated = _tagged_length(stream)
        if stated and abs(stated - end) < abs(stated - seconds):  # Some count from 0, and not from the start.
            stated -= start
        targets = [start + seconds * (index + 0.5) / count for index in range(count)]
        found = {time - start: _picture(frame, stream) for time, frame in _shown(container, stream, targets)}
    if not found:  # A very short file may allow no seeking.
        with _opened(path) as (container, stream):
            found = dict(zip([0.0], (_picture(frame, stream) for frame in container.decode(stream)), strict=False))
    if not found:
        raise ImageError(f"Cannot use the video {path}: no frame of it can be decoded. It is damaged or cut short.")
    return Clip(list(found.values()), [round(time, 3) for time in found], round(seconds, 3), stated or None)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[InputContainer, VideoStream]]:
    import av

    try:
        if not path.is_file():
            raise ImageError(f"Cannot use the video {path}: the file is missing.")
        with av.open(path, options={"format_whitelist": _CONTAINERS, "max_pixels": str(MAX_PIXELS)}) as container:
            cover = av.stream.Disposition.attached_pic
            if not (streams := [own for own in container.streams.video if not own.disposition & cover]):
                raise ImageError(f"Cannot use the video {path}: it has no pictures, only sound or text.")
            if streams[0].codec_context is None:
                raise ImageError(f"Cannot use the video {path}: FFmpeg has no decoder for it. Convert it to H.264.")
            yield container, streams[0]
    except (av.FFmpegError, OSError) as error:
        cause = "it is damaged, or not MP4, MOV, MKV, WebM, AVI, MPEG, FLV, Ogg or WMV"
        if isinstance(error, PermissionError):
            cause = "it may not be read"
        elif _is_mp4(path):
            cause = "its index is missing or damaged, as when a recording or a download is cut short"
        raise ImageError(f"Cannot use the video {path}: {cause}.") from error


def _is_mp4(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(8).endswith(b"ftyp")


def _tagged_length(stream: VideoStream) -> float | None:
    """Matroska gives a track's own length only as text."""
    with suppress(KeyError, ValueError):
        hours, minutes, seconds = map(float, stream.metadata["DURATION"].split(":"))
        return 3600 * hours + 60 * minutes + seconds
    return None


def _end(container: InputContainer, stream: VideoStream, claimed: float) -> float:
    """When the last frame that is really there ends. Only a file that is cut short is read through."""
    import av

    end, unit = 0.0, float(stream.time_base or 1)
    for start in (claimed, 0):
        with suppress(av.FFmpegError):
            container.seek(int(start / unit), stream=stream)
            for packet in container.demux(stream):
                if packet.size and (time := packet.pts if packet.pts is not None else packet.dts) is not None:
                    end = max(end, (time + (packet.duration or 0)) * unit)
        if end:
            break
    return end


def _shown(container: InputContainer, stream: VideoStream, targets: list[float]) -> Iterator[tuple[float, VideoFrame]]:
    """A seek lands on a key frame, or in some containers after the last one, so an earlier place may be needed."""
    for target in targets:
        shown = None
        for back in (0, 2, 12, 60):
            for time, frame in _decoded(container, stream, max(target - back, 0)):
                if shown is None or time <= target:
                    shown = time, frame
                if time >= target:
                    break
            if shown and shown[0] <= target:
                break
        if shown:
            yield shown


def _decoded(container: InputContainer, stream: VideoStream, start: float) -> Iterator[tuple[float, VideoFrame]]:
    import av

    with suppress(av.FFmpegError):
        container.seek(int(start / float(stream.time_base or 1)), stream=stream)
        for packet in container.demux(stream):
            with suppress(av.InvalidDataError):
                yield from ((own.time, own) for own in packet.decode() if own.time is not None and not own.is_corrupt)


def _picture(frame: VideoFrame, stream: VideoStream) -> Image:
    width = frame.width * float(stream.sample_aspect_ratio or 1)
    scale = min(_EDGE / max(width, frame.height), 1)
    size = {"width": max(round(width * scale), 1), "height": max(round(frame.height * scale), 1)}
    picture: Image = frame.to_image(**size, interpolation="AREA")
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return picture
    # It sends (x, y) to (ax + cy, bx + dy), and so may mirror as well as turn.
    a, b, _, c, d = struct.unpack_from("5i", matrix)
    turned = abs(b) > abs(a)
    steps = {Transpose.TRANSPOSE: turned, Transpose.FLIP_LEFT_RIGHT: a + c < 0, Transpose.FLIP_TOP_BOTTOM: b + d < 0}
    return reduce(Image.transpose, (step for step, needed in steps.items() if needed), picture)
