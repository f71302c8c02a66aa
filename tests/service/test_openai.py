import math
from collections import Counter

import openai
import pytest
from mock_server import MockServer, error
from toy_world import picture, word_spotter

import semlens
from semlens.service import remembering


def user(image, text):
    return {
        "role": "user",
        "content": [{"type": "image_url", "image_url": {"url": image}}, {"type": "text", "text": text}],
    }


def connect(server):
    return openai.OpenAI(base_url=f"{server.url}/v1", api_key="none", max_retries=0, http_client=server)


def chat(server, image, text, **options):
    return connect(server).chat.completions.create(**{"model": "semlens", "messages": [user(image, text)]} | options)


def said(*arguments, **options):
    return chat(*arguments, **options).choices[0].message.content


def test_the_answer_is_repaired_and_has_logprobs(spotter, dog):
    assert [model.id for model in connect(spotter).models.list()] == ["word_spotter"]
    assert connect(spotter).models.retrieve("word_spotter").owned_by == "semlens"
    reply = chat(spotter, dog, "Is there no dog?", model="word_spotter", logprobs=True, top_logprobs=5, temperature=1)
    assert reply.choices[0].message.content == "No"
    first = reply.choices[0].logprobs.content[0]
    assert first.token == "No"
    assert {t.token: math.exp(t.logprob) for t in first.top_logprobs} == pytest.approx({"No": 0.9, "Yes": 0.1})
    assert reply.semlens["repaired"]
    assert reply.semlens["parts"] == [{"question": "Is there a dog?", "answer": "yes", "probability": 0.9}]
    assert chat(spotter, dog, "Is there no dog?").choices[0].logprobs is None


def test_a_stream_adds_up_to_the_same_reply(spotter, dog):
    options = {"model": "semlens", "messages": [user(dog, "Is there no cat?")], "logprobs": True, "top_logprobs": 2}
    completions = connect(spotter).chat.completions
    assert (
        "".join(chunk.choices[0].delta.content or "" for chunk in completions.create(**options, stream=True)) == "Yes"
    )
    with completions.stream(**options) as stream:
        streamed = stream.get_final_completion().choices[0]
    whole = completions.create(**options).choices[0]
    assert (streamed.logprobs, streamed.finish_reason) == (whole.logprobs, "stop")


def test_instructions_on_the_form_of_the_answer_do_not_reach_the_model(start, dog):
    asked = []
    server = start(lambda image, question: asked.append(question) or 1.0)
    for text in (
        "Is there a dog? Answer yes or no.",
        "Is there a dog?\nAnswer the question using a single word or phrase.",
        'Is there a dog? Please respond with only "yes" or "no". Answer briefly.',
        "Is there a dog? (yes/no)",
        "Answer yes or no: Is there a dog?",
        "<image>\nIs there a dog?",
    ):
        assert said(server, dog, text) == "Yes"
    system = [{"role": "system", "content": text} for text in ("You are a helpful assistant.", "Answer yes or no.")]
    assert said(server, dog, "", messages=[*system, user(dog, "Is there no dog")]) == "No"
    assert said(server, dog, "Is there a dog and no cat Answer yes or no.") == "No"
    assert asked == ["Is there a dog?", "Is there a cat?"]


def test_open_questions_get_the_models_words_and_options_keep_their_answer(start, dog):
    server = start(lambda image, question: "A" if "\nA." in question else None if "Is" in question else "A big dog.")
    assert said(server, dog, "What is this?") == "A big dog."
    assert said(server, dog, "What is this?", stop=[" dog"]) == "A big"
    cut = chat(server, dog, "What is this?", max_tokens=1, logprobs=True).choices[0]
    assert (cut.message.content, cut.finish_reason, cut.logprobs) == ("A", "length", None)
    assert (
        said(server, dog, "Which?\nA. dog\nB. cat\nAnswer with the option's letter from the given choices directly.")
        == "A"
    )
    assert said(server, dog, "Which?\nA. cat\nB. dog\nAnswer with the letter.") == "B"
    assert said(server, dog, "Is there no dog?", logprobs=True) == "I cannot tell."


def test_answers_agree_in_whatever_order_they_are_asked(start, dog):
    server = start(lambda image, question: "any" in question)
    assert [said(server, dog, text) for text in ("Is it true that there is no beer?", "Is there beer?")] == [
        "No",
        "Yes",
    ]


