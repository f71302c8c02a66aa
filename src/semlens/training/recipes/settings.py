"""The recipes by name, with what `--set` may change in each. A weight of 0 leaves its loss out."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

import msgspec

from semlens.core import InputError

Weight = Annotated[float, msgspec.Meta(ge=0, le=1000)]
Steps = Annotated[int, msgspec.Meta(ge=0, le=100)]
Size = Annotated[int, msgspec.Meta(ge=8, le=1024)]


class Recipe(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    # The usual steps, images a step, and learning rate.
    usual: ClassVar[tuple[int, int, float]]


class Answering(Recipe, kw_only=True):
    """`probes` are the kinds that it learns from."""

    usual = (800, 2, 3e-3)
    probes: ClassVar[tuple[str, ...]] = ("logic",)

    # The patches to a side at each level of the pyramid.
    levels: Annotated[str, msgspec.Meta(pattern=r"^[1-9](,[1-9]){0,5}$")] = "1,2,3"
    width: Size = 96

    def kinds(self) -> tuple[str, ...]:
        return self.probes


class LOL(Answering, kw_only=True):
    question_attention: Weight = 0.5
    logic_attention: Weight = 0.5
    frechet: Weight = 0.5


class Mutant(Answering, kw_only=True):
    mutations: Literal["both", "image", "question", "none"] = "both"
    projection: Weight = 1
    type_exposure: Weight = 1
    pairwise: Weight = 1

    def kinds(self) -> tuple[str, ...]:
        wanted = {"mutations": ("both", "image"), "questions": ("both", "question")}
        return tuple(kind for kind, modes in wanted.items() if self.mutations in modes)


class WeaQA(Answering, kw_only=True):
    usual = (400, 2, 3e-3)
    probes = ("captions",)


class Geometry(Answering, kw_only=True):
    probes = ("geometry",)

    centroid: Weight = 1
    relative: Weight = 1


class TTA(Answering, kw_only=True):
    adapt_steps: Steps = 8
    adapt_rate: Annotated[float, msgspec.Meta(gt=0, le=1)] = 3e-4


class Seeing(Recipe, kw_only=True):
    # Photos are squeezed to so many pixels a side. An array's images keep their size.
    size: Size = 64
    width: Size = 16


class AGAT(Seeing, kw_only=True):
    usual = (1500, 64, 3e-3)

    attributes: str = "rotation,scale,shift"
    # The range of each attribute, as a multiple of its usual one.
    strength: Annotated[float, msgspec.Meta(ge=0, le=4)] = 1
    # With no steps of search, attributes are drawn at random.
    search_steps: Steps = 2


class SEED(Seeing, kw_only=True):
    usual = (1500, 64, 3e-3)

    # Without one, the student only tells each image from the others.
    teacher: bool = True
    queue: Annotated[int, msgspec.Meta(ge=2, le=2**16)] = 2048
    teacher_temperature: Annotated[float, msgspec.Meta(gt=0, le=10)] = 0.01
    student_temperature: Annotated[float, msgspec.Meta(gt=0, le=10)] = 0.02


RECIPES: dict[str, type[Recipe]] = {
    own.__name__.lower(): own for own in (LOL, Mutant, WeaQA, Geometry, TTA, AGAT, SEED)
}


def recipe_of(name: str, changes: Mapping[str, Any]) -> Recipe:
    if (kind := RECIPES.get(name.strip().lower())) is None:
        raise InputError(f"--recipe cannot be {name!r:.80}. Choose from: {', '.join(RECIPES)}.")
    try:
        return msgspec.convert(dict(changes), kind, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(
            f"{name} cannot be set so: {error}. Its settings are: {', '.join(kind.__struct_fields__)}."
        ) from error


def name_of(recipe: Recipe) -> str:
    return type(recipe).__name__.lower()
