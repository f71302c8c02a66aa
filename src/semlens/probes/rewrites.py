"""Rewrite probes: a statement, and other wordings that keep or invert its truth."""

import random
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from semlens.core import Constraint, Probe, Query, yes_or_no
from semlens.formats import Sample
from semlens.language.rewriting import Rewrite, every_rewrite
from semlens.language.rewriting.questions import as_question, askable
from semlens.language.rewriting.relations import as_rule
from semlens.probes.context import Context
from semlens.probes.contrasts import Case, Contrast, count_contrast, counted, exchanged, twinned
from semlens.probes.statements import sure_counts, true_statements

ABOUT = (
    'The model is asked whether a statement is true ("A girl is carrying a ladder"), then whether its rewrites are. '
    "Its first answer settles many of the others, whatever the picture shows."
)
NEEDS = "captions or labelled objects"
FAMILIES = {
    "noun_antonym": ("Noun antonym", "a cat, with no dog anywhere"),
    "verb_antonym": ("Verb antonym", "sitting for standing"),
    "comparative_antonym": ("Comparative antonym", "smaller for larger, fewer than for at least"),
    "number_inverting": ("Another number", "exactly one for two"),
    "pronoun_inverting": ("Denying pronoun", "nobody for a girl"),
    "subject_object_swap": ("Subject and object swapped", "B is behind A"),
    "negation": ("Negated statement", "no, not, it is false that"),
    "noun_synonym": ("Noun synonym", "sofa for couch"),
    "verb_synonym": ("Verb synonym", "leaps for jumps"),
    "comparative_synonym": ("Comparative synonym", "bigger for larger"),
    "number_preserving": ("The same number", "2 for two, or a looser bound"),
    "pronoun_preserving": ("Vaguer pronoun", "someone for a girl"),
    "paraphrase": ("Paraphrase", "the passive, a converse, there is"),
}

_MOST_REWRITES = 5
# Nearly every statement can be negated. Where there is a choice only this share are, to leave room for the rest.
_NEGATED = 0.4
_TELLTALE = re.compile(
    r"\b(?:not true|with no|nobody|nothing|someone|something|no (?:fewer|more) than|not|no|exactly|at least|at most"
    r"|or more|more|fewer|being)\b"
)
_INFLECTED = frozenset(["a", "an", "is", "are"])


class _Option(NamedTuple):
    made: Rewrite
    label: bool | None


def suits(sample: Sample, asking: bool) -> bool:
    return bool(sample.captions) or sample.scene is not None


def generate(context: Context) -> list[Probe]:
    own, rng, partners = context.evidence, context.rng, context.partners
    balanced = context.must_balance
    statements = true_statements(own, context.declined)
    upright = context.scene is not None and context.photo.fits(context.scene)
    contrasts = [*exchanged(own, partners, rng), *counted(own, partners, rng), *twinned(own, statements, upright, rng)]
    if not balanced:
        contrasts += [Contrast(Case(said, True), None) for said in statements]
        contrasts += [count_contrast(name, number, number + 1, rng) for name, number in sure_counts(own).items()]
    if context.view is not None and context.scene is None:
        # Nothing rules these out, so they have no label. Most are false, which a model that only says yes will show.
        borrowed = [said for partner in partners for said in true_statements(partner, Counter())]
        contrasts += [
            Contrast(Case(said, None), None) for said in rng.sample(borrowed, min(len(borrowed), len(statements)))
        ]
    rng.shuffle(contrasts)
    offers: dict[str, tuple[Case, list[_Option]]] = {}
    for each in contrasts:
        if options := _options(each, balanced, context.view is not None, rng):
            offers.setdefault(each.asked.statement.text, (each.asked, []))[1].extend(options)
    probes = _chosen(context, list(offers.values()))
    if not probes:
        context.declined["no statement that is true of one image and surely false of another"] += 1
    return probes


def _options(contrast: Contrast, balanced: bool, asking: bool, rng: random.Random) -> list[_Option]:
    """At most one rewrite by each transformation. If `balanced`, its counterpart has the other label."""
    asked, other = contrast
    options = _labelled(asked)
    if balanced and other:
        shared = _INFLECTED.union(asked.statement.text.split(), other.statement.text.split())

        def wording(made: Rewrite) -> tuple[str, frozenset[str]]:
            return made["transformation"], frozenset(made["text"].replace(",", "").split()) - shared

        answering = {(wording(made), not truth) for made, truth in _labelled(other) if truth is not None}
        options = [option for option in options if (wording(option.made), option.label) in answering]
    elif not asking:
        options = [option for option in options if option.label is not None]
    rng.shuffle(options)
    chosen = {option.made["transformation"]: option for option in options}
    if balanced and len(chosen) > 1 and rng.random() > _NEGATED:
        chosen.pop("negation", None)
    return list(chosen.values())


def _labelled(case: Case) -> list[_Option]:
    rewrites = every_rewrite(case.statement.text)
    return [_Option(made, case.label(made)) for made in rewrites if askable(made["text"])]


def _chosen(context: Context, offers: list[tuple[Case, list[_Option]]]) -> list[Probe]:
    """Within the budget, the transformations that have been used least go first."""
    used, asked, probes = Counter[str](), set[str](), list[Probe]()

    def uses(option: _Option) -> int:
        return used[option.made["transformation"]]

    while offers and (room := context.budget - len(asked)) > 1:
        case, options = best = min(offers, key=lambda offer: min(map(uses, offer[1])))
        offers.remove(best)
        fresh = {option.made["text"]: option for option in options if option.made["text"] not in asked}
        if fresh and case.statement.text not in asked:
            taken = sorted(fresh.values(), key=uses)[: min(room - 1, _MOST_REWRITES)]
            used.update(option.made["transformation"] for option in taken)
            asked.update([case.statement.text], (option.made["text"] for option in taken))
            probes.append(_probe(context.image, len(probes) + 1, case, taken))
    return probes


def _probe(image: str, number: int, case: Case, options: Sequence[_Option]) -> Probe:
    text, parent = case.statement
    queries = [_query(image, text, case.truth, "plain", parent)]
    queries += [_query(image, made["text"], truth, made["transformation"]) for made, truth in options]
    rules = tuple(as_rule(target, made["relation"]) for target, (made, _) in enumerate(options, 1))
    return Probe("rewrites", f"{image}#rewrites-{number}", tuple(queries), Constraint(len(queries), rules))


def _query(image: str, text: str, truth: bool | None, family: str, parent: str | None = None) -> Query:
    telltale = _TELLTALE.search(text)
    form = ("statement" if family == "plain" else family) + (f": {telltale[0]}" if telltale else "")
    return Query((image,), as_question(text), label=yes_or_no(truth), family=family, form=form, parent=parent)
