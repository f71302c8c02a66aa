"""Noticing, before a run continues, that a model with no trustworthy revision has changed."""

from collections.abc import Callable, Iterable, Sequence

from semlens.auditing.answer_cache import CachedView, PhotoView, store_key
from semlens.core import ImageError, RunError
from semlens.formats import Photo, Sample
from semlens.models import Answerer, OpenQuestion, reply
from semlens.runtime import RunStore

_QUESTIONS = 8

Said = float | str | None


def check_unchanged(model: Answerer, samples: Iterable[Sample], store: RunStore, out: object) -> None:
    """Ask some stored questions again, and refuse if the answers are firmly different.

    A server's answers wander with its cache and its batches, so there most must have moved, and moved further.
    """
    served = model.info.served
    images, tolerance = (1, 0.05) if served else (3, 1e-3)
    for sample in samples:
        try:
            photo = Photo(sample.read())
            stored, ask = _stored_questions(PhotoView(photo, model, store.get(store_key(photo, model.info))), sample)
        except ImageError:
            continue
        if not stored:
            continue
        now = ask()
        if _differing(now, stored, tolerance) > (len(stored) // 2 if served else 0):
            # A model that samples its answers differs from itself too, and then nothing can be concluded.
            if not any(_differing(now, ask(), tolerance) for _ in range(4 if served else 2)):
                raise RunError(
                    f"{out} holds another run: {model.info.name} now answers differently about {sample.name}. "
                    "Choose another --out."
                )
            return
        if not (images := images - 1):
            return


def _stored_questions(view: CachedView, sample: Sample) -> tuple[Sequence[Said], Callable[[], Sequence[Said]]]:
    """What was said to a few of an image's questions, and a way to ask them again."""
    if answers := view.known:
        questions = list(answers)[:: -(-len(answers) // _QUESTIONS)]
        return [answers[q].probability for q in questions], lambda: [a.probability for a in view.look().ask(questions)]
    replies = view.known_replies
    own = [OpenQuestion(q.text, q.options) for q in sample.questions]
    asked = [question for question in own if str(question) in replies][:_QUESTIONS]
    return [replies[str(question)] for question in asked], lambda: reply(view.look(), asked)


def _differing(first: Sequence[Said], second: Sequence[Said], tolerance: float) -> int:
    return sum(
        abs(a - b) >= tolerance if isinstance(a, float) and isinstance(b, float) else a != b
        for a, b in zip(first, second, strict=True)
    )
