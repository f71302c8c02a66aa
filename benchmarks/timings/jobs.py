"""What is timed. Each job runs in a folder of inputs of `n` items, and later jobs read what earlier ones wrote.

A command writes under `sh/` and a function under `py/`.
"""

from typing import NamedTuple


class Job(NamedTuple):
    unit: str
    small: int
    large: int
    command: str
    call: str


SMOL = "HuggingFaceTB/SmolVLM-256M-Instruct"
_PHOTOS, _LINES, _HOUSES, _SEEN = ("photos", 10, 2000), ("lines", 10, 20_000), ("houses", 2, 200), ("photos", 4, 40)
_CAPTIONS = ("captions", 10, 20_000)
_YES, _REAL = "--model yes.py:answer", f"--model {SMOL} --image-size 512"
_GENERATOR = "--generator generator.py:load --latent 16 --data authentic.npy"

# Semlens's own work: where a model is needed, it is a function that says yes.
OWN = {
    "audit": Job(*_PHOTOS, f"audit instances.json {_YES} --out sh/run", "audit('instances.json', yes, 'py/run')"),
    "audit --repair": Job(
        *_PHOTOS,
        f"audit instances.json {_YES} --out sh/repaired --repair",
        "audit('instances.json', yes, 'py/repaired', repair=True)",
    ),
    "compare": Job(*_PHOTOS, "compare sh/run sh/repaired", "compare('py/run', 'py/repaired')"),
    "augment": Job(
        *_PHOTOS,
        "augment instances.json --probes logic,mirror,geometry --out sh/export",
        "augment('instances.json', 'py/export', probes='logic,mirror,geometry')",
    ),
    "ProbeDataset": Job(*_PHOTOS, "", "sum(1 for _ in ProbeDataset('instances.json', probes='logic'))"),
    "ask --batch": Job(*_PHOTOS, f"ask --batch asked.jsonl {_YES}", "list(ask_batch('asked.jsonl', yes))"),
    "consistent": Job(*_LINES, "", "[*map(partial(consistent(yes), photo), lines('questions.txt'))]"),
    "ensemble": Job(*_LINES, "", "[*map(partial(ensemble(yes), photo), lines('questions.txt'))]"),
    "project": Job("answers", 10, 2000, "", "project(dict.fromkeys(lines('composed.txt')[:n], 0.8))"),
    "resplit": Job(
        "questions", 100, 60_000, "resplit questions.csv --out sh/split", "resplit('questions.csv', 'py/split')"
    ),
    "negate": Job(*_LINES, "negate questions.txt", "[*map(negate, lines('questions.txt'))]"),
    "parse": Job(*_LINES, "parse questions.txt", "[*map(parse, lines('questions.txt'))]"),
    "rewrite": Job(*_LINES, "rewrite captions.txt", "[*map(rewrite, lines('captions.txt'))]"),
    "graph": Job(*_LINES, "graph captions.txt", "graph(lines('captions.txt'))"),
    "caption score": Job(
        *_CAPTIONS,
        "caption score rated.jsonl --metrics bleu4,rouge_l,cider",
        "caption_score('rated.jsonl', metrics='bleu4,rouge_l,cider')",
    ),
    "caption compare": Job(
        *_CAPTIONS,
        "caption compare old.json new.json --references references.json --metrics bleu4,rouge_l,cider",
        "caption_compare('old.json', 'new.json', 'references.json', metrics='bleu4,rouge_l,cider')",
    ),
    "caption correlate": Job(
        *_CAPTIONS, "caption correlate rated.jsonl --metrics cider", "caption_correlate('rated.jsonl', metrics='cider')"
    ),
    "caption frequencies": Job(
        *_CAPTIONS,
        "caption frequencies references.json --out sh/frequencies.json",
        "caption_frequencies('references.json', 'py/frequencies.json')",
    ),
    "knowledge build": Job(
        *_CAPTIONS,
        "knowledge build --captions captions.txt --out sh/knowledge.parquet",
        "knowledge_build(captions='captions.txt', out='py/knowledge.parquet')",
    ),
    "knowledge show": Job(
        *_CAPTIONS,
        "knowledge show dog --knowledge sh/knowledge.parquet",
        "knowledge_show('dog', knowledge='py/knowledge.parquet')",
    ),
    "psl": Job(
        "people",
        10,
        20_000,
        "psl rules.psl --observed Knows=knows.tsv --observed Seen=seen.tsv --target Ill=people.tsv",
        "psl('rules.psl', {'Knows': 'knows.tsv', 'Seen': 'seen.tsv'}, {'Ill': 'people.tsv'})",
    ),
    "whatif --batch": Job("scenes", 10, 20_000, "whatif --batch whatif.jsonl", "list(whatif_batch('whatif.jsonl'))"),
    "nav train": Job(
        *_HOUSES,
        "nav train houses:{n} --agent lens --out sh/agent",
        "nav_train(f'houses:{n}', 'lens', 'py/agent')",
    ),
    "nav eval": Job(*_HOUSES, "nav eval houses:{n} --agent lens", "nav_eval(f'houses:{n}', 'lens')"),
    "nav watch": Job(
        *_HOUSES,
        "nav watch houses:{n} --agent lens --out sh/search.gif",
        "nav_watch(f'houses:{n}', 'lens', 'py/search.gif')",
    ),
    "nav views": Job(
        "views", 10, 1000, "nav views houses --count {n} --out sh/views", "nav_views('houses', 'py/views', count=n)"
    ),
    "watermark keygen": Job(
        "keys", 10, 2000, "watermark keygen sh/keys {names}", "watermark_keygen('py/keys', [*map(str, range(n))])"
    ),
    "watermark list": Job("keys", 10, 2000, "watermark list sh/keys", "watermark_list('py/keys')"),
    "watermark mark": Job(
        "pixels a side",
        400,
        4000,
        "watermark mark keys 1 photo.png sh/marked.png",
        "watermark_mark('keys', '1', 'photo.png', 'py/marked.png')",
    ),
    "watermark detect": Job(
        "unmarked photos and keys", 10, 2000, "watermark detect sh/keys images", "watermark_detect('py/keys', 'images')"
    ),
    "watermark tune": Job(
        "images",
        1000,
        60_000,
        f"watermark tune keys 0 {_GENERATOR} --out sh/tuned.safetensors",
        "watermark_tune('keys', '1', 'generator.py:load', 'authentic.npy', 'py/tuned.safetensors', latent=16)",
    ),
    "watermark check": Job(
        "images",
        1000,
        60_000,
        f"watermark check keys sh/tuned.safetensors {_GENERATOR}",
        "watermark_check('keys', 'py/tuned.safetensors', 'generator.py:load', 'authentic.npy', latent=16)",
    ),
    "commonsense train": Job(
        "clips",
        20,
        2000,
        "commonsense train clips.json --videos features --epochs 1 --out sh/v2c",
        "commonsense_train('clips.json', 'features', 'py/v2c', epochs=1)",
    ),
}

