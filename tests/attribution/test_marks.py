import hashlib
import io
import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps, PngImagePlugin
from scipy import fft, stats

import semlens
from semlens.attribution.pattern import WHOLE, chips, evidence, scores, signs
from semlens.core import ImageError


def jpeg(image):
    image.save(buffer := io.BytesIO(), "JPEG", quality=75)
    return Image.open(buffer)


def owner(registry, image):
    return semlens.watermark_detect(registry, image)[0]["owner"]


@pytest.mark.parametrize(
    "edit",
    [jpeg, ImageOps.mirror, lambda own: own.rotate(90, expand=True), lambda own: own.resize((224, 224)),
     lambda own: own.crop((100, 0, 500, 340)), lambda own: jpeg(own.crop((3, 38, 464, 384)).reduce(2))],
)  # fmt: skip
def test_a_mark_outlasts_edits(registry, photo, edit):
    marked = semlens.Marker(registry, "bob")(photo)
    assert cv2.PSNR(np.asarray(photo), np.asarray(marked)) >= 40
    assert (owner(registry, edit(marked)), owner(registry, edit(photo))) == ("bob", None)


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_flat_image_has_no_owner_until_it_is_marked(registry, level):
    flat = Image.new("L", (200, 150), level)
    assert semlens.watermark_detect(registry, flat)[0]["p_value"] == 1
    assert owner(registry, semlens.Marker(registry, "ann")(flat)) == "ann"


