import gzip
import json

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

import semlens
from semlens.core import InputError
from semlens.formats.triples import read_triples
from semlens.knowledge.store import Knowledge

FACTS = [("dog", "IsA", "pet", 2.5), ("ice cream", "AtLocation", "oven", -1.0), ("dog", "CapableOf", "bark", 1.0)]


def stored(tmp_path, text):
    (path := tmp_path / "triples.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
    return sorted(tuple(row.values()) for row in Knowledge.of(read_triples(path)).table.to_pylist())


def assertion(relation, head, tail, weight):
    details = {"dataset": "/d/test", "surfaceText": 'its "weight": 9', "weight": weight}
    return f"/a/[/r/{relation}/,{head}/,{tail}/]\t/r/{relation}\t{head}\t{tail}\t{json.dumps(details)}\n"


@pytest.mark.parametrize(
    "text",
    [
        "dog\tIsA\tpet\t2.5\nice cream\tAtLocation\toven\t-1\ndog\tCapableOf\tbark\n",
        "IsA\tDogs\ta pet\t2.5\nNotAtLocation\tice_cream\tthe oven\t1\nCapableOf\tdog\tbark\t1\n",
        "\ufeffMy facts\r\n\r\nWeight;Object;Predicate;Subject\r\n2,5;pet;is a;dog\r\n;;;\r\n"
        "-1;oven;at_location;ice cream\r\n;bark;capableof;DOG",
        'dog, IsA, pet, 2\ndog,IsA,pet,0.5\n"ice cream",AtLocation,oven,-1\ndog,CapableOf,bark\n',
        "\n".join(json.dumps(dict(zip(("head", "relation", "tail", "weight"), fact, strict=True))) for fact in FACTS),
        gzip.compress(
            (
                assertion("IsA", "/c/en/dog/n/wn/animal", "/c/en/pet", 2.5)
                + assertion("Synonym", "/c/de/hund", "/c/en/dog", 1)
                + assertion("ExternalURL", "/c/en/dog", "http://example.org/dog", 1)
                + assertion("AtLocation", "/c/en/ice_cream", "/c/en/oven", -1)
                + assertion("CapableOf", "/c/en/dog", "/c/en/bark/v", 1)
            ).encode()
        ),
    ],
)
def test_every_form_gives_the_same_store(tmp_path, text):
    assert stored(tmp_path, text) == sorted(FACTS)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a\tb\tc\t1\nd\te\tf\tmuch\n", "line 2: the weight is 'much'"),
        ("a\tb\tc\nd\te\n", "line 2 lacks"),
        ("one,two,three,four\n", "name the columns"),
        ("a\tb\tc\t1,200\n", "decimal comma or a thousands"),
        ("head,relation,tail,belief\na,b,c,-3\n", "is 'belief' the weight"),
        ("just words\n", "holds no triples"),
        (assertion("IsA", "/c/en/a", "/c/en/b", 1)[:-9], "cut short"),
    ],
)
def test_a_fault_is_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        stored(tmp_path, text)


@given(st.lists(st.tuples(st.sampled_from(["IsA", "Desires", "eat"]), st.integers(-3, 3), st.booleans())))
def test_only_what_is_asserted_on_balance_is_support(rows):
    known = Knowledge.of(("cat", f"not {name}" if denies else name, "fish", weight) for name, weight, denies in rows)
    balance = {name: sum(-max(w, 0) if denies else w for own, w, denies in rows if own == name) for name, *_ in rows}
    assert bool(known.support("cats")) == bool(known.support("fish")) == any(total > 0 for total in balance.values())
    assert bool(known.denial("cat", "fish")) == (sum(balance.values()) < 0)


@pytest.mark.parametrize(
    ("denied", "asserted"),
    [("NotEat", "eat"), ("doesNotEat", "eat"), ("won't eat", "eat"), ("doesn\u2019t eat", "eat"), ("isn't a", "IsA"),
     ("cannot", "CapableOf"), ("has no", "have"), ("are not", "is"), ("was not in", "in"), ("notdesires", "Desires")],
)  # fmt: skip
def test_a_worded_denial_cancels_its_assertion(denied, asserted):
    assert not len(Knowledge.of([("zebu", denied, "fish", 1), ("zebu", asserted, "fish", 1)]))


def test_an_antonym_is_no_support():
    assert Knowledge.of([("hot", "Antonym", "cold", 5)]).support("hot") == {}


def test_a_built_store_overrules_the_shipped_one_and_learns_from_captions(tmp_path, command):
    assert "frisbee" in semlens.load_knowledge().support("dog") and "cathedral" in semlens.load_knowledge().support(
        "church"
    )
    (own := tmp_path / "own.csv").write_text("dog,catch,frisbee,-2\n")
    (captions := tmp_path / "captions.txt").write_text("A forklift carrying a pallet.\n" * 3)
    status, out, _ = command(
        "knowledge", "build", own, "--captions", captions, "--out", store := tmp_path / "k.parquet"
    )
    assert (status, "1 are denied" in out) == (0, True)
    assert ("dog", "catch", "frisbee", -2) in semlens.load_knowledge(store).between("frisbee", "dog")
    assert "3  forklift  carry  pallet" in command("knowledge", "show", "Pallets", "--knowledge", store)[1]
    assert "is not a store" in command("knowledge", "build", own, "--out", captions)[2]


def test_format_1_opens_and_a_later_one_is_refused(tmp_path):
    table = pa.table({"head": ["wug"], "relation": ["IsA"], "tail": ["bird"], "weight": pa.array([2], pa.float32())})
    for version in "12":
        parquet.write_table(table.replace_schema_metadata({"semlens.knowledge": version}), tmp_path / version)
    parquet.write_table(table, tmp_path / "plain")
    assert all(semlens.load_knowledge(tmp_path / name).support("wug") == {"bird": 0.75} for name in ("1", "plain"))
    with pytest.raises(InputError, match="newer semlens"):
        semlens.load_knowledge(tmp_path / "2")


@given(st.lists(st.sampled_from(["a", "dogs", "is", "not", "/c/en/", "/r/", "_", "\ud800", " "])).map("".join))
def test_any_text_is_stored_whole_or_left_out(text):
    known = Knowledge.of([("cat", text, "mat", 1), (text, "IsA", "mat", 1)])
    assert known.to_bytes() and len(known.about("mat")) == len(known)
