import json
import subprocess
import sys

import numpy as np
import pytest

import semlens
from semlens.core import InputError

CANDIDATES = ['A dog, "Rex", runs.', "", "# 5 is\na cat"]
REFERENCES = [["A dog runs.", "Rex, a dog"], ["A bus"], ["A cat.", "Кошка", "A pet"]]
ROWS = [{"candidate": candidate, "references": own} for candidate, own in zip(CANDIDATES, REFERENCES, strict=True)]
KEYED = [{"image_id": key, "caption": text} for key, text in enumerate(CANDIDATES)]
LISTED = [{"id": 9, "image_id": key, "caption": text} for key, own in enumerate(REFERENCES) for text in own]
TABLE = (
    '\ufeffRun 4\r\n\r\nPrediction;Ref 1;Ref 2;Ref 3\r\n"A dog, ""Rex"", runs.";A dog runs.;Rex, a dog;\r\n;;;\r\n'
    ';A bus\r\n"# 5 is\na cat";A cat.;Кошка;A pet\r\n'
)
FORMS = {
    "lines": {"a.jsonl": "\n\n".join(map(json.dumps, ROWS))},
    "list": {"a.json": json.dumps(ROWS)},
    "sheet": {"a.csv": TABLE},
    "coco": {"a.json": json.dumps(KEYED), "b.json": json.dumps({"images": [{"id": 0}], "annotations": LISTED})},
    "by id": {"a.json": json.dumps(dict(enumerate(CANDIDATES))), "b.json": json.dumps(dict(enumerate(REFERENCES)))},
    "karpathy": {
        "a.json": json.dumps(KEYED),
        "b.json": json.dumps(
            {"images": [{"cocoid": k, "sentences": [{"raw": t} for t in own]} for k, own in enumerate(REFERENCES)]}
        ),
    },
    "long table": {
        "a.json": json.dumps(KEYED),
        "b.tsv": "image\tcaption\n" + "".join(f"{r['image_id']}.0\t{r['caption']}\n" for r in LISTED),
    },
    "flickr": {
        "a.txt": "image\tcaption\n" + "".join(f"{k}.jpg\t{' '.join(t.split())}\n" for k, t in enumerate(CANDIDATES)),
        "b.txt": "".join(f"{r['image_id']}.jpg#0\t{r['caption']}\n" for r in reversed(LISTED)),
    },
    "a row for each reference": {
        "a.jsonl": "\n".join(
            json.dumps({"id": r["image_id"], "pred": str([CANDIDATES[r["image_id"]]]), "ref": r["caption"]})
            for r in LISTED
        )
    },
    "parallel": {
        "a.txt": 'A dog, "Rex", runs.\n\n# 5 is a cat\n\n',
        "r1.txt": "A dog runs.\r\nA bus\r\nA cat.",
        "r2.txt": "Rex, a dog\n\n" + REFERENCES[2][1],
        "r3": "\n\nA pet\n",
    },
}


def scored(folder, files, **options):
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())
    first, *others = (folder / name for name in files)
    return semlens.caption_score(first, others, **options)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_file_gives_the_same_scores(tmp_path, form):
    expected, found = semlens.caption_score(CANDIDATES, REFERENCES), scored(tmp_path, FORMS[form])
    assert found["items"] == [pytest.approx(item, rel=1e-12, abs=0) for item in expected["items"]]
    assert set(found["items"][1].values()) == {0}
    assert found["items"][0]["rouge_l"] > 0.8


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.json": json.dumps(KEYED), "b.json": json.dumps(LISTED[:2])}, r"no references in .*b.json \(2\): '1', '2'"),
        ({"a.json": json.dumps(KEYED)}, "record 1: the columns are 'image_id', 'caption'.* --references"),
        ({"a.txt": "a\nb\nc\n", "b.txt": "a\nb\n"}, "a.txt has 3, .*b.txt has 2"),
        ({"a.txt": "a\n", "b.json": json.dumps(LISTED)}, "no ids to find"),
        ({"a.jsonl": '{"candidate": "a", "references": [" "]}'}, "line 1 has 0 references"),
        ({"a.jsonl": '{"candidate": ["a", "b"], "references": ["a"]}'}, "has 2 candidates"),
        ({"a.jsonl": json.dumps({"candidate": "a" * 5000, "references": ["a"]})}, "over the limit"),
        ({"a.jsonl": '{"candidate": "\\ud800", "references": ["a"]}'}, "half a character"),
        ({"a.csv": "prediction,output,reference\na,b,c"}, "could be the candidate"),
        ({"a.csv": "candidate,reference\na, b,c"}, "line 2 has 3 cells"),
        ({"a.csv": "candidate,references\na,\"['a', 'b\""}, "malformed"),
        ({"a.json": json.dumps(KEYED), "b.csv": "image_id,caption\n0,a\n,b"}, "line 3: 'image_id' is empty"),
        ({"a.txt": "1\ta\n2\tb", "b.txt": "2\tb\n1\ta"}, "a tab in every line"),
        ({"a.tsv": 'candidate\treference\n"a\tb\nc"\td'}, "a quote runs on"),
        ({"a.json": json.dumps([KEYED[0] | {"pred": "a"}, KEYED[1]]), "b.json": json.dumps(LISTED)}, "has no 'pred'"),
        ({"a.json": "[]"}, "has no captions"),
    ],
)
def test_a_faulty_file_is_named_with_its_place(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        scored(tmp_path, files)


def test_python_s_containers_give_the_same_scores():
    padded = np.array([[*own, "", ""][:3] for own in REFERENCES])
    forms = [(np.array(CANDIDATES), padded), (iter(CANDIDATES), map(set, REFERENCES)), (KEYED, LISTED[::-1])]
    expected = semlens.caption_score(CANDIDATES, REFERENCES)["corpus"]
    assert [semlens.caption_score(*form)["corpus"] for form in forms] == [pytest.approx(expected)] * 3
    for form, message in (((dict(enumerate(CANDIDATES)), REFERENCES), "ids for both"), (("A dog.", ["a"]), "lists")):
        with pytest.raises(InputError, match=message):
            semlens.caption_score(*form)


def test_references_that_no_candidate_uses_are_named(tmp_path, caplog):
    assert scored(tmp_path, {"a.json": json.dumps(KEYED[::2]), "b.json": json.dumps(LISTED)})["ids"] == ["0", "2"]
    assert "not scored (1): '1'" in caplog.text


@pytest.mark.parametrize(("name", "message"), [("METEOR", "needs Java"), ("blue", "Choose from")])
def test_an_unknown_metric_is_refused(name, message):
    with pytest.raises(InputError, match=message):
        semlens.caption_score(CANDIDATES, REFERENCES, metrics=name)


def test_the_command_prints_json_and_loads_no_torch_for_words_alone(tmp_path):
    def run(*options):
        command = [sys.executable, "-X", "importtime", "-m", "semlens", "caption", "score", path, *options]
        return subprocess.run(command, capture_output=True, text=True)

    (path := tmp_path / "a.jsonl").write_text(FORMS["lines"]["a.jsonl"])
    result = run("--metrics", "BLEU,ROUGE-L,cider,sparcs", "--json")
    assert "torch" not in {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert " ".join(json.loads(result.stdout)["corpus"]) == "bleu1 bleu2 bleu3 bleu4 rouge_l cider sparcs"
    assert "95% interval" in run("--intervals").stdout
