"""Relations checked against made-up pairs of images, by a reader that shares no code with the rewriter."""

import operator
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from semlens.language.rewriting import rewrite

NUMERALS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight"]
BOUNDS = {
    "exactly": operator.eq, "at least": operator.ge, "no fewer than": operator.ge, "at most": operator.le,
    "no more than": operator.le, "more than": operator.gt, "over": operator.gt, "fewer than": operator.lt,
    "less than": operator.lt, "not exactly": operator.ne,
}  # fmt: skip
SCOPES = {
    "the left image": lambda holds, left, right: holds(left),
    "each image": lambda holds, left, right: holds(left) and holds(right),
    "not every image": lambda holds, left, right: not (holds(left) and holds(right)),
    "one image": lambda holds, left, right: holds(left) or holds(right),
    "at least one image": lambda holds, left, right: holds(left) or holds(right),
    "any image": lambda holds, left, right: holds(left + right),
    "no image": lambda holds, left, right: not (holds(left) or holds(right)),
    None: lambda holds, left, right: holds(left + right),
}
SOME_IMAGE = ["one image", "at least one image", "one of the images", "at least one of the images"]
SAME = [
    (r"[.,]", ""), ("picture", "image"), ("the image on the left", "the left image"), ("foxes", "fox"),
    (r"(dog|cat|rabbit)s", r"\1"), (r"\b\d\b", lambda digit: NUMERALS[int(digit[0])]),
    (r"(\w+) or more", r"at least \1"),
    ("one of the images", "one image"),
    ("no fewer than one image", "one image"), ("depicts|contains|includes", "shows"), (r"\bare\b", "is"),
    (" anywhere", ""), (r"\b(?:a|some) ", "at least one "), ("nothing", "no thing"),
    ("something", "at least one thing"),
]  # fmt: skip
SCOPE = "|".join(filter(None, SCOPES))
CLAUSE = re.compile(
    rf"(?:(?:in )?(?P<before>{SCOPE}) )?(?P<denied>does not show )?(?:shows |there is )?"
    rf"(?:no|(?:(?P<bound>{'|'.join(BOUNDS)}) )?(?P<number>{'|'.join(NUMERALS)})) (?P<kind>dog|cat|fox|rabbit|thing)"
    rf"(?: is)?(?: (?P<posture>sitting|standing))?(?: in (?P<after>{SCOPE}))?"
)
KEEPS = {
    "equivalent": operator.eq,
    "opposite": operator.ne,
    "entailed": lambda before, after: after or not before,
    "contrary": lambda before, after: not (before and after),
}


def is_true(text, world, bare):
    """`bare` is how a numeral without a bound is read."""
    text = text.lower()
    for pattern, replacement in SAME:
        text = re.sub(pattern, replacement, text)
    if text.startswith("it is not true that "):
        return not is_true(text.removeprefix("it is not true that "), world, bare)
    if " with " in text:
        return all(is_true(part, world, bare) for part in text.split(" with "))
    clause = CLAUSE.fullmatch(text)
    assert clause, text

    def holds(animals):
        found = sum(clause["kind"] in (kind, "thing") and clause["posture"] in (pose, None) for kind, pose in animals)
        if not clause["number"]:
            return found == 0
        return BOUNDS[clause["bound"] or bare](found, NUMERALS.index(clause["number"])) != bool(clause["denied"])

    return SCOPES[clause["before"] or clause["after"]](holds, *world)


@st.composite
def statements(draw):
    number = draw(st.integers(1, 4))
    bound = draw(st.sampled_from(["", "exactly", "at least", "at most", "no more than", "more than", "fewer than"]))
    amount = draw(st.sampled_from([f"{bound} {NUMERALS[number]}", "no", "a" if number == 1 else "some"]))
    things = f"{amount} {draw(st.sampled_from(['dog', 'cat']))}{'s' * (number > 1)}"
    be, posture = "are" if number > 1 else "is", draw(st.sampled_from(["sitting", "standing"]))
    scope = draw(st.sampled_from(["the left image", "each image", *SOME_IMAGE]))
    forms = [
        f"there {be} {things}", f"{things} {be} {posture}", f"{scope} shows {things}",
        f"{scope} shows {things} {posture}",
        f"in {scope}, there {be} {things}", f"there {be} {things} in {scope}", f"in {scope}, {things} {be} {posture}",
    ]  # fmt: skip
    return " ".join(draw(st.sampled_from(forms)).split()).capitalize() + "."


animals = st.tuples(st.sampled_from(["dog", "dog", "cat", "cat", "fox"]), st.sampled_from(["sitting", "standing"]))
worlds = st.tuples(st.lists(animals, max_size=6), st.lists(animals, max_size=6))


@settings(max_examples=300)
@given(
    statements(), st.lists(worlds, min_size=6, max_size=6), st.integers(0, 99), st.sampled_from(["exactly", "at least"])
)
def test_relations_hold_in_every_world(statement, worlds, seed, bare):
    for made in rewrite(statement, seed=seed):
        for world in worlds:
            before, after = is_true(statement, world, bare), is_true(made["text"], world, bare)
            assert KEEPS[made["relation"]](before, after), (statement, made, world)
