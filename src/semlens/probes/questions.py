"""Mutations of the user's own questions, after MUTANT (Gokhale et al., EMNLP 2020)."""

from collections.abc import Iterator
from dataclasses import replace

from semlens.core import YES_NO, Atom, Constraint, Probe, Query, Rule
from semlens.formats import Question, Sample
from semlens.knowledge import everyday, related
from semlens.language import Noun, compose, parse, question
from semlens.language.mutating import coloured, is_sound, masked, slots
from semlens.models import OpenQuestion
from semlens.probes.context import Context
from semlens.probes.given import agreed_query, choices, references

ABOUT = "Your own questions are negated, or have a word exchanged or masked, which settles their new answers."
NEEDS = "questions of your own, with answers unless a model is audited"
FAMILIES = {
    "negation": ("Negated", "the opposite question"),
    "indefinite": ("Made indefinite", '"a dog" for "the dog", which a yes carries over to'),
    "substitution": ("Noun exchanged", "for a thing that is not there"),
    "colour": ("Colour exchanged", "for one that the thing does not have"),
    "negated_choice": ("Open question negated", "which of two is not its colour"),
    "masking": ("Masked", "the subject is hidden, so the answer is unknown"),
}

# For each colour, those that nobody would take it for. Most things have some black, white, gray or brown on them.
_FAR = {
    "red": "blue green", "orange": "blue green purple", "yellow": "blue purple pink", "green": "red purple pink orange",
    "blue": "orange red yellow pink", "purple": "yellow green orange", "pink": "green blue yellow",
    "brown": "blue purple", "white": "purple orange green red", "black": "yellow green pink orange blue",
    "gray": "yellow red green orange", "silver": "yellow red green orange",
}  # fmt: skip
_USUAL = {"red": 28, "blue": 28, "green": 18, "yellow": 12, "orange": 6, "pink": 5, "purple": 3}
# People differ on which of these a thing is.
_DULL = ("brown", "white", "black", "gray", "silver")
_UNKNOWN = "can't say"


def suits(sample: Sample, asking: bool) -> bool:
    return any((asking or given.answers) and choices(given) in (YES_NO, ()) for given in sample.questions)


def generate(context: Context) -> list[Probe]:
    probes, room = [], context.budget
    numbered = [item for item in enumerate(context.questions, 1) if choices(item[1]) in (YES_NO, ())]
    for number, given in context.rng.sample(numbered, len(numbered)):
        draft = _Draft(context, given, room)
        if draft.original.label is None and context.view is None:
            context.declined["no label"] += 1
        elif not is_sound(given.text):
            context.declined["question has a slip or an unknown word"] += 1
        elif room > 0:
            for mutate in context.rng.sample([draft.negate, draft.substitute, draft.recolour, draft.mask], 4):
                mutate()
            if (made := len(draft.queries) - 1) == 0:
                context.declined["question has no safe mutation"] += 1
                continue
            room -= made
            constraint = Constraint(len(draft.queries), tuple(draft.rules))
            probes.append(Probe("questions", f"{context.image}#questions-{number}", tuple(draft.queries), constraint))
    return probes


