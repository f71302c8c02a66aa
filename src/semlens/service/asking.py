"""POST /ask: questions answered from their plain parts."""

from typing import Annotated, Any

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from semlens import reasoning
from semlens.service.fields import EXAMPLE_IMAGE, Body, ImageData, Text, example
from semlens.service.forms import UploadRoute, form_schema
from semlens.service.limits import MAX_TEXTS
from semlens.service.workshop import Shared

router = APIRouter(route_class=UploadRoute)


class AskRequest(Body):
    model_config = example(image=EXAMPLE_IMAGE, question="Is there a dog and no cat?")

    image: ImageData
    question: Text | Annotated[list[Text], Field(min_length=1, max_length=MAX_TEXTS)] = Field(
        description="A list of questions gives a list of results."
    )


class Part(BaseModel):
    """A plain question that the model was asked."""

    question: str
    answer: str | None
    probability: float | None


class AskResult(BaseModel):
    question: str
    answer: str | None = Field(description="Yes, no, or the words for an open question; null for no answer.")
    probability: float | None = Field(description="Of yes.")
    parts: list[Part]
    formula: Any = Field(description='A question, or a list led by "not", "and" or "or".')
    bounds: tuple[float, float] | None = Field(description="The least and greatest probability that the parts allow.")
    text: str | None = Field(description="What the model said, if it generated words.")
    explanation: str


@router.post("/ask", openapi_extra=form_schema(AskRequest), response_model=AskResult | list[AskResult])
async def ask(body: AskRequest, request: Request, workshop: Shared) -> Any:
    """Answer a question from its plain parts, so that the answer contradicts none of them."""
    model = workshop.model()
    return await workshop.run(request, body.image, lambda photo: reasoning.ask(photo.picture, body.question, model))
