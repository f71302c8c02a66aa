"""Small worlds in each format that `nav` reads."""

import json

import numpy as np
from PIL import Image

SIZES = {
    "Table_1": ("DiningTable", 1.2, 0.75, 0.8),
    "Apple_1": ("Apple", 0.12, 0.12, 0.12),
    "Fridge_1": ("Fridge", 0.8, 1.8, 0.7),
    "Egg_1": ("Egg", 0.06, 0.06, 0.06),
    "Bed_1": ("Bed", 1.4, 0.9, 2.0),
}
ROWS = ["1111111", "1000001", "1011101", "1000101", "1111111"]


def at(x, y, z):
    return {"x": x, "y": y, "z": z}


def thing(asset, x, y, z, yaw=0, children=()):
    return {"assetId": asset, "position": at(x, y, z), "rotation": at(0, yaw, 0), "children": list(children)}


def house(openness=1):
    """Two rooms side by side. The door between them is from z = 2.5 to 3.5, measured from the far end of its wall."""
    walls, rooms = [], []
    for name, left, right in (("a", 0, 5), ("b", 5, 9)):
        corners = [(left, 0), (left, 4), (right, 4), (right, 0)]
        rooms.append({"floorPolygon": [at(x, 0, z) for x, z in corners]})
        for side in range(4):
            ends = corners[side], corners[(side + 1) % 4]
            walls.append({"id": f"{name}{side}", "polygon": [at(x, y, z) for y in (0, 2.5) for x, z in ends]})
    door = {"wall0": "a2", "wall1": "b0", "room0": "a", "room1": "b", "openness": openness,
            "holePolygon": [at(0.5, 0, 0), at(1.5, 2.1, 0)]}  # fmt: skip
    objects = [
        thing("Table_1", 2, 0.375, 1, children=[thing("Apple_1", 2, 0.81, 1)]),
        thing("Fridge_1", 0.4, 0.9, 3, 90, [thing("Egg_1", 0.4, 1, 3)]),
        thing("Bed_1", 8, 0.45, 1.1),
    ]
    return {"rooms": rooms, "walls": walls, "doors": [door], "windows": [], "objects": objects}


def write_houses(folder, *houses):
    assets = {kind: [{"assetId": name, "boundingBox": at(*size)}] for name, (kind, *size) in SIZES.items()}
    (folder / "asset-database.json").write_text(json.dumps(assets))
    (folder / "houses.jsonl").write_text("".join(json.dumps(own) + "\n" for own in houses or [house()]))
    return folder / "houses.jsonl"


def room():
    """An iTHOR kitchen, whose counter's box covers some reachable points."""

    def listed(kind, middle, size, holders=None):
        box = {"center": at(*middle), "size": at(*size)}
        return {"objectId": kind, "objectType": kind, "rotation": at(0, 0, 0), "axisAlignedBoundingBox": box,
                "parentReceptacles": holders}  # fmt: skip

    objects = [
        listed("Floor", (0, 0, 0), (6, 0.1, 6)),
        listed("CounterTop", (2, 0.45, 2), (2, 0.9, 2)),
        listed("Mug", (2.7, 0.97, 2), (0.14, 0.14, 0.14), ["CounterTop"]),
        listed("Sink", (2, 0.7, 2.7), (0.5, 0.3, 0.4)),
    ]
    reachable = [[x / 4, z / 4] for x in range(-8, 9) for z in range(-8, 9)]
    bounds = {"center": at(0, 1.25, 0), "size": at(6, 2.5, 6)}
    return {"scene": "FloorPlan3", "sceneBounds": bounds, "objects": objects, "reachable": reachable}


def write_map(folder, **changes):
    """A hall of 8 m by 3 m in unknown space, with a wall across its upper half."""
    pixels = np.full((50, 100), 205, np.uint8)
    pixels[10:40, 10:90] = 254
    pixels[10:25, 50] = 0
    fields = {"image": "hall.pgm", "resolution": 0.1, "origin": [-1.0, -1.0, 0.0], "negate": 0,
              "occupied_thresh": 0.65, "free_thresh": 0.196} | changes  # fmt: skip
    Image.fromarray(255 - pixels if fields["negate"] else pixels).save(folder / "hall.pgm")
    (folder / "hall.yaml").write_text("".join(f"{name}: {own}\n" for name, own in fields.items() if own is not None))
    return folder / "hall.yaml"


def write_grid(folder, rows=ROWS, goals=((3, 3), (3, 5))):
    (folder / "maps.json").write_text(json.dumps({"valid/map_0001": {"rows": rows, "goals": goals}}))
    return folder / "maps.json"
