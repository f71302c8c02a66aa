"""Changing priors: splitting questions so that the usual answers of train are not those of test, as in VQA-CP."""

from semlens.augmentation.priors.running import resplit

__all__ = ["resplit"]
