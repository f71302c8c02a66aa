"""Labels from the model's own confident answers, for images that have none.

They come from the model as it was before training, so they cannot drift with it. Names are asked about as often where
it denies them as where it sees them, so neither one answer nor the words alone can fit them.
"""

import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from semlens.auditing.rows import put
from semlens.core import YES_NO, Atom, Edit, InputError, Probe
from semlens.knowledge import related
from semlens.language import Noun, question
from semlens.models import View, WritingView
from semlens.probes import Subject
from semlens.training.lessons import as_written

# The probability of yes for each name that was asked about.
Beliefs = Mapping[str, float]

# Small models miss far more than they invent, so a no has to be surer than a yes.
SURE_YES, SURE_NO = 0.7, 0.05
# The names that each image is asked about: those that the model suggests, the commonest, and some of the rest.
_SUGGESTED, _COMMON, _RARE = 16, 40, 16
_MAJORITY = 2 / 3
# With less than this share of yeses or of noes, one answer would fit the labels.
_LEAST_MINORITY = 0.05


def survey(view: View, vocabulary: Sequence[Noun], rng: random.Random) -> dict[str, float]:
    names = {name.text: name for name in vocabulary}
    asked = list(names)
    if len(rest := asked[_COMMON:]) > _SUGGESTED + _RARE:
        suggested = view.suggest(asked, _SUGGESTED) or []
        asked = list(dict.fromkeys([*asked[:_COMMON], *suggested, *rng.sample(rest, _RARE)]))
    answers = view.ask([question(Atom(names[text])) for text in asked])
    return {text: a.probability for text, a in zip(asked, answers, strict=True) if a.probability is not None}


class SelfLabeller:
    """Chooses the subjects of logic probes from the surveys of all images."""

    def __init__(self, surveys: Iterable[Beliefs], vocabulary: Sequence[Noun]) -> None:
        self._names = {name.text: name for name in vocabulary}
        self._seen, self._denied = Counter[str](), Counter[str]()
        for beliefs in surveys:
            self._seen.update(text for text, belief in beliefs.items() if belief >= SURE_YES)
            self._denied.update(text for text, belief in beliefs.items() if belief <= SURE_NO)

    def subjects(self, beliefs: Beliefs, pairs: int, rng: random.Random) -> list[Subject]:
        """Up to `pairs` things that the model is sure of, and as many that it is sure are absent."""
        seen = {text: 1.0 for text, belief in beliefs.items() if belief >= SURE_YES}
        likely = [self._names[text] for text, belief in beliefs.items() if belief > 0.5]
        denied = {
            text: (self._seen[text] + 0.1) / self._denied[text]
            for text, belief in beliefs.items()
            if belief <= SURE_NO and not any(related(self._names[text], other) for other in likely)
        }
        present = self._drawn(seen, pairs, rng)
        absent = self._drawn(denied, max(len(present), 1), rng)
        return [Subject(name, name in present, True) for name in (*present[: len(absent) + 1], *absent)]

    def _drawn(self, weights: dict[str, float], count: int, rng: random.Random) -> list[Noun]:
        drawn: list[Noun] = []
        for text in sorted(weights, key=lambda text: rng.expovariate(weights[text])):
            if len(drawn) < count and not any(related(self._names[text], other) for other in drawn):
                drawn.append(self._names[text])
        return drawn


def guesses(probe: Probe, views: Mapping[Edit | None, WritingView]) -> dict[int, str | None]:
    """By place, the model's answer to each plain query that has no label, or None where it is not confident."""
    rules, queries = probe.constraint.rules, probe.queries
    plain = {place for place, query in enumerate(queries) if not query.label} - {rule.target for rule in rules}
    polar = sorted(place for place in plain if queries[place].choices == YES_NO)
    guessed: dict[int, str | None] = {}
    for place, said in zip(polar, put(views.__getitem__, [queries[place] for place in polar]), strict=True):
        guessed[place] = None if said.probability is None or SURE_NO < said.probability < SURE_YES else said.answer
    for place in sorted(plain.difference(polar)):
        # A reply in words is confident if it survives being asked in other ways.
        if others := [queries[rule.target] for rule in rules if rule.formula == Atom(place)]:
            replies = put(views.__getitem__, [queries[place], *others])
            [(answer, votes)] = Counter(said.answer for said in replies).most_common(1)
            if answer and not queries[place].choices:
                answer = as_written(answer, (said.text for said in replies))
            guessed[place] = answer if votes >= _MAJORITY * len(replies) else None
    return guessed


def balancing_weights(yeses: int, noes: int) -> tuple[float, float]:
    """Weights for the guessed noes and yeses, under which each counts for half."""
    if min(yeses, noes) < _LEAST_MINORITY * (yeses + noes):
        raise InputError(
            f"The model is sure of {yeses:,} yeses and {noes:,} noes on these images, so learning from itself would "
            f"teach it to say {'yes' if yeses > noes else 'no'} to everything. Name things that some images show and "
            "others lack with --vocabulary, or give labels."
        )
    return (yeses + noes) / (2 * noes or 1), (yeses + noes) / (2 * yeses or 1)
