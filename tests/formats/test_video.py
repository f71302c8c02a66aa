from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image
from toy_videos import shade, write

from semlens.core import ImageError
from semlens.formats.video import read_clip

RISING = [shade(level) for level in range(0, 250, 2)]
NOISE = [Image.fromarray(own) for own in np.random.default_rng(0).integers(0, 255, (200, 96, 128, 3), np.uint8)]


def levels(clip):
    return [frame.getpixel((40, 30))[0] for frame in clip.frames]


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".webm", ".avi", ".ts", ".mpg", ".flv", ".wmv"])
def test_frames_are_spread_evenly_in_every_container(tmp_path, suffix):
    clip = read_clip(write(tmp_path / f"a{suffix}", RISING), 5)
    assert clip.seconds == pytest.approx(5, abs=0.1) and not clip.truncated
    assert clip.times == pytest.approx([0.5, 1.5, 2.5, 3.5, 4.5], abs=0.1)
    assert levels(clip) == pytest.approx([25, 75, 125, 175, 225], abs=12)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_a_variable_rate_is_sampled_by_time_and_not_by_frame(tmp_path, suffix):
    times = [*(index / 25 for index in range(50)), 2, 10]
    clip = read_clip(write(tmp_path / f"a{suffix}", [shade(20)] * 50 + [shade(200), shade(100)], times), 2)
    assert levels(clip) == pytest.approx([200], abs=6) and clip.times == [2]


@pytest.mark.parametrize(("rotation", "corner"), [(90, (2, 61)), (-90, (45, 2)), (180, (61, 45))])
def test_a_rotated_video_comes_upright(tmp_path, rotation, corner):
    [frame] = read_clip(write(tmp_path / "a.mp4", RISING[:5], rotation=rotation), 1).frames
    assert frame.size == ((64, 48) if rotation == 180 else (48, 64))
    assert frame.getpixel(corner)[1] > 200


def test_a_mirrored_video_is_not_taken_for_a_turned_one(tmp_path):
    [frame] = read_clip(write(tmp_path / "a.mp4", RISING[:5], mirrored=True), 1).frames
    assert frame.getpixel((61, 2))[1] > 200


def test_a_late_start_is_no_truncation_and_one_frame_is_enough(tmp_path):
    clip = read_clip(write(tmp_path / "a.mkv", RISING, [100 + index / 25 for index in range(125)]), 2)
    assert not clip.truncated and clip.times == pytest.approx([1.25, 3.75], abs=0.1)
    assert len(read_clip(write(tmp_path / "a.flv", RISING[:1]), 4).frames) == 1


def test_wide_pixels_are_made_square_and_large_frames_small(tmp_path):
    assert read_clip(write(tmp_path / "a.mp4", RISING[:3], aspect=Fraction(2)), 1).frames[0].size == (128, 48)
    assert read_clip(write(tmp_path / "b.mp4", [shade(9, (1920, 1080))]), 4).frames[0].size == (640, 360)


@pytest.mark.parametrize(
    ("name", "options", "told"),
    [("a.mp4", {"movflags": "faststart"}, True), ("a.mkv", {}, True), ("a.avi", {}, False), ("a.ts", {}, False)],
)
def test_what_is_left_of_a_truncated_file_is_sampled(tmp_path, name, options, told):
    data = (path := write(tmp_path / name, NOISE, options=options)).read_bytes()
    path.write_bytes(data[: len(data) // 2])
    clip = read_clip(path, 4)
    assert len(clip.frames) == 4 and 2 < clip.seconds < 5 and max(clip.times) > 0.7 * clip.seconds
    assert clip.truncated or not told


def test_files_that_cannot_be_read_say_why(tmp_path):
    data = write(tmp_path / "cut.mp4", NOISE).read_bytes()
    (tmp_path / "cut.mp4").write_bytes(data[: len(data) // 2])
    (tmp_path / "empty.mp4").touch()
    with av.open(tmp_path / "sound.mkv", "w") as container:
        stream = container.add_stream("pcm_s16le", 8000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 800), np.int16), layout="mono")
        frame.sample_rate = 8000
        container.mux(stream.encode(frame))
    for name, cause in {
        "cut.mp4": "cut short",
        "empty.mp4": "damaged",
        "sound.mkv": "no pictures",
        "x.mp4": "missing",
    }.items():
        with pytest.raises(ImageError, match=cause):
            read_clip(tmp_path / name, 2)


def test_a_playlist_is_not_followed_to_other_files(tmp_path):
    write(tmp_path / "private.ts", RISING)
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile private.ts\n")
    with pytest.raises(ImageError, match="not MP4"):
        read_clip(tmp_path / "list.mp4", 1)