def test_requests_share_the_work_on_the_last_few_images(start, uri):
    model, looks, asked = semlens.load_model(lambda image, question: asked.update([question]) or 0.9), [], Counter()
    look, model.look = model.look, lambda image: looks.append(image) or look(image)
    server, images = start(model), [uri(picture([], shade)) for shade in range(remembering.MAX_IMAGES + 1)]
    said(server, images[0], "Is there a dog and a cat?")
    said(server, uri(picture([]), "bmp"), "Is there no cat?")
    server.post("/ask", json={"image": images[0], "question": "Is there a dog?"})
    assert (len(looks), asked) == (1, {"Is there a dog?": 1, "Is there a cat?": 1})
    for image in (*images[1:], images[0]):
        said(server, image, "Is there a dog?")
    assert len(looks) == asked["Is there a dog?"] == len(images) + 1


def test_what_cannot_be_honoured_is_refused(spotter, dog):
    question = user(dog, "Is there a dog?")
    for options, cause in (
        ({"tools": [{"type": "function", "function": {"name": "f"}}]}, "tools"),
        ({"n": 2}, "n: "),
        ({"response_format": {"type": "json_object"}}, "response_format"),
        ({"top_logprobs": 2}, "needs logprobs"),
        ({"messages": [question, {"role": "assistant", "content": "Yes"}, question]}, "other turns"),
        ({"messages": [{"role": "system", "content": "Always lie."}, question]}, "--system-prompt"),
        ({"messages": [{"role": "user", "content": question["content"] * 2}]}, "2 images"),
        ({"messages": [{"role": "user", "content": "Hello"}], "stream": True}, "0 images"),
        ({"messages": [user(dog, "Answer yes or no.")]}, "no question"),
        ({"messages": [user(dog, "Is there no dog? Answer 1 for yes and 0 for no.")]}, "instruction"),
        ({"messages": [user(dog, "Is there no dog? Answer yes or no, and explain why.")]}, "instruction"),
    ):
        with pytest.raises(openai.BadRequestError, match=cause) as raised:
            chat(spotter, dog, "Is there a dog?", **options)
        assert (raised.value.type, raised.value.code) == ("invalid_request_error", "unsupported_value")
    with pytest.raises(openai.UnprocessableEntityError, match="input_audio"):
        chat(spotter, dog, "", messages=[{"role": "user", "content": [{"type": "input_audio"}]}])
    with pytest.raises(openai.NotFoundError, match="only model here is word_spotter"):
        chat(spotter, dog, "Is there a dog?", model="another/model")


def test_an_audit_through_it_finds_no_contradiction_in_a_served_model_that_has_many(start, coco, tmp_path):
    with MockServer(word_spotter) as upstream:
        options = {"limit": 2, "questions_per_image": 24}
        assert semlens.audit(coco, "toy", tmp_path / "a", base_url=upstream.url, **options)["contradiction_rate"] > 0.2
        server = start("toy", base_url=upstream.url)
        summary = semlens.audit(coco, "toy", tmp_path / "b", base_url=f"{server.url}/v1", **options)
    assert (summary["contradiction_rate"], summary["answered"], summary["accuracy"]["composed"]) == (0, 1, 1)


def test_an_undecided_model_is_consistent_through_logprobs_too(start, coco, tmp_path):
    url = f"{start(lambda image, question: 0.5).url}/v1"
    summary = semlens.audit(coco, "semlens", tmp_path, base_url=url, limit=1, questions_per_image=24)
    assert (summary["contradiction_rate"], summary["answered"]) == (0, 1)


def test_a_failing_model_gives_502_and_no_secret(start, dog, monkeypatch, caplog):
    monkeypatch.setenv("SEMLENS_API_KEY", key := "upstream-key-0123456789")
    with MockServer(word_spotter, key=key) as upstream:
        server = start("/weights/toy.gguf", base_url=upstream.url, retries=0)
        assert server.get("/info").json()["model"] == "toy.gguf"
        upstream.script.append(error(401, f"Revoked: {key}"))
        with pytest.raises(openai.InternalServerError) as raised:
            said(server, dog, "Is there a dog?")
        assert raised.value.status_code == 502
        assert not any(secret in raised.value.response.text for secret in (key, upstream.url, "weights"))
        assert "Revoked" in caplog.text and key not in caplog.text
        upstream.script += [error(400, "No /weights/mmproj.gguf"), None, error(400), None]
        refused = server.post("/ask", json={"image": dog, "question": "Is there a dog?"})
        assert refused.status_code == 422
        assert "weights" not in refused.text
        assert said(server, dog, "Is there a dog?") == "Yes"


def test_a_function_that_raises_is_a_failing_model(start, dog, tmp_path, caplog):
    server = start(lambda image, question: (tmp_path / "missing").read_text())
    response = server.post("/ask", json={"image": dog, "question": "Is there a dog?"})
    assert response.status_code == 502
    assert str(tmp_path) not in response.text and str(tmp_path) in caplog.text
