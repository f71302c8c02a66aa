"""Questions from captions, after WeaQA (Banerjee et al., 2021) and VQA-Supplement (Gokhale et al., 2020)."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, permutations, zip_longest

from semlens.core import And, Atom, Constraint, Formula, Or, Probe, Query, Rule, yes_or_no
from semlens.formats import Sample
from semlens.language.questioning.wording import there_is, worded
from semlens.language.words import sentence
from semlens.probes.caption_claims import CAPTION, Judged, contraries, exchanged_claims
from semlens.probes.caption_questions import Asked, open_questions
from semlens.probes.caption_traits import traits
from semlens.probes.context import Context
from semlens.probes.forms import Form
from semlens.probes.testimony import Testimony

ABOUT = (
    "The model is asked what the image's captions say, and what they rule out. Each answer is set against the same "
    "question in other words, its negation, a contrary claim, or the claim joined to a caption."
)
NEEDS = "captions"
FAMILIES = {
    "yes_no": ("Yes or no", "what a caption says, of this image or another"),
    "object": ("Object", "what is the man riding?"),
    "count": ("Count", "how many zebras are there?"),
    "colour": ("Colour", "what color is the bus?"),
    "who": ("Who", "who is holding an umbrella?"),
    "what": ("What", "which animal or vehicle, or what someone is doing"),
    "where": ("Where", "the room or setting"),
    "when": ("When", "the time of day"),
    "reworded": ("Other words", "the same question, asked another way"),
    "negated": ("Negation", "there is no man riding a horse"),
    "contrary": ("Contraries", "two colours, counts, postures or times, not both true"),
    "entailed": ("Entailment", "if a man is riding a horse, there is a horse"),
    "and_caption": ("And a caption", "Q and C, with Q perhaps negated"),
    "or_caption": ("Or a caption", "Q or C, with Q perhaps negated"),
}

_Q, _C = Atom("Q"), Atom("C")
_SUPPLEMENT = [Form(f"{kind.word}_caption", kind((first, _C))) for first in (_Q, ~_Q) for kind in (And, Or)]
# One query in this many is kept for the caption forms.
_SUPPLEMENT_SHARE = 6


def suits(sample: Sample, asking: bool) -> bool:
    return bool(sample.captions)


def generate(context: Context) -> list[Probe]:
    testimony, rng = Testimony(context.evidence, context.declined), context.rng
    found, balanced = list(traits(testimony)), context.must_balance
    asked = [
        (Asked(trait.family, trait.family, trait.questions, trait.value, trait.false), trait.parent)
        for trait in found
        if trait.questions
    ]
    # One of each form is enough: the rest mostly ask the same thing in another caption's words.
    asked += {question.form: (question, parent) for question, parent in open_questions(testimony)}.values()
    families: defaultdict[str, list[tuple[Asked, str] | list[Judged]]] = defaultdict(list)
    for item in asked:
        families[item[0].family].append(item)
    families["contrary"] += filter(None, (contraries(trait, balanced, rng) for trait in found))
    families["yes_no"] += exchanged_claims(context, testimony)

    draft = _Draft(context, context.budget - context.budget // _SUPPLEMENT_SHARE)
    for unit in chain.from_iterable(zip_longest(*rng.sample(list(families.values()), len(families)))):
        if isinstance(unit, list):
            draft.add_claims(rng.sample(unit, len(unit)))
        elif unit:
            draft.add_open(*unit)
    draft.room = context.budget
    draft.add_supplement()
    if not draft.queries:
        return []
    constraint = Constraint(len(draft.queries), tuple(draft.rules))
    return [Probe("captions", f"{context.image}#captions", tuple(draft.queries.values()), constraint)]


class _Draft:
    """Every plain query is followed at once by one that a rule ties to it, so that any budget leaves a rule."""

    def __init__(self, context: Context, room: int) -> None:
        self.room, self._context, self._rng = room, context, context.rng
        self.queries: dict[str, Query] = {}
        self.rules: list[Rule] = []
        self._plain: dict[int, Judged] = {}

    def add_open(self, asked: Asked, parent: str) -> None:
        wrong, at = self._rng.choice(asked.wrong) if asked.wrong else None, len(self.queries)
        first, second = (
            Query(
                (self._context.image,), sentence(text), (), asked.answer, family, asked.form, parent=parent, wrong=wrong
            )
            for text, family in zip(asked.wordings, (asked.family, "reworded"), strict=True)
        )
        if self._add(first):
            self._add(second, Atom(at))

    def add_claims(self, claims: list[Judged]) -> None:
        """A pair of contraries, or else claims that stand by themselves."""
        contrary = claims[0].form != CAPTION
        for judged in claims[:1] if contrary else claims:
            at = len(self.queries)
            if not self._ask(worded(Atom(judged.claim)), judged.true, "yes_no", judged.form, judged):
                continue
            self._plain[at] = judged
            if contrary:
                other = claims[1]
                self._ask(worded(Atom(other.claim)), other.true, "contrary", other.form, other, ~Atom(at), only=False)
            self._add_derived(judged, at)

    def add_supplement(self) -> None:
        for form in self._rng.sample(_SUPPLEMENT, len(_SUPPLEMENT)):
            sides: tuple[list[Formula[int]], list[Formula[int]]] = [], []
            for formula in self._fillings(form):
                sides[bool(formula.evaluate(lambda at: self._plain[at].true))].append(formula)
            # A toss decides the answer, so a form that could come out only one way here is left out.
            if all(sides) or (any(sides) and not self._context.must_balance):
                true = bool(self._rng.getrandbits(1)) if all(sides) else bool(sides[True])
                formula = self._rng.choice(sides[true])
                text = worded(formula.substitute(lambda at: self._plain[at].claim), self._context.wording)
                self._ask(text, true, form.family, form.name, self._plain[formula.atoms()[-1]], formula)

    def _fillings(self, form: Form) -> Iterator[Formula[int]]:
        for (first, question), (second, caption) in permutations(self._plain.items(), 2):
            if caption.form == CAPTION and not (question.topic <= caption.topic or caption.topic <= question.topic):
                yield form.formula.substitute({"Q": first, "C": second}.__getitem__)

    def _add_derived(self, judged: Judged, at: int) -> None:
        claim, true, form = judged.claim, judged.true, judged.form
        ways = ["negated", "reworded", *["entailed"] * bool(judged.needs)]
        for way in self._rng.sample(ways, len(ways) if self._context.view else 1):
            if way == "negated":
                self._ask(worded(~Atom(claim), self._context.wording), not true, way, f"not {form}", judged, ~Atom(at))
            elif way == "reworded":
                self._ask(sentence(claim.reworded), true, way, f"{form} reworded", judged, Atom(at))
            elif judged.needs:
                self._ask(worded(Atom(there_is(judged.needs.name))), true, way, "thing", judged, Atom(at), only=True)

    def _ask(
        self,
        text: str,
        true: bool,
        family: str,
        form: str,
        source: Judged,
        formula: Formula[int] | None = None,
        only: bool | None = None,
    ) -> bool:
        query = Query(
            (self._context.image,), text, label=yes_or_no(true), family=family, form=form, parent=source.parent
        )
        return self._add(query, formula, only)

    def _add(self, query: Query, formula: Formula[int] | None = None, only: bool | None = None) -> bool:
        if len(self.queries) >= self.room or query.text in self.queries:
            return False
        if formula is not None:
            self.rules.append(Rule(len(self.queries), formula, only))
        self.queries[query.text] = query
        return True
