import json
from contextlib import suppress

import pytest
import toy_world
from hypothesis import given
from hypothesis import strategies as st
from toy_videos import write

import semlens
from semlens.core import ImageError, InputError
from semlens.formats.atomic import read_atomic
from semlens.models import writer
from semlens.reasoning.commonsense.events import event_of, story
from semlens.reasoning.commonsense.questions import asked
from semlens.reasoning.commonsense.ranking import beliefs, ranked


class Writer:
    """Says what its prompt is about, so that tests can see which event it got."""

    def finish(self, prompts, offered):
        def phrases(prompt):
            thing = prompt.rpartition(". ")[0].split()[-1]
            if prompt.endswith("wants"):
                return {"none": -0.1 if thing == "ladder" else -1, f"to show PersonY PersonX's {thing}": -3}
            return {"happy": -1} if prompt.endswith("seen as") else {"gets tired": -1, "tiredness now": -0.5}

        return [dict.fromkeys(own, -9.0) | phrases(prompt) for prompt, own in zip(prompts, offered, strict=True)]


@pytest.fixture(autouse=True)
def scripted(monkeypatch, eyes):
    monkeypatch.setattr(writer, "load_writer", lambda *_: Writer())


def captioner(image, prompt):
    return f"A woman holding a {min(toy_world.seen(image))}. She is tall."


@pytest.fixture
def clip(tmp_path):
    shots = [toy_world.picture([])] * 20 + [toy_world.picture(["cat"])] * 20 + [toy_world.picture(["dog"])] * 60
    return write(tmp_path / "clip.mp4", shots)


def test_a_video_gets_the_caption_of_most_of_its_length_and_a_story(clip):
    result = semlens.describe(clip, captioner, commonsense=True)
    assert result["caption"] == "A woman holding a dog." and ["woman", "hold", "dog"] in result["triples"]
    frames = semlens.describe(clip, captioner, frames=3)["frames"]
    assert {own["caption"] for own in frames} == {"A woman holding a cat.", "A woman holding a dog."}
    assert (result["intention"], result["effect"], result["attribute"]) == (
        "to show someone her dog",
        "gets tired",
        "happy",
    )
    assert result["story"] == (
        "Because she wants to show someone her dog, a woman is holding a dog. "
        "She will get tired, and she is seen as happy."
    )
    assert "intention" not in semlens.describe(clip, captioner)


def test_an_accident_has_no_intention():
    result = semlens.describe(None, caption="A man fell off a ladder")
    assert result["intention"] == "none" and result["story"].startswith("A man fell off a ladder. He will get tired")


def test_a_given_caption_is_completed_without_a_look_at_the_video():
    assert semlens.describe(None, caption="Two boys kick a ball")["intention"] == "to show someone their ball"


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Why is she doing that?", "to show someone her dog"),
        ("Why is the man waving a flag?", "to show someone his flag"),
        ("Can you tell me why she is doing this?", "to show someone her dog"),
        ("What happens if she drops the dog?", "gets tired"),
        ("What will happen next?", "gets tired"),
        ("What kind of person is she?", "happy"),
        ("What is happening?", "A woman holding a dog."),
    ],
)
def test_questions(clip, question, answer):
    assert semlens.describe(clip, captioner, question=question)["answer"] == answer


@pytest.mark.parametrize(
    "question", ["What colour is the dog?", "Will she fall?", "What is next to her?", "Where does she want to go?", "?"]
)
def test_other_questions_are_declined(question):
    with pytest.raises(InputError, match="does not ask why"):
        asked(question)


@pytest.mark.parametrize(
    "text",
    [
        "PersonX kicks a ball\txIntent\tto score\nPersonX kicks a ball\txEffect\t\n"
        "PersonX naps\txIntent\tnone\nPersonX naps\txAttr\tlazy",
        "\ufeffMy notes\n\nHead;Relation;Tail\nPersonX kicks a ball;XINTENT;to score\n"
        "PersonX naps;xAttr;lazy\nPersonX naps;oWant;quiet",
        'event,xAttr,xEffect,xIntent\nPersonX kicks a ball,[],"[""none""]","[""to score""]"\n'
        'PersonX naps,"[""lazy""]",[],[]',
    ],
)
def test_knowledge_of_the_same_event_outranks_the_model_and_of_another_does_not(tmp_path, text):
    (path := tmp_path / "atomic.txt").write_text(text)
    assert read_atomic(path) == {
        "intention": {"PersonX kicks a ball": ["to score"]},
        "effect": {},
        "attribute": {"PersonX naps": ["lazy"]},
    }
    result = semlens.describe(None, caption="A boy is kicking a ball", knowledge=path)
    assert (result["intention"], result["attribute"]) == ("to score", "happy")
    assert result["alternatives"]["intention"][0]["source"] == "PersonX kicks a ball"


