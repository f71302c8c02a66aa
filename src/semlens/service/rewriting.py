"""POST /rewrite: a statement in other words, with what is known of their truth."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from semlens.language import rewriting
from semlens.service.fields import Body, Seed, Text, example
from semlens.service.forms import UploadRoute

router = APIRouter(route_class=UploadRoute)


class RewriteRequest(Body):
    model_config = example(sentence="There are exactly two dogs on the sofa.", truth=True)

    sentence: Text
    truth: bool | None = Field(None, description="If given, only rewrites whose own truth follows are made.")
    seed: Seed = 0


class Rewrite(BaseModel):
    text: str
    transformation: str
    relation: rewriting.Relation
    label: bool | None = Field(None, description="Its truth, where the request gave that of the sentence.")


class Rewrites(BaseModel):
    sentence: str
    rewrites: list[Rewrite] = Field(description="Empty if the sentence is not a plain English statement.")


@router.post("/rewrite", response_model_exclude_unset=True)
def rewrite(body: RewriteRequest) -> Rewrites:
    """Rewrite a statement in up to 13 ways that keep or invert its truth."""
    made = rewriting.rewrite(body.sentence, seed=body.seed, truth=body.truth)
    return Rewrites(sentence=body.sentence, rewrites=[Rewrite(**one) for one in made])
