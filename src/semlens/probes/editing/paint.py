"""The main colour of an object: finding it, naming it, and changing it under the same shading."""

from dataclasses import dataclass

import cv2
import numpy as np

from semlens.probes.editing.shapes import Pixels

# Colours that nobody takes for another, as they look in good light.
COLOURS = {
    "red": (205, 24, 28),
    "orange": (250, 118, 10),
    "yellow": (250, 218, 20),
    "green": (28, 160, 48),
    "blue": (24, 84, 215),
    "purple": (132, 40, 185),
}
# The hues in degrees, and the least saturation and brightness, within which each name is beyond dispute.
_CORES = {
    "red": (-12, 9, 0.6, 0.4),
    "orange": (19, 32, 0.75, 0.8),
    "yellow": (46, 60, 0.55, 0.7),
    "green": (90, 155, 0.4, 0.3),
    "blue": (203, 235, 0.45, 0.35),
    "purple": (268, 290, 0.4, 0.35),
}
# Orange and yellow in dim light are brown and olive.
_NEEDS_LIGHT = {"orange": 0.7, "yellow": 0.6}
_VIVID, _DARK = 0.4, 0.22
_UNLIKE = 60


@dataclass(frozen=True, slots=True)
class Paint:
    """Hue is in degrees. Saturation and brightness, from 0 to 1, are those of the well-lit parts."""

    hue: float
    saturation: float
    brightness: float

    @classmethod
    def of(cls, pixels: Pixels) -> Paint | None:
        """The commonest among a list of RGB pixels. None if they are dark, as tyres and windows are too."""
        hue, saturation, brightness = _hsv(pixels)
        if (lit := brightness > _DARK).mean() < 0.5:
            return None
        vivid = lit & (saturation > _VIVID)
        counts = np.bincount((hue[vivid] // 10).astype(int) % 36, minlength=36)
        peak = 10 * np.argmax(counts + np.roll(counts, 1) + np.roll(counts, -1)) + 5
        chosen = vivid & (np.abs(_turn(hue, peak)) < 20)
        pale = lit & ~vivid & (brightness > 0.7 * np.quantile(brightness, 0.8))
        if chosen.sum() < 0.8 * pale.sum():
            chosen, peak = pale, _hsv(pixels[pale].mean(axis=0, keepdims=True))[0][0]
        if not chosen.any():
            return None
        middle = (peak + np.median(_turn(hue[chosen], peak))) % 360
        return cls(float(middle), float(np.median(saturation[chosen])), float(np.quantile(brightness[chosen], 0.65)))

    @property
    def vivid(self) -> bool:
        return self.saturation > _VIVID

    def name(self) -> str | None:
        """None between names."""
        for name, (low, high, saturation, brightness) in _CORES.items():
            if (self.hue - low) % 360 <= high - low and self.saturation >= saturation and self.brightness >= brightness:
                return name
        return "white" if self.saturation < 0.1 and self.brightness > 0.85 else None

    def covers(self, pixels: Pixels, throughout: bool = False) -> Pixels:
        """For each pixel, from 0 to 1, how surely it is this paint. Dark is its shade if it is painted `throughout`."""
        hue, saturation, brightness = _hsv(pixels)
        if throughout and not self.vivid:
            return _ramp((saturation - self.saturation) * _ramp(brightness, 0.1, 0.35), 0.4, 0.25)
        if self.vivid:
            alike = _ramp(np.abs(_turn(hue, self.hue)), 38, 22) * _ramp(saturation / self.saturation, 0.2, 0.5)
            return np.asarray(alike * _ramp(brightness, 0.06, 0.14))
        return np.asarray(
            _ramp(saturation - self.saturation, 0.4, 0.25) * _ramp(brightness / self.brightness, 0.25, 0.5)
        )

    def changed(self, pixels: Pixels, colour: str) -> Pixels:
        """Every pixel as it would be in the other colour, with its shade and its gloss."""
        _, saturation, brightness = _hsv(pixels)
        shade = brightness / self.brightness
        gloss = (0.85 - saturation / self.saturation).clip(0) if self.vivid else (shade - 1.03).clip(0, 0.4)
        # White shows its form in faint shades, which a strong colour would drown.
        shade = shade if self.vivid else shade * (shade**0.7).clip(0.85)
        shade = shade**0.7 if colour in _NEEDS_LIGHT else shade
        light = np.minimum(shade * min(0.5 + 0.55 * self.brightness, 0.95), 255 / max(COLOURS[colour]))
        new = (light * (1 - gloss))[..., None] * np.array(COLOURS[colour], np.float32) + (255 * brightness * gloss)[
            ..., None
        ]
        return np.asarray(new.clip(0, 255), np.uint8)

    def alternatives(self, pixels: Pixels) -> list[str]:
        """The colours that it could be given, and that a list of its object's pixels is nowhere near."""
        hue, saturation, brightness = _hsv(pixels)
        hues = hue[(saturation > 0.25) & (brightness > _DARK)]
        return [
            name
            for name, own in zip(COLOURS, _hsv(np.array(list(COLOURS.values())))[0], strict=True)
            if self.brightness >= _NEEDS_LIGHT.get(name, 0)
            and (self.saturation < 0.08 or abs(_turn(own, self.hue)) >= (_UNLIKE if self.vivid else _UNLIKE / 2))
            and np.sum(np.abs(_turn(hues, own)) < 25) < 0.05 * len(pixels)
        ]


def darkness(pixels: Pixels) -> Pixels:
    """From 0 to 1, how little each pixel has a say in the colour of its object: windows, tyres, deep shade."""
    _, saturation, brightness = _hsv(pixels)
    return _ramp(brightness * (1 + saturation), 0.6, 0.3)


def _hsv(pixels: Pixels) -> Pixels:
    converted = cv2.cvtColor(pixels.reshape(1, -1, 3).astype(np.float32) / 255, cv2.COLOR_RGB2HSV)
    return np.moveaxis(converted.reshape(pixels.shape), -1, 0)


def _turn(hue: Pixels, start: float | np.number) -> Pixels:
    return np.asarray((hue - start + 180) % 360 - 180)


def _ramp(values: Pixels, zero: float, one: float) -> Pixels:
    return np.asarray(((values - zero) / (one - zero)).clip(0, 1))