class _Draft:
    def __init__(self, context: Context, given: Question, room: int) -> None:
        self._context, self._answers, self._room = context, references(given), room
        self.original = agreed_query(context.image, given)
        self.queries = [self.original]
        self.rules: list[Rule] = []
        self._is_plain = self.original.choices == YES_NO and isinstance(parse(self.original.text), Atom)

    def negate(self) -> None:
        if self._is_plain and self._fits(1) and (text := compose(~Atom(self.original.text), self._context.wording)):
            label = {"yes": "no", "no": "yes"}.get(self.original.label or "")
            self.rules.append(Rule(self._add(text, label, "negation", "not Q"), ~Atom(0)))

    def substitute(self) -> None:
        context, asking = self._context, self._context.view is not None
        found = list(slots(self.original.text, lambda name: everyday().category_of(name) in everyday().swaps))
        if not (found and self._is_plain and self._fits(2 + asking)):
            return
        if self.original.label != "yes" and not asking:  # Each no of this form goes with a yes.
            return
        slot = context.rng.choice(found)
        others = list(self._others(everyday().category_of(slot.name)))
        if not (absent := list(filter(context.evidence.lacks, others))) and not (asking and others):
            context.declined["no like thing is surely absent"] += 1
            return
        other = (absent or others)[0]
        if slot.determiner not in ("a", "an", "any"):
            label = "yes" if self.original.label == "yes" else None
            self.rules.append(Rule(self._add(slot.filled(), label, "indefinite", "Q of a thing"), Atom(0), only=True))
        label = "no" if absent else None
        changed = self._add(slot.filled(other), label, "substitution", "Q of a thing")
        if asking and (exists := question(Atom(other))) != self.queries[changed].text:
            self.rules.append(Rule(changed, Atom(self._add(exists, label, "plain", "A")), only=False))

    def recolour(self) -> None:
        if (found := coloured(self.original.text)) is None or not self._fits(3):
            return
        thing, named = found
        colour = (named if self.original.label == "yes" else None) if named else self.original.label
        if (colour := "gray" if colour == "grey" else colour) not in _FAR:
            return
        if colour in _DULL and self._context.must_balance:  # These could only ever be asked with a yes.
            return
        said = " ".join(self._answers).split()
        if not named and "and" in said:
            self._context.declined["answers differ on the colour"] += 1
            return
        far = [other for other in _FAR[colour].split() if other not in said]
        # Drawn as true colours come, and dropped if it is not far, each colour is as often false as true.
        drawn = list(_USUAL) if self._context.must_balance else far
        if not far or (other := self._context.rng.choices(drawn, [_USUAL[c] for c in drawn])[0]) not in far:
            return
        true = 0 if named else self._add(thing.question(colour), "yes", "colour", "is it this colour")
        false = self._add(thing.question(other), "no", "colour", "is it this colour")
        self.rules.append(Rule(false, ~Atom(true), only=False))
        if not named and colour not in _DULL:
            options = tuple(self._context.rng.sample([colour, other], 2))
            text = str(OpenQuestion(f"What is not the color of {thing.thing}?", options))
            self._add(text, other, "negated_choice", "what is not", options)

    def mask(self) -> None:
        if not self._fits(1) or (found := masked(self.original.text)) is None:
            return
        (text, label), was = found, self.original.label
        if was == "no" and any(word in text.split()[3:] for word in ("the", "a", "an")):
            return  # Nothing can be holding a frisbee that is not there, whatever the mask hides.
        if self._context.view is None:
            self._add(text, label, "masking", "masked", (), wrong=was)
        elif was or self.original.choices:
            # A model that was not trained on masks can only be expected to choose this answer, not to think of it.
            options = [*(self.original.choices or [was or ""]), _UNKNOWN]
            order = tuple(self._context.rng.sample(options, len(options)))
            self._add(str(OpenQuestion(text, order)), _UNKNOWN, "masking", "masked", order)

    def _others(self, name: Noun) -> Iterator[Noun]:
        """Things like this one. Those that the partners show come first, since they are asked about there too."""
        rng, shown = self._context.rng, {other for partner in self._context.partners for other in partner.shows}
        line = [other for other in everyday().swaps[name] if not related(name, other)]
        yield from sorted(rng.sample(line, len(line)), key=lambda other: other not in shown)

    def _fits(self, count: int) -> bool:
        return len(self.queries) - 1 + count <= self._room

    def _add(
        self,
        text: str,
        label: str | None,
        family: str,
        form: str,
        options: tuple[str, ...] = YES_NO,
        wrong: str | None = None,
    ) -> int:
        made = Query(self.original.images, text, options, label, family, form, wrong=wrong)
        self.queries.append(made if family == "plain" else replace(made, parent=self.original.text))
        return len(self.queries) - 1
