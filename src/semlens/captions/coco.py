"""Classes that take the calls of pycocoevalcap's. `gts` and `res` map each image's id to a list of captions."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from semlens.captions import overlap
from semlens.captions.corpus import Corpus, Floats
from semlens.captions.metrics import USUAL, Names, Scorer, Stored, loaded, metric_names
from semlens.captions.ngrams import Words
from semlens.captions.scoring import caption_score
from semlens.captions.tokenising import tokens
from semlens.core import InputError
from semlens.formats.candidates import all_captions, listed

type Captions = Mapping[Any, Sequence[str]]

_TITLES = dict(zip(USUAL, ("Bleu_1", "Bleu_2", "Bleu_3", "Bleu_4", "ROUGE_L", "CIDEr"), strict=True))


class PTBTokenizer:
    def tokenize(self, captions_for_image: Mapping[Any, Sequence[Mapping[str, str]]]) -> dict[Any, list[str]]:
        """
        >>> PTBTokenizer().tokenize({7: [{"caption": "A dog's bowl."}]})
        {7: ["a dog 's bowl"]}
        """
        spaced = cache(lambda text: " ".join(tokens(text)))
        captions = {key: all_captions(own, f"The id {key!r}") for key, own in captions_for_image.items()}
        return {key: list(map(spaced, own)) for key, own in captions.items() if own}


class Bleu:
    """Like the next two, it takes tokenised captions and only splits them at spaces."""

    def __init__(self, n: int = 4) -> None:
        self._n = n

    def compute_score(self, gts: Captions, res: Captions, verbose: int = 0) -> tuple[list[float], list[list[float]]]:
        scores = overlap.bleu(list(Words(_corpus(gts, res), str.split).orders(self._n)))
        return [each.total() for each in scores], [each.items.tolist() for each in scores]

    def method(self) -> str:
        return "Bleu"


class Rouge:
    def compute_score(self, gts: Captions, res: Captions) -> tuple[float, Floats]:
        scores = overlap.rouge_l(Words(_corpus(gts, res), lambda text: text.split(" ")))
        return scores.total(), scores.items

    def method(self) -> str:
        return "Rouge"


class Cider:
    """With `frequencies`, any number of images can be scored, as for a reward in training."""

    def __init__(self, *, n: int = 4, sigma: float = 6.0, frequencies: Stored = None) -> None:
        self._n, self._sigma, self._frequencies = n, sigma, loaded(frequencies)

    def compute_score(self, gts: Captions, res: Captions) -> tuple[float, Floats]:
        orders = list(Words(_corpus(gts, res), str.split).orders(self._n))
        scores = overlap.cider(orders, self._frequencies, self._sigma)
        return scores.total(), scores.items

    def method(self) -> str:
        return "CIDEr"


class Metric:
    """Any one of semlens's metrics, such as "smurf" or "lens". It takes captions as they were written."""

    def __init__(self, name: str, device: str = "auto") -> None:
        if len(names := metric_names([name])) > 1:
            raise InputError(f"{name!r} names several metrics. Choose one of: {', '.join(names)}.")
        self._name, self._device = names[0], device

    def compute_score(self, gts: Captions, res: Captions) -> tuple[float, Floats]:
        scores = Scorer(_corpus(gts, res), None, self._device, False)[self._name]
        return scores.total(), scores.items

    def method(self) -> str:
        return self._name


class COCOEvalCap:
    """From two `pycocotools.coco.COCO` objects. `evaluate` fills `eval`, `imgToEval` and `evalImgs`."""

    def __init__(self, coco: Any, cocoRes: Any, metrics: Names = USUAL) -> None:
        self.coco, self.cocoRes, self.params, self._metrics = coco, cocoRes, {"image_id": coco.getImgIds()}, metrics
        self.eval: dict[str, float] = {}
        self.imgToEval: dict[Any, dict[str, Any]] = {}
        self.evalImgs: list[dict[str, Any]] = []

    def evaluate(self) -> None:
        ids = list(self.params["image_id"])
        if missing := [str(key) for key in ids if not self.cocoRes.imgToAnns.get(key)]:
            raise InputError(
                f"There is no result for the ids {listed(missing)} ({len(missing):,}). "
                "Set params['image_id'] = cocoRes.getImgIds()."
            )
        res, gts = ({key: source.imgToAnns.get(key, []) for key in ids} for source in (self.cocoRes, self.coco))
        found = caption_score(res, gts, metrics=self._metrics, progress=False)
        self.eval, items = _titled(found["corpus"]), zip(res, found["items"], strict=True)
        self.imgToEval = {key: {"image_id": key, **_titled(item)} for key, item in items}
        self.evalImgs = list(self.imgToEval.values())


def _titled(scores: Mapping[str, float]) -> dict[str, float]:
    return {_TITLES.get(name, name): value for name, value in scores.items()}


def _corpus(gts: Captions, res: Captions) -> Corpus:
    """In the order of `gts`."""
    if not (isinstance(gts, Mapping) and isinstance(res, Mapping)):
        raise InputError("Give gts and res as dictionaries, from an image's id to a list of captions.")
    if differing := sorted(gts.keys() ^ res.keys(), key=repr):
        raise InputError(f"Only one of gts and res has the ids {listed(differing)} ({len(differing):,}).")
    if not gts:
        raise InputError("gts and res are empty. Give each the captions of an image.")
    for key, references in gts.items():
        if not (_are_captions(references) and _are_captions(res[key]) and len(res[key]) == 1):
            raise InputError(f"For the id {key!r}, give res a list of one string, and gts a list of one or more.")
    return Corpus([res[key][0] for key in gts], list(gts.values()))


def _are_captions(value: object) -> bool:
    return isinstance(value, list | tuple) and bool(value) and all(map(str.__instancecheck__, value))
