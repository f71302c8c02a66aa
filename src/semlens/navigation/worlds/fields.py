"""Checked fields of the files that worlds come from."""

from typing import Annotated, Any

import msgspec

from semlens.core import InputError

Number = Annotated[float, msgspec.Meta(ge=-1e7, le=1e7)]
Length = Annotated[float, msgspec.Meta(ge=0, le=1000)]


class Vector(msgspec.Struct, gc=False):
    x: Number
    y: Number
    z: Number


class Size(msgspec.Struct, gc=False):
    x: Length
    y: Length
    z: Length


def checked[T](value: Any, layout: type[T], place: object) -> T:
    try:
        return msgspec.convert(value, layout, strict=False)
    except (msgspec.ValidationError, RecursionError, UnicodeError) as error:
        raise fault(place, str(error)) from error


def fault(place: object, cause: str, field: str = "") -> InputError:
    return InputError(f"{place}: {cause}{f' - at `$.{field}`' if field else ''}. Correct it.")
