"""The user's own questions as queries, with the label that their answers support."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

from semlens.core import YES_NO, Constraint, Probe, Query, yes_or_no
from semlens.formats import Question
from semlens.language import is_yes_no
from semlens.models import OpenQuestion, normalise, read_reply

# Where more annotators than this differ on yes or no, the question has no label, and nor has what is built on it.
_DISSENT = 0.1
_SHORT_FORMS = {"y": "yes", "1": "yes", "t": "yes", "n": "no", "0": "no", "f": "no"}


def choices(question: Question) -> tuple[str, ...]:
    """The text decides how a question is asked. Its answers do not, since that would give them away."""
    if question.options:
        return YES_NO if sorted(map(normalise, question.options)) == sorted(YES_NO) else question.options
    return YES_NO if is_yes_no(question.text) else ()


def references(question: Question) -> list[str]:
    """The question's answers, spelled as the model's will be."""
    kind = choices(question)
    if kind == YES_NO:
        return [_yes_or_no(answer) for answer in question.answers]
    return list(question.answers if kind else map(normalise, question.answers))


def given_query(image: str, question: Question) -> Query:
    kind, answers = choices(question), references(question)
    label, votes = Counter(answers).most_common(1)[0] if answers else (None, 0)
    if (kind and label not in kind) or (kind == YES_NO and len(answers) - votes > _DISSENT * len(answers)):
        label = None
    text = question.text if kind in (YES_NO, ()) else str(OpenQuestion(question.text, kind))
    return Query((image,), text, kind, label, source=question)


def remaining(image: str, questions: Sequence[Question], probes: Iterable[Probe]) -> list[Probe]:
    """A probe with no rules for the questions that no other probe holds, so that every one is asked."""
    left = Counter[Hashable](questions) - Counter(query.source for probe in probes for query in probe.queries)
    queries = tuple(given_query(image, question) for question in left.elements() if isinstance(question, Question))
    return [Probe("given", f"{image}#given", queries, Constraint(len(queries), ()))] if queries else []


def _yes_or_no(answer: str) -> str:
    short = normalise(answer)
    return _SHORT_FORMS.get(short) or (short if short in YES_NO else yes_or_no(read_reply(answer).yes) or short)
