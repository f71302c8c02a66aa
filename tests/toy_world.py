"""Pictures whose content a few lines of code can see, and models of known character for them."""

import json
import random
import re

from PIL import Image

THINGS = ["dog", "cat", "umbrella", "broccoli", "skis", "clock", "elephant", "pizza"]


def picture(things, shade=0):
    """One white stripe for each thing. `shade` makes pictures of the same things differ."""
    image = Image.new("RGB", (80, 40), (0, shade % 100, shade // 100))
    for thing in things:
        left = 10 * THINGS.index(thing)
        image.paste("white", (left, 0, left + 10, 40))
    return image


def write_coco(folder, count, names=THINGS, most=3):
    rng = random.Random(0)
    (folder / "images").mkdir()
    data = {"images": [], "annotations": [], "categories": [{"id": THINGS.index(n), "name": n} for n in names]}
    for index in range(count):
        things = rng.sample(names, rng.randint(1, most))
        picture(things, index).save(folder / "images" / f"{index:03}.png")
        data["images"].append({"id": index, "file_name": f"{index:03}.png", "width": 80, "height": 40})
        for category in map(THINGS.index, things):
            data["annotations"].append({"image_id": index, "category_id": category, "bbox": [10 * category, 0, 10, 40]})
    (folder / "instances.json").write_text(json.dumps(data))
    return folder / "instances.json"


def seen(image):
    return {thing for index, thing in enumerate(THINGS) if image.getpixel((10 * index + 5, 20))[0] > 128}


def understand(question, present):
    """The truth of a question, read from its English alone, independently of the generator's formula."""
    text = re.sub(r"^Is it true that |\?$", "", question)
    text = re.sub(r"\b(?:there (?:is|are)|(?:is|are) there) ", "", text, flags=re.I)

    def holds(phrase):
        for joint, combine in ((", and ", all), (", or ", any)):
            if joint in phrase:
                return combine(map(holds, phrase.split(joint)))
        if phrase.startswith("not both "):
            return not holds(phrase[4:])
        if phrase.startswith("neither "):
            return not any(map(holds, phrase[8:].split(" nor ")))
        for joint, combine in ((" and ", all), (" or ", any)):
            if joint in phrase:
                return combine(map(holds, phrase.removeprefix("both ").split(joint)))
        if phrase.startswith("no "):
            return phrase[3:] not in present
        return re.sub("^(?:a|an|any) ", "", phrase) in present

    return holds(text)


def logical(image, question):
    return 0.95 if understand(question, seen(image)) else 0.05


def word_spotter(image, question):
    """Says yes when any thing named is there, as small real models do."""
    return 0.9 if any(thing in question for thing in seen(image)) else 0.2


def always_yes(image, question):
    return "Yes."


def read_rows(run):
    return [json.loads(line) for line in (run / "answers.jsonl").read_text("utf-8").splitlines()]
