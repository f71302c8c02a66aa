"""Turning images, annotations and captions into labelled probes, and exporting them."""

from semlens.augmentation.running import augment

__all__ = ["augment"]
