"""POST /augment: one image and its labels to labelled probes."""

from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from semlens.augmentation.augmenter import Augmenter
from semlens.augmentation.examples import Example
from semlens.augmentation.job import Job
from semlens.core import ImageError
from semlens.formats import Photo
from semlens.probes import Tools, check_draw
from semlens.probes.detection import detected_scene
from semlens.service.errors import invalid
from semlens.service.fields import EXAMPLE_IMAGE, Budget, ImageData, Kinds, Seed, example, schema_of
from semlens.service.forms import UploadRoute, form_schema
from semlens.service.images import data_uri
from semlens.service.kinds import kinds_for
from semlens.service.labels import Labels
from semlens.service.workshop import Shared

router = APIRouter(route_class=UploadRoute)

AugmentedRow = schema_of(Example, "AugmentedRow", "A labelled question, as in the metadata.jsonl of an export.")


class AugmentRequest(Labels):
    model_config = example(
        image=EXAMPLE_IMAGE,
        captions=["A black dog is lying on a white sofa."],
        objects=[{"name": "dog", "box": [10, 10, 30, 30]}],
        absent=["cat", "umbrella"],
        probes=["logic"],
    )

    image: ImageData
    probes: Kinds = Field([])
    questions_per_image: Budget | None = Field(None, description="The most in all. If null, 48 for each kind.")
    wording: Literal["clear", "paper"] = "clear"
    seed: Seed = 0


class Augmentation(BaseModel):
    probes: list[str] = Field(description="The kinds that were run.")
    detected: bool = Field(description="Whether the objects came from the server's detector, so are model-labelled.")
    rows: list[AugmentedRow]  # type: ignore[valid-type]
    images: dict[str, str] = Field(description="A data: URI for each `file_name` among the rows.")
    declined: dict[str, int] = Field(description="What was not made because its label was in doubt, by reason.")


@router.post("/augment", openapi_extra=form_schema(AugmentRequest))
async def augment(body: AugmentRequest, request: Request, workshop: Shared) -> Augmentation:
    """Make labelled questions, and edited images, from one image and what is known of it."""
    return await workshop.run(request, body.image, partial(_augmented, body, workshop.tools))


def _augmented(body: AugmentRequest, tools: Tools, photo: Photo) -> Augmentation:
    sample = body.sample(photo)
    if detected := sample.scene is None and tools.detector is not None:
        sample = replace(sample, scene=detected_scene(photo, tools))
    if not (sample.scene or sample.captions or sample.questions):
        raise invalid("objects", "give objects, captions or questions, or start the server with --detector.")
    kinds = kinds_for(sample, body.probes, asking=False)
    budget = body.questions_per_image or Job.questions_per_image * len(kinds)
    check_draw(kinds, budget, body.wording, None)
    job = Job([sample], range(1), kinds, budget, body.wording, body.seed, tools=tools)
    made = Augmenter(job)(0)
    if made.skipped:
        raise ImageError(made.skipped)
    return Augmentation(
        probes=kinds,
        detected=detected,
        rows=list(map(AugmentedRow.model_validate, made.examples)),
        images={name: data_uri(data, _media_type(name)) for name, data in made.files.items()},
        declined=made.declined,
    )


def _media_type(name: str) -> str:
    return f"image/{PurePath(name).suffix[1:].replace('jpg', 'jpeg')}"