# These are bound by pretrained models.
PRETRAINED = {
    "audit, SmolVLM": Job(
        *_SEEN, f"audit images {_REAL} --out sh/real", "audit('images', SMOL, 'py/real', image_size=512)"
    ),
    "train": Job(
        "photos",
        4,
        40,
        f"train instances.json {_REAL} --steps {{n}} --out sh/tuned",
        "train('instances.json', SMOL, 'py/tuned', image_size=512, steps=n)",
    ),
    "train --recipe lol": Job(
        "photos",
        20,
        200,
        "train instances.json --recipe lol --out sh/lol",
        "train('instances.json', out='py/lol', recipe='lol')",
    ),
    "describe": Job(*_SEEN, "describe images", "[*map(Describer(), Path('images').iterdir())]"),
    "index": Job(*_SEEN, "index images --out sh/index", "index('images', 'py/index')"),
    "find --batch": Job(*_SEEN, "find sh/index --batch queries.jsonl", "list(find_batch('py/index', 'queries.jsonl'))"),
    "riddle --batch": Job("riddles", 4, 40, "riddle --batch riddles.jsonl", "list(riddle_batch('riddles.jsonl'))"),
    "describe --commonsense": Job(
        "clips", 1, 10, "describe videos --commonsense", "[*map(Storyteller(), Path('videos').iterdir())]"
    ),
    "caption score --metrics lens": Job(
        "captions", 10, 2000, "caption score rated.jsonl --metrics lens", "caption_score('rated.jsonl', metrics='lens')"
    ),
    "caption systems": Job(
        "captions",
        10,
        1000,
        "caption systems old.json new.json --references references.json",
        "caption_systems(['old.json', 'new.json'], 'references.json')",
    ),
}