def test_bad_settings_and_files_are_refused(clip, tmp_path):
    (tmp_path / "facts.tsv").write_text("dog\tIsA\tanimal\n")
    for settings, message in (
        ({"draw": "a.png"}, "--draw serves"),
        ({"frames": 0}, "--frames is 0"),
        ({"knowledge": tmp_path / "facts.tsv"}, "has no xIntent"),
        ({"caption": " "}, "caption is empty"),
    ):
        with pytest.raises(InputError, match=message):
            semlens.describe(clip, captioner, **settings)
    with pytest.raises(ImageError, match="blank"):
        semlens.describe(write(tmp_path / "black.mp4", [toy_world.picture([])] * 5), captioner)


def test_a_batch_mixes_videos_and_captions_and_keeps_the_line_of_a_damaged_file(command, clip, tmp_path):
    (tmp_path / "bad.mp4").write_bytes(b"nothing")
    (tmp_path / "model.py").write_text("def say(image, text):\n    return 'A dog runs.'\n")
    items = [{"video": "clip.mp4"}, {"video": "bad.mp4"}, {"caption": "A pizza on a plate", "question": "Why?"}]
    (batch := tmp_path / "items.jsonl").write_text("\n".join(map(json.dumps, items)))
    status, printed, _ = command("describe", "--batch", batch, "--commonsense", "--model", f"{tmp_path}/model.py:say")
    first, second, third = printed.splitlines()
    assert first.startswith("clip.mp4: Because it wants") and "damaged" in second
    assert status == 2 and third == "to show someone their plate"


def test_knowledge_for_the_pictures_of_a_folder_does_not_stop_its_videos(command, clip, tmp_path):
    toy_world.picture(["dog"]).save(tmp_path / "a.png")
    (facts := tmp_path / "facts.tsv").write_text("dog\tIsA\tanimal\n")
    (tmp_path / "model.py").write_text("def say(image, text):\n    return 'A dog runs.'\n")
    status, printed, _ = command("describe", tmp_path, "--knowledge", facts, "--model", f"{tmp_path}/model.py:say")
    assert status == 0 and printed.endswith("clip.mp4: A dog runs.\n")


@given(st.lists(st.sampled_from(["why", "what", "happens", "if", "is", "isn't", "she", "running", ",", "?", "("])))
def test_any_question_is_read_or_declined(words):
    with suppress(InputError):
        kind, event = asked(" ".join(words))
        assert kind in ("intention", "effect", "attribute", "caption") and event in " ".join(words)


@pytest.mark.parametrize(
    ("caption", "sentence", "pronoun"),
    [
        ("Group of people is dancing in a room", "a group of people is dancing in a room", "they"),
        ("In a kitchen, a boy can't open a jar. A dog watches.", "a boy can't open a jar", "he"),
        ("The video shows a man riding a horse", "a man is riding a horse", "he"),
        ("He's fixing a car", "he is fixing a car", "he"),
        ("John is playing the guitar", "John is playing the guitar", "they"),
        ("A red car has a stripe down the middle", "a red car has a stripe down the middle ", "they"),
        ("Chef cuts meat", "a chef cuts meat", "they"),
        ("A man wearing a hat is cooking.", "a man wearing a hat is cooking", "he"),
        ("A baseball player swinging a bat", "a baseball player is swinging a bat", "they"),
        ("A GIRL ON A SWING", "a girl is on a swing", "she"),
        ("A close up of a cat sleeping", "a cat is sleeping", "it"),
    ],
)
def test_captions_become_sentences(caption, sentence, pronoun):
    event = event_of(caption)
    assert (f"{event.subject} {event.predicate}", event.pronoun) == (sentence, pronoun)


@given(
    st.lists(
        st.sampled_from(["a", "man", "dogs", "is", "running", "and", ",", "of", "group", "hot", "dog", "X", "(", "3"]),
        min_size=1,
    )
)
def test_any_words_make_a_story(words):
    told = story(event_of(" ".join(words)), {"intention": "to rest", "effect": "is late", "attribute": "calm"})
    assert "to rest" in told and "will be late" in told


@given(
    st.dictionaries(
        st.sampled_from(["none", "to eat", "to eat it", "to rest", "calm"]), st.floats(-30, -0.01), min_size=2
    )
)
def test_beliefs_sum_to_one_and_the_choice_is_fairly_likely(scores):
    believed = beliefs(scores)
    assert sum(believed.values()) == pytest.approx(1)
    assert believed[ranked(believed)[0][0]] >= 0.1 * max(own for text, own in believed.items() if text != "none")


def test_a_phrase_that_many_resemble_beats_the_single_likeliest():
    assert ranked({"calm": 0.3, "eat it": 0.25, "eat food": 0.23, "eat it all": 0.22})[0][0] == "eat it"
    assert "to be" not in dict(ranked({"to be": 0.2, "to be calm": 0.4, "to be fed": 0.4}))
