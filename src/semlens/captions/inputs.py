"""Captions as the Python functions take them: in files, in lists, or by id."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from semlens.core import InputError
from semlens.formats.candidates import (
    Candidates,
    all_captions,
    listed,
    matched,
    one_caption,
    read_candidates,
    read_references,
)

type File = str | os.PathLike[str]
type System = File | Iterable[Any] | Mapping[Any, Any]
type References = File | Iterable[Any] | Mapping[Any, Any] | None


def gathered(candidates: System, references: References) -> Candidates:
    if isinstance(candidates, str | os.PathLike):
        files = _files(references := _plain(references))
        if files is None or (" " in str(candidates) and not os.path.exists(candidates)):  # noqa: PTH110
            raise InputError(
                f"There is no file {str(candidates)!r:.200}, or its references are not files. Give files for both, or "
                "lists such as [caption] and [[reference, ...]]."
            )
        return read_candidates(Path(candidates), files)
    if references is None:
        raise InputError("Captions that are not in a file need `references`: a list of them for each candidate.")
    own, others = _plain(candidates), _plain(references)
    keyed = _pairs(own)
    if keyed is not None and (_files(others) or _pairs(others) is not None):
        captions = ((key, one_caption(value, f"candidates[{key!r}]")) for key, value in keyed)
        found = matched("`candidates`", captions, by_id(others), "`references`")
    elif not (isinstance(own, list) and isinstance(others, list) and len(own) == len(others)):
        raise InputError("Give ids for both the candidates and the references, or two lists of the same length.")
    else:
        found = Candidates()
        for index, (candidate, texts) in enumerate(zip(own, others, strict=True)):
            place = f"Item {index}"
            found.add(place, "", one_caption(candidate, place), all_captions(texts, place))
    if not found.ids:
        raise InputError("There are no candidates. Give one or more.")
    return found


def by_id(references: References, need_ids: bool = True) -> dict[str, list[str]]:
    if files := _files(given := _plain(references)):
        return read_references(files, need_ids)
    found = defaultdict[str, list[str]](list)
    for key, value in _pairs(given) or enumerate(given or ()):
        found[str(key)] += all_captions(value, f"references[{key!r}]")
    return dict(found)


def aligned(systems: Mapping[str, Candidates]) -> list[Candidates]:
    """The systems' captions in the first one's order. They must be of the same images, with the same references."""
    (first_name, first), found = next(iter(systems.items())), []
    for name, system in systems.items():
        if system.ids != first.ids:
            if differing := sorted(set(first.ids) ^ set(system.ids)):
                raise InputError(
                    f"Only one of {first_name} and {name} has the {'ids' if first.named else 'items'} "
                    f"{listed(differing)} ({len(differing):,}). Give both the same images."
                )
            places = {key: place for place, key in enumerate(system.ids)}
            if not len(places) == len(system.ids) == len(first.ids):
                raise InputError(f"Either {first_name} or {name} repeats an id, and they differ. Sort them alike.")
            order = [places[key] for key in first.ids]
            system = Candidates(first.ids, [system.candidates[i] for i in order], [system.references[i] for i in order])
        for key, ours, theirs in zip(first.ids, first.references, system.references, strict=True):
            if sorted(ours) != sorted(theirs):
                raise InputError(f"For {key!r}, {first_name} and {name} have other references. Give both the same.")
        found.append(system)
    return found


def _plain(given: Any) -> Any:
    """A list, in place of an array, a data frame or any other iterable."""
    if given is None or isinstance(given, str | os.PathLike | Mapping):
        return given
    return list(given.to_numpy() if hasattr(given, "to_numpy") else given)


def _pairs(given: Any) -> list[tuple[str, Any]] | None:
    """The ids and captions of a dictionary or of COCO's records. None if it has no ids."""
    if isinstance(given, Mapping):
        return [(str(key), value) for key, value in given.items()]
    if given and isinstance(given, list) and all(isinstance(each, Mapping) and "image_id" in each for each in given):
        return [(str(each["image_id"]), each) for each in given]
    return None


def _files(references: References) -> list[Path] | None:
    """None if they are not files."""
    if isinstance(references, Mapping):
        return None
    given = [references] if isinstance(references, str | os.PathLike) else [] if references is None else references
    return list(map(Path, given)) if all(isinstance(item, str | os.PathLike) for item in given) else None
