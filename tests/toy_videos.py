"""Small video files, written frame by frame."""

from fractions import Fraction

import av
from PIL import Image

CODECS = {".webm": "libvpx-vp9", ".avi": "mpeg4", ".mpg": "mpeg2video", ".flv": "flv", ".wmv": "wmv2"}


def shade(level, size=(64, 48)):
    """Its red says which frame it is, and its top left corner is green."""
    picture = Image.new("RGB", size, (level, 0, 0))
    picture.paste((0, 255, 0), (0, 0, size[0] // 4, size[1] // 4))
    return picture


def write(path, pictures, times=None, rotation=0, options=None, aspect=None, mirrored=False):
    """At 25 frames a second, unless `times` are given, in seconds."""
    with av.open(path, "w", options=options or {}) as container:
        stream = container.add_stream(CODECS.get(path.suffix, "libx264"), 25)
        stream.codec_context.width, stream.codec_context.height = pictures[0].size
        stream.codec_context.gop_size, stream.codec_context.time_base = 20, Fraction(1, 25)
        if rotation or mirrored:
            stream.set_display_rotation(rotation, hflip=mirrored)
        if aspect:
            stream.codec_context.sample_aspect_ratio = aspect
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_image(picture)
            frame.pts = round(25 * times[index]) if times else index
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
