"""Marks on real photos, with 1,000 keys: quality, the right owner after each edit, calibration, and speed.

    python benchmarks/watermark.py DATA/vqa/coco/images edits calibration speed

`speed` needs invisible-watermark's `imwatermark`, and its PyWavelets.
"""

import argparse
import io
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps

import semlens
from semlens.core import ImageError

KEYS = 1000
RNG = np.random.default_rng(0)


def jpeg(image: Image.Image, quality: int = 75) -> Image.Image:
    image.save(buffer := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(buffer)


def halved(image: Image.Image) -> Image.Image:
    return image.resize((image.width // 2, image.height // 2), Image.Resampling.BILINEAR)


def cropped(image: Image.Image, along: float = 0.9, down: float = 0.9) -> Image.Image:
    """It keeps these shares of the sides, at a random place."""
    width, height = round(image.width * along), round(image.height * down)
    left, top = int(RNG.integers(image.width - width + 1)), int(RNG.integers(image.height - height + 1))
    return image.crop((left, top, left + width, top + height))


EDITS: dict[str, Callable[[Image.Image], Image.Image]] = {
    "none": lambda image: image,
    "JPEG 75": jpeg,
    "halved and restored": lambda image: halved(image).resize(image.size),
    "90% crop": cropped,
    "90% crop, halved, JPEG 75": lambda image: jpeg(halved(cropped(image))),
    "JPEG 30": lambda image: jpeg(image, 30),
    "75% by 85% crop": lambda image: cropped(image, 0.75, 0.85),
    "squeezed to 224 x 224, JPEG 75": lambda image: jpeg(image.resize((224, 224))),
    "mirrored, grey, more contrast": lambda image: ImageEnhance.Contrast(ImageOps.mirror(image).convert("L")).enhance(
        1.4
    ),
    "blurred by 1.5 pixels": lambda image: image.filter(ImageFilter.GaussianBlur(1.5)),
    "turned by 2 degrees": lambda image: image.rotate(2, Image.Resampling.BICUBIC),
    "50% crop": lambda image: cropped(image, 0.5, 0.5),
}


def edits(photos: list[Image.Image], registry: Path, chosen: list[str]) -> None:
    outcomes, psnrs = {name: Counter[str]() for name in chosen}, []
    for photo in photos:
        owner = str(RNG.integers(KEYS))
        try:
            marked = semlens.Marker(registry, owner)(photo)
        except ImageError as error:
            print("Refused, and counted as missed:", error)
            continue
        psnrs.append(cv2.PSNR(np.asarray(photo), np.asarray(marked)))
        for name in chosen:
            [found] = semlens.watermark_detect(registry, EDITS[name](marked))
            outcomes[name]["right" if found["owner"] == owner else "wrong" if found["owner"] else "none"] += 1
    print(f"{len(photos)} photos; PSNR: least {min(psnrs):.2f}, mean {np.mean(psnrs):.2f}")
    for name, own in outcomes.items():
        print(f"{name}: right {own['right'] / len(photos):.1%}, wrong {own['wrong']}")


def synthetic() -> list[Image.Image]:
    ramp, text = np.indices((300, 400)), Image.new("L", (400, 300), 255)
    ImageDraw.Draw(text).multiline_text((10, 10), "A page of plain text, line after line.\n" * 14, font_size=18)
    arrays = [np.full((300, 400), level) for level in (0, 128, 255)] + [ramp[1] * 255 // 400, ramp.sum(0) // 3]
    arrays += [(ramp // size).sum(0) % 2 * 255 for size in (1, 2, 3, 5, 8, 25)]
    arrays += [128 + 100 * np.cos(np.pi * (ramp[1] + 0.5) * wave / 400) for wave in (30, 50, 70, 90)]
    arrays += [RNG.integers(256, size=(300, 400)), (ramp == 150).all(0) * 255]
    return [text, *(Image.fromarray(own.astype(np.uint8)) for own in arrays)]


def calibration(photos: list[Image.Image], folder: Path) -> None:
    """Each image meets new keys, since the chance is over those."""
    for title, images in (("photos", photos * 3), ("flat and synthetic", synthetic() * 20)):
        values = []
        for index, image in enumerate(images):
            semlens.watermark_keygen(registry := folder / f"{title}{index}", list(map(str, range(KEYS))))
            values.append(semlens.watermark_detect(registry, image)[0]["p_value"])
        shares = ", ".join(f"{np.mean(np.array(values) <= own):.2%} at {own}" for own in (0.5, 0.1, 0.01, 1e-6))
        print(f"{len(values)} unmarked {title}: {shares}; least p {min(values):.2g}")


def speed(photos: list[Image.Image], registry: Path) -> None:
    from imwatermark import WatermarkDecoder, WatermarkEncoder

    encoder, decoder = WatermarkEncoder(), WatermarkDecoder("bytes", 32)
    encoder.set_watermark("bytes", b"test")
    large = [photos[0].resize((1024, 1024)), photos[1].resize((4000, 3000))]
    for images in ([own for own in photos if own.width * own.height >= 2**16][:30], large[:1] * 3, large[1:]):
        arrays = [np.asarray(own) for own in images]
        (ours, mark), (theirs, encode) = (
            timed(lambda own: semlens.Marker(registry, "500")(own), images),
            timed(lambda own: encoder.encode(own, "dwtDctSvd"), arrays),
        )
        detect = timed(lambda own: semlens.watermark_detect(registry, own), ours)[1]
        unmarked = timed(lambda own: semlens.watermark_detect(registry, own), images)[1]
        decode = timed(lambda own: decoder.decode(own, "dwtDctSvd"), theirs)[1]
        print(
            f"{images[0].size}: mark {mark:.1f} ms against {encode:.0f} ({encode / mark:.1f}x), detect {detect:.1f} "
            f"against {decode:.0f} ({decode / detect:.1f}x), unmarked {unmarked:.0f}"
        )


def timed[T, U](function: Callable[[T], U], items: list[T]) -> tuple[list[U], float]:
    function(items[0])
    began = time.perf_counter()
    return [function(own) for own in items], 1000 * (time.perf_counter() - began) / len(items)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photos", type=Path)
    parser.add_argument("parts", nargs="+", choices=["edits", "calibration", "speed"])
    parser.add_argument("--edits", type=int, default=len(EDITS), help="take only the first so many")
    arguments = parser.parse_args()
    photos = [Image.open(path).convert("RGB") for path in sorted(arguments.photos.iterdir())]
    with tempfile.TemporaryDirectory() as folder:
        semlens.watermark_keygen(registry := Path(folder) / "keys", list(map(str, range(KEYS))))
        if "edits" in arguments.parts:
            edits(photos, registry, list(EDITS)[: arguments.edits])
        if "calibration" in arguments.parts:
            calibration(photos, Path(folder))
        if "speed" in arguments.parts:
            speed(photos, registry)


if __name__ == "__main__":
    main()
