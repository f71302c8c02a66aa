"""The soft-logic program of PSL-VQA: from priors and triples to scores and their evidence."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from semlens.knowledge.kinds import is_kind
from semlens.reasoning.explaining.likeness import Likeness
from semlens.reasoning.explaining.questions import FOCUS, TRAITS, Triple, asked_about
from semlens.softlogic import Program, Solution

type Triples = Mapping[Triple, float]

_SHOWN = 5
# The rules for candidates are so much heavier than those for answers, so that answers do not drag them down.
_STIFFER = 10
_KNOWN = {"Kind": "is a", "Denied": "does not go with"}


@cache
def program() -> Program:
    return Program(files("semlens.reasoning.explaining").joinpath("data/answering.psl").read_text(), "answering.psl")


def weighed(
    priors: Mapping[str, float],
    asked: Sequence[Triple],
    seen: Triples,
    likeness: Likeness,
    measured: Triples | None = None,
) -> dict[str, Any]:
    """The `candidates`, best first, and the `evidence`, strongest first. Of equals, the first prior wins."""
    priors = {**priors, **{word: 0.0 for *_, word in measured or () if word not in priors}}
    words, (observed, targets) = list(priors), _atoms(priors, asked, seen, likeness)
    solution = program().solve(observed | {"Measured": measured or {}}, targets)
    scores = dict(zip(words, solution.values("Answer").round(4).tolist(), strict=True))
    ranked = sorted(words, key=lambda word: -scores[word])[:_SHOWN]
    evidence = [item for word in ranked for item in _evidence(word, solution)]
    idle = [triple for triple in measured or () if all(item["source"] != "detector" for item in evidence)]
    evidence += [{"answer": t[2], "triple": list(t), "source": "detector", "force": 0.0} for t in idle]
    return {
        "candidates": [{"answer": word, "prior": round(priors[word], 4), "score": scores[word]} for word in ranked],
        "evidence": sorted(evidence, key=lambda item: (item["answer"] != ranked[0], -abs(item["force"]))),
    }


def _atoms(
    priors: Mapping[str, float], asked: Sequence[Triple], seen: Triples, likeness: Likeness
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The observed atoms and the targets of `data/answering.psl`."""
    words, best = list(priors), max(priors.values())
    about = asked_about(asked)
    ends = list(dict.fromkeys(end for triple in seen for end in triple[::2]))
    relations = likeness.same({triple[1] for triple in asked}, {triple[1] for triple in seen})
    same = likeness.same([*about, *words], ends) | relations
    concerned = {end: share for (name, end), share in same.items() if name in about and end in ends}
    # Only what a thing is can be guessed from its company, and what the question names is no answer.
    telling = [
        t for t in seen if t[2] in concerned and t[1] not in TRAITS and any(own[1:] == ("is", FOCUS) for own in asked)
    ]
    named = [end for triple in asked for end in triple[::2]]
    fresh = [word for word in words if not any(is_kind(end, word) for end in named)]
    near = likeness.near(fresh, list(dict.fromkeys(end for t in telling for end in t[::2]))) if telling else {}
    listed = [(z, *t) for z in fresh for t in telling if near[z, t[0]] + near[z, t[2]] > 1]
    observed = {
        "Word": {word: prior / best for word, prior in priors.items()},
        "Unsure": {FOCUS: min(max(2.5 * (1 - best), 0), 1)},
        "Asked": asked,
        "Seen": seen,
        "Shown": [end for triple in seen if triple[1] not in TRAITS for end in triple[::2] if end not in about],
        "About": concerned | dict.fromkeys(about, 1.0),
        "Near": near,
        "Listed": listed,
        "Same": same,
        "Kind": {(word, name): likeness.kind(word, name) for word in words for name in about},
        "Denied": {(word, name): likeness.knowledge.denial(word, name) for word in words for name in about},
    }
    return observed, {"Answer": words, "Candidate": words, "Attached": listed}


def _evidence(word: str, solution: Solution) -> list[dict[str, Any]]:
    """The triples of the picture and the facts that push on a word, with their summed forces."""
    forces = defaultdict[tuple[str, tuple[str, ...]], float](float)
    pushes = solution.explain("Candidate", word)["rules"]
    raising = (push | {"force": push["force"] / _STIFFER} for push in pushes if push["force"] > 0)
    for push in (*solution.explain("Answer", word)["rules"], *raising):
        for predicate, *constants, _ in push["atoms"]:
            if predicate in ("Seen", "Attached"):
                forces["picture", tuple(constants[-3:])] += push["force"]
            elif predicate == "Measured":
                forces["detector", tuple(constants)] += push["force"]
            elif predicate == "Shown":
                forces["picture", ("picture", "shows", constants[0])] += push["force"]
            elif predicate in _KNOWN:
                forces["knowledge", (constants[0], _KNOWN[predicate], constants[1])] += push["force"]
    return [
        {"answer": word, "triple": list(triple), "source": source, "force": round(force, 4)}
        for (source, triple), force in forces.items()
    ]