def test_scores_on_unmarked_images_are_standard_normal(photo):
    keys, ramp = chips(np.random.default_rng(0).bytes(32 * 4000)), np.indices((120, 160))
    for grey in (np.asarray(photo.convert("L")), (ramp // 7).sum(0) % 2 * 255, ramp[1]):
        found = evidence(grey)
        own = np.concatenate([scores(found, WHOLE, WHOLE, few) for few in np.split(keys, 125)])
        assert abs(own.std() - 1) < 0.05 and stats.kstest(own, "norm").statistic < 0.04
        together = scores(found, WHOLE, WHOLE, keys)
        assert together.max() == own.max() and ((together == own) | (together == 0)).all()


def test_both_owners_of_a_twice_marked_image_are_named(registry, photo):
    twice = semlens.Marker(registry, "ann")(semlens.Marker(registry, "bob")(photo))
    [found] = semlens.watermark_detect(registry, twice)
    assert {found["owner"], *found["others"]} == {"ann", "bob"}


def test_a_format_1_registry_and_mark_stay_readable(tmp_path):
    with closing(sqlite3.connect(tmp_path / "keys", autocommit=True)) as database:
        database.executescript(
            "PRAGMA application_id = 1936488301; PRAGMA user_version = 1; CREATE TABLE guide (secret);"
            "CREATE TABLE keys (folded, name, secret); CREATE TABLE planes (name, tensors);"
            "CREATE TABLE shifts (floats);"
            "INSERT INTO guide VALUES (randomblob(32)); INSERT INTO keys VALUES ('ann', 'Ann', zeroblob(32))"
        )
    radius, waves = np.hypot(*np.indices((300, 300))), np.zeros((300, 300))
    band = (radius >= 26) & (radius < 116)
    bits = np.unpackbits(np.frombuffer(hashlib.shake_256(b"semlens mark 1" + bytes(32)).digest(2000), np.uint8))
    waves[band] = 1 - 2.0 * bits[: band.sum()]
    assert np.array_equal(signs(bytes(32)), waves[:116, :116])
    image = Image.fromarray((128 + 6 * fft.idctn(waves, norm="ortho")).astype(np.uint8))
    assert owner(tmp_path / "keys", image) == "Ann"


@pytest.mark.parametrize("turn", range(1, 9))
@pytest.mark.parametrize(
    ("before", "after"), [("jpg", "jpg"), ("png", "webp"), ("tif", "png"), ("jpg", "tif"), ("webp", "jpg")]
)
def test_orientation_and_profile_are_kept(tmp_path, registry, photo, turn, before, after):
    (exif := Image.Exif()).update({274: turn, 33432: "Ann"})
    exif.get_ifd(0x8769)[36867] = "2027:01:01 10:00:00"
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    photo.save(source := tmp_path / f"in.{before}", exif=exif, icc_profile=profile)
    semlens.watermark_mark(registry, "ann", source, out := tmp_path / f"out.{after}")
    assert (Image.open(out).info["icc_profile"], Image.open(out).getexif()[33432]) == (profile, "Ann")
    shown = [ImageOps.exif_transpose(Image.open(io.BytesIO(own.read_bytes()))) for own in (source, out)]
    assert cv2.PSNR(*map(np.asarray, shown)) >= 40
    assert owner(registry, shown[1].crop((20, 30, *shown[1].size))) == "ann"


@pytest.mark.parametrize(
    ("mode", "suffix", "kept"),
    [
        ("RGBA", "png", "RGBA"),
        ("LA", "png", "LA"),
        ("P", "png", "RGB"),
        ("CMYK", "tif", "CMYK"),
        ("I;16", "png", "I;16"),
    ],
)
def test_modes_and_alpha_are_kept(tmp_path, registry, photo, mode, suffix, kept):
    deep = Image.fromarray(np.asarray(photo.convert("L")).astype(np.uint16) * 257)
    image = deep if mode == "I;16" else photo.convert(mode)
    if mode.endswith("A"):
        image.putalpha(Image.radial_gradient("L").resize(photo.size))
    image.save(source := tmp_path / f"in.{suffix}")
    semlens.watermark_mark(registry, "ann", source, out := tmp_path / f"out.{suffix}")
    assert (Image.open(out).mode, owner(registry, out)) == (kept, "ann")
    assert not mode.endswith("A") or Image.open(out).getchannel("A").tobytes() == image.getchannel("A").tobytes()


def test_what_cannot_carry_a_mark_is_refused(registry, photo):
    for image, message in ((photo.resize((64, 400)), "too small"), (Image.new("RGBA", (200, 200)), "opaque")):
        with pytest.raises(ImageError, match=message):
            semlens.Marker(registry, "ann")(image)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [("ann in.png in.png --overwrite", "is the input"), ("ann in.png link.png --overwrite", "is the input"),
     ("ann in.png other.png", "exists"), ("ann in.png out.jpg", "cannot hold"), ("ann in.png out.gif", "must end in"),
     ("eve in.png out.png", "no key for"), ("ann other.png out.png", "damaged")],
)  # fmt: skip
def test_a_refused_mark_changes_no_file(tmp_path, monkeypatch, command, registry, photo, arguments, message):
    monkeypatch.chdir(tmp_path)
    Image.merge("RGBA", [*photo.split(), photo.convert("L")]).save("in.png")
    (tmp_path / "link.png").symlink_to("in.png")
    (tmp_path / "other.png").write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, _, errors = command("watermark", "mark", registry, *arguments.split())
    assert status == 2 and message in errors
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_detect_goes_past_a_bad_file_and_loads_no_torch(tmp_path, registry, photo):
    (tmp_path / "a.png").write_text("no image")
    semlens.Marker(registry, "ann")(photo).save(tmp_path / "b.png")
    photo.resize((3, 1)).save(tmp_path / "c.png")
    arguments = ["-X", "importtime", "-m", "semlens", "watermark", "detect", registry, tmp_path, "--json"]
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    assert [json.loads(line)["owner"] for line in done.stdout.splitlines()] == [None, "ann", None]
    assert done.returncode == 2 and "a.png" in done.stderr and " torch" not in done.stderr


def test_a_pngs_gamma_and_text_are_kept(tmp_path, registry, photo):
    (chunks := PngImagePlugin.PngInfo()).add(b"gAMA", (55_000).to_bytes(4))
    chunks.add_text("parameters", "a café, 20 steps")
    photo.save(tmp_path / "in.png", pnginfo=chunks)
    semlens.watermark_mark(registry, "ann", tmp_path / "in.png", tmp_path / "out.png")
    assert Image.open(tmp_path / "out.png").info == {"gamma": 0.55, "parameters": "a café, 20 steps"}


def test_augment_marks_only_the_images_that_it_edits(tmp_path, command, registry, photo):
    photo.save(tmp_path / "a.png")
    things = [{"id": n, "image_id": 1, "category_id": n, "bbox": [10 + 350 * n, 99, 120, 150]} for n in (0, 1)]
    names = [{"id": 0, "name": "dog"}, {"id": 1, "name": "cat"}]
    images = [{"id": 1, "file_name": "a.png", "width": 512, "height": 384}]
    (source := tmp_path / "a.json").write_text(
        json.dumps({"images": images, "annotations": things, "categories": names})
    )
    command("augment", source, "--out", tmp_path / "out", "--probes", "mirror", "--mark", registry, "bob")
    found = semlens.watermark_detect(registry, tmp_path / "out/images")
    assert {(Path(own["image"]).name == "a.png", own["owner"]) for own in found} == {(True, None), (False, "bob")}


def test_workers_find_the_same_owners_among_many_keys(tmp_path, seeded_keygen, photo):
    seeded_keygen(registry := tmp_path / "many", list(map(str, range(700))))
    marked = semlens.Marker(registry, "650")(photo)
    images = [marked, photo, marked.crop((15, 10, marked.width - 5, marked.height)), tmp_path / "missing.png"]
    found = semlens.watermark_detect(registry, images, workers=2)
    assert [own["owner"] for own in found] == ["650", None, "650", None] and "error" in found[3]
    assert [own["owner"] for own in semlens.watermark_detect(registry, images)] == ["650", None, "650", None]
