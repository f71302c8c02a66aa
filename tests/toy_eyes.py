"""A detector and encoders for the toy pictures, and a way to put them in the real ones' place."""

import re
import zlib

import numpy as np
import toy_world

from semlens.language import noun
from semlens.models import detector, dual_encoder, text_encoder

CLASSES = dict(enumerate(["person", "horse", *toy_world.THINGS]))


class Detector:
    """Sure of each stripe, unless `found` lists scores by name, with their boxes."""

    classes, found, calls = CLASSES, None, 0

    def detect(self, picture, least, quick=False):
        self.calls += 1
        stripes = {thing: 10 * toy_world.THINGS.index(thing) for thing in sorted(toy_world.seen(picture))}
        found = self.found or [({thing: 0.999}, (left, 0, left + 10, 40)) for thing, left in stripes.items()]
        numbers = {name: number for number, name in CLASSES.items()}
        boxes = [detector.Detection({numbers[name]: score for name, score in own.items()}, box) for own, box in found]
        return detector.Detections(picture.size, boxes, True)


class Encoder:
    """A text is the sum of its words, so that "no dog" is near "dog", as it is for CLIP."""

    identity, origin = "toy", ("toy", None)

    def see(self, pictures):
        return self.embed([" ".join(toy_world.seen(picture)) or "nothing" for picture in pictures])

    def embed(self, texts, advance=None):
        def vector(word):
            return np.random.default_rng(zlib.crc32(noun(word).lemma.encode())).standard_normal(128, np.float32)

        sums = np.array([sum(map(vector, re.findall(r"\w+", text) or ["nothing"])) for text in texts])
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)


def install(monkeypatch, cache):
    """Returns the detector."""
    own = Detector()
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
    monkeypatch.setattr(detector, "load_detector", lambda *_: own)
    monkeypatch.setattr(dual_encoder, "load_dual_encoder", lambda *_: Encoder())
    monkeypatch.setattr(text_encoder, "load_text_encoder", lambda *_: Encoder())
    return own


def saying(caption):
    return lambda image, prompt: caption
