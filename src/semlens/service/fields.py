"""The pieces that the schemas are made of."""

from typing import Annotated, Any

import msgspec
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, create_model

from semlens.probes import KINDS
from semlens.service.limits import MAX_BUDGET, MAX_NAME, MAX_TEXT

# A black square on white, so that the examples can be sent as they are.
EXAMPLE_IMAGE = (
    "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAFAAAAAoAQAAAABBG0CsAAAAHElEQVR42mP8"
    "zwADTAx0YB5kZKGjbfRkMtI1JAFlugMTk4NHoAAAAABJRU5ErkJggg=="
)

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TEXT)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME)]
ImageData = Annotated[str, Field(description="A data: URI in base64. A URL or a path is refused.")]
Seed = Annotated[int, Field(ge=-(2**63), lt=2**63, description="The same seed gives the same result.")]
Budget = Annotated[int, Field(ge=2, le=MAX_BUDGET)]
Kinds = Annotated[
    list[Name], Field(max_length=len(KINDS), description=f"Of {', '.join(KINDS)}. If empty, all that suit.")
]


class Body(BaseModel):
    """A field that is not understood is an error, and is never passed over."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


def example(**body: Any) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [body]})


def schema_of(struct: type[msgspec.Struct], name: str, about: str) -> Any:
    fields: dict[str, Any] = {field.name: (field.type, ...) for field in msgspec.structs.fields(struct)}
    return create_model(name, __doc__=about, __config__=ConfigDict(from_attributes=True), **fields)
