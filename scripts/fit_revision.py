"""Learn the weights of `describe`'s revision rules from the labels of COCO's training photos.

    python scripts/fit_revision.py instances.json images/

Half of the examples are seen as with `--model none`, so that one set of weights serves both ways.
"""

import json
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from semlens.core import Scene
from semlens.formats.classes import class_names
from semlens.formats.images import as_picture
from semlens.language import noun
from semlens.reasoning.describing.revising import evidence, program
from semlens.reasoning.describing.running import Describer

TARGET = Path(__file__).parents[1] / "src/semlens/reasoning/describing/data/revision.psl"
# No example has a denial, so these keep their weights.
FIXED = "Denied"


def main(instances: Path, images: Path) -> None:
    coco, describer = json.loads(instances.read_text()), Describer()
    classes = class_names({category["id"]: category["name"] for category in coco["categories"]})
    labelled = {(own["image_id"], noun(classes[own["category_id"]]).lemma) for own in coco["annotations"]}
    observed, targets, truth = defaultdict(dict), [], {}
    for image in (image for image in coco["images"] if "train" in image["coco_url"]):
        whole = describer.eyes.see(as_picture(images / image["file_name"]))
        for way, percepts in enumerate([whole, replace(whole, caption="", told=Scene())]):
            facts, mark = evidence(percepts, describer.knowledge)[1], f"{image['id']}/{way}/"
            for predicate, atoms in facts.items():
                for key, value in atoms.items():
                    observed[predicate][tuple(mark + name for name in ([key] if isinstance(key, str) else key))] = value
            targets += [mark + name for name in facts["Detected"]]
            truth |= {mark + name: (image["id"], name) in labelled for name in facts["Searched"]}
    written = program()
    learned = written.learn(observed, {"Present": targets}, {"Present": truth})
    rules = [old if FIXED in old.text else new for old, new in zip(written.rules, learned.rules, strict=True)]
    heading = TARGET.read_text().partition("\n\n")[0]
    TARGET.write_text(f"{heading}\n\n" + "".join(f"{rule.weight:.3g}: {rule.text}\n" for rule in rules))
    for name, each in (("written", written), ("learned", learned)):
        values = dict(each.solve(observed, {"Present": targets}).rows("Present"))
        print(f"{name}: {sum((values[key] > 0.5) == true for key, true in truth.items())} of {len(truth)} right")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
