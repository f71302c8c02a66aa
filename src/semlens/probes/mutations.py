"""Edited pictures, after MUTANT: an object is removed or recoloured, and the same questions are asked again."""

from semlens.core import Probe
from semlens.formats import Sample
from semlens.formats.photo import MISFIT
from semlens.probes.context import Context

ABOUT = (
    "An object is removed or recoloured, and the model is asked about the picture before and after. Answers about that "
    "object must follow the edit, and answers about others must stay. Failed controls point to the marks of editing, "
    "not to reasoning."
)
NEEDS = "objects with masks or boxes, from annotations or --detector"
FAMILIES = {
    "removed": ("Removed", "every instance is gone, so yes must turn to no"),
    "fewer": ("Fewer", "instances are gone, so the count must drop by as many"),
    "some_left": ("Some left", "some instances are gone, but the thing is still there"),
    "recoloured": ("Recoloured", "the object has another colour"),
    "control_removed": ("Control: another object removed", "the answer must not change"),
    "control_recoloured": ("Control: another object recoloured", "the answer must not change"),
}


def suits(sample: Sample, asking: bool) -> bool:
    return sample.scene is not None and any(e.xyxy or e.mask is not None for e in sample.scene.entities)


def generate(context: Context) -> list[Probe]:
    # Every run imports this module to ask whether it suits, and OpenCV is slow to load.
    from semlens.probes.editing.asking import mutation_probe

    if context.scene is None or not context.photo.fits(context.scene):
        context.declined[MISFIT] += 1
        return []
    probe = mutation_probe(context, context.scene)
    return [probe] if probe else []
