"""The served adapter, against a mock server on loopback."""

import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from email.utils import formatdate

import pytest
from mock_server import DROP, MockServer, Response, completion, error
from PIL import Image
from toy_world import always_yes, logical, picture, seen

from semlens.core import ImageError, InputError, ModelError
from semlens.models import Answer, OpenQuestion, Unfinished, WritingView, connection, load_model
from semlens.models.served import LONGEST_EDGE, MAX_PROBE_REQUESTS, PROBE_REQUESTS

DOG = picture(["dog"])
QUESTIONS = ["Is there a dog?", "Is there a cat?"] * 4
RIGHT = [True, False] * 4
THOUGHT = "the answer is yes, " * 10 + "or is it"


@pytest.fixture
def serve(monkeypatch):
    monkeypatch.setattr(connection, "FIRST_WAIT", 0.002)
    for name in ("SEMLENS_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    with ExitStack() as stack:
        yield lambda answer=logical, **switches: stack.enter_context(MockServer(answer, **switches))


def load(server, **options):
    return load_model("toy:latest", base_url=server.url, **options)


def verdicts(view, questions=QUESTIONS):
    return [answer.yes for answer in view.ask(questions)]


def answer_to(server, response):
    view = load(server).look(DOG)
    server.script = [response]
    return view.ask(QUESTIONS[:1])[0]


def test_one_probe_then_one_token_for_each_question(serve):
    server = serve()
    model = load(server, system_prompt="Be brief.")
    assert len(server.requests) == PROBE_REQUESTS
    view = model.look(DOG)
    assert [answer.probability for answer in view.ask(QUESTIONS)] == pytest.approx([0.95, 0.05] * 4)
    assert (view.ask([]), view.suggest(["dog"], 1)) == ([], None)
    asked = server.requests[PROBE_REQUESTS:]
    assert len(asked) == len(QUESTIONS)
    assert {(r.body["max_tokens"], r.body["temperature"], r.body["top_logprobs"]) for r in asked} == {(1, 0, 20)}
    assert asked[0].body["messages"][0] == {"role": "system", "content": "Be brief."}
    assert asked[0].prompt == "Is there a dog? Answer yes or no."
    assert len({request.image_bytes for request in asked}) == 1
    assert asked[0].image.tobytes() == DOG.tobytes()


def test_the_description_depends_on_neither_address_nor_pace(serve):
    first, second = load(serve()), load(serve(), concurrency=1, timeout=9, retries=0)
    assert (first.info, first.engine) == (second.info, second.engine)
    info = first.info
    assert (info.name, info.read, info.served, info.pinned) == ("toy:latest", "logprobs", True, False)
    assert load(serve(), revision="v2").info.pinned


@pytest.mark.parametrize(
    ("top", "expected"),
    [
        ({"Yes": 0.3, " yes": 0.2, "▁YES": 0.1, "No": 0.2, "Not": 0.1}, (0.75, 0.8, None)),
        ({"The": 0.9, "Yes": 0.05, "No": 0.01}, (None, 0.06, "The")),
        ({"No": 0.9, "The": 0.02}, (0.01 / 0.91, 0.9, None)),
        ({"The": 0.3, "Yes": 0.2}, (2 / 3, 0.2, None)),
        ({"Yes": 1, "The": 0}, (1, 1, None)),
    ],
)
def test_logprobs(serve, top, expected):
    answer = answer_to(serve(), completion("", top))
    assert (answer.probability, answer.mass, answer.text) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("switches", "read", "requests"),
    [
        ({"logprobs": "ignored"}, "generated", 1),
        ({"logprobs": "null"}, "generated", 1),
        ({"logprobs": "rejected"}, "generated", 3),
        ({"max_top_logprobs": 5}, "logprobs", 2),
        ({"script": [completion("Yes", {"Yes": 0.9})]}, "generated", 1),
        ({"script": [error(400, "Bad request")]}, "generated", 2),
        ({"script": [error(403, "You are not allowed to request logprobs")] * 2}, "generated", 3),
        ({"refused": ("temperature",)}, "logprobs", 2),
        ({"refused": ("max_tokens", "temperature", "logprobs")}, "generated", MAX_PROBE_REQUESTS),
    ],
)
def test_dialects(serve, switches, read, requests):
    server = serve(**switches)
    model = load(server)
    assert (model.info.read, len(server.requests)) == (read, requests)
    assert verdicts(model.look(DOG)) == RIGHT
    assert len(server.requests) == requests + len(QUESTIONS)


def test_the_reading_can_be_chosen(serve):
    server = serve()
    assert load(server, read="generated").look(DOG).ask(QUESTIONS[:1]) == [Answer(1.0, text="Yes")]
    assert not any("logprobs" in request.body for request in server.requests)
    wordy = serve(lambda *_: "I looked, so yes.")
    assert (load(wordy).info.read, load(wordy, read="logits").info.read) == ("generated", "logprobs")
    with pytest.raises(ModelError, match="gives no logprobs"):
        load(serve(logprobs="ignored"), read="logits")


@pytest.mark.parametrize("opening", ["<think>", ""])
def test_an_inline_thought_is_never_taken_for_the_answer(serve, opening):
    server = serve(lambda *_: f"{opening}Hmm {THOUGHT}</think> No.")
    assert verdicts(load(server).look(DOG), QUESTIONS[:1]) == [False]
    assert verdicts(load(server, max_new_tokens=30).look(DOG), QUESTIONS[:1]) == [None]


@pytest.mark.parametrize(
    "cut",
    [
        completion("", {"Yes": 0.9, "No": 0.1}, "length", reasoning_content=THOUGHT),
        completion(None, finish="length", reasoning=THOUGHT),
        completion("", finish="length"),
        error(400, "Could not finish the message because max_tokens or model output limit was reached."),
    ],
)
def test_a_thought_apart_from_the_reply_gets_room(serve, cut):
    server = serve(lambda *_: completion("No.", reasoning=THOUGHT), script=[cut, cut])
    view = load(server, max_new_tokens=500, concurrency=1).look(DOG)
    assert verdicts(view, QUESTIONS[:2]) == [None, False]
    assert view.reply([OpenQuestion("What?")]) == [f"<think>{THOUGHT}</think>No."]
    assert [request.body["max_tokens"] for request in server.requests[1:]] == [500] * 3


@pytest.mark.parametrize(
    "response",
    [
        completion(None, refusal="No, I will not."),
        completion("No", finish="content_filter"),
        completion("Hard to tell \ud83d"),
        completion(None),
        completion({"odd": "No"}),
    ],
)
def test_what_is_refused_or_unreadable_is_no_answer(serve, response):
    answer = answer_to(serve(logprobs="ignored"), response)
    assert answer.probability is None
    assert b"\xed" not in (answer.text or "").encode()


def test_open_questions(serve):
    server = serve(always_yes)
    view = load(server, open_template="{question} Briefly.", concurrency=1).look(DOG)
    server.script = [completion([{"type": "text", "text": "A dog"}]), completion(" ")]
    assert isinstance(view, WritingView)
    assert view.reply([OpenQuestion("What?"), OpenQuestion("Which?", ("cat", "dog"))]) == ["A dog", None]
    assert [r.prompt for r in server.requests[1:]] == [
        "What? Briefly.",
        "Which?\nA. cat\nB. dog\nAnswer with the letter.",
    ]


@pytest.mark.parametrize(("options", "width"), [({}, LONGEST_EDGE), ({"image_size": 300}, 300)])
def test_images_are_shrunk_and_carry_no_metadata(serve, options, width):
    server, photo = serve(always_yes), Image.new("RGB", (3000, 600))
    photo.info = dict.fromkeys(("exif", "comment", "icc_profile", "xmp"), b"private")
    load(server, **options).look(photo).ask(QUESTIONS[:1])
    sent = server.requests[-1]
    assert sent.image.width == width
    assert not sent.image.info.keys() & photo.info.keys()
    assert len(photo.info) == 4


def test_the_first_request_goes_alone_and_the_rest_side_by_side(serve):
    server = serve()
    view = load(server, concurrency=3).look(DOG)
    server.delay = 0.1
    assert verdicts(view, QUESTIONS[:5]) == RIGHT[:5]
    assert verdicts(view, QUESTIONS[:2]) == RIGHT[:2]
    in_flight = [request.in_flight for request in server.requests[1:]]
    assert (in_flight[:2], max(in_flight), in_flight[-2:]) == ([1, 1], 3, [1, 2])


@pytest.mark.parametrize(("probed", "in_flight"), [("Yes.", 1), ("<think>Hmm", 2)])
def test_llama_cpp_gets_one_request_at_a_time_unless_the_model_thinks(serve, probed, in_flight):
    probe = completion(probed)
    probe.body["timings"] = {"prompt_n": 90}
    server = serve(script=[probe], delay=0.05)
    assert verdicts(load(server).look(DOG), QUESTIONS[:3]) == RIGHT[:3]
    assert max(request.in_flight for request in server.requests) == in_flight


@pytest.mark.parametrize(
    ("switches", "path", "message"),
    [
        ({"model": "other"}, "/v1", "server's names: other"),
        ({}, "", "ends in /v1"),
        ({"key": "right"}, "/v1", "No key was sent.*OPENAI_API_KEY is sent only"),
        ({"script": [error(500, "image input is not supported")]}, "/v1", "text-only"),
        ({"script": [error(400, "toy is not a multimodal model")], "model": "toy"}, "/v1", "text-only"),
        ({"script": [Response(200, b"<html>\x1b[2J")]}, "/v1", r"not a chat completion: <html>\[2J.*/v1"),
        ({"script": [Response(307, b"", {"Location": "/v1/chat/completions"})]}, "/v1", "Redirects"),
        ({"script": [Response(429, {"error": {"code": "insufficient_quota", "message": "x"}})]}, "/v1", "your quota"),
        ({"script": [error(429, retry_after=86400)]}, "/v1", "wait of 86400 s.*later"),
    ],
)
def test_a_wrong_set_up_fails_on_the_first_request(serve, switches, path, message):
    server = serve(**switches)
    with pytest.raises(ModelError, match=message):
        load_model("toy", base_url=server.url.removesuffix("/v1") + path)
    assert len(server.requests) == 1


def test_nothing_listening_is_not_retried_at_load(monkeypatch):
    monkeypatch.setattr(connection, "FIRST_WAIT", 10)
    with MockServer(logical) as server:
        started = time.monotonic()
    with pytest.raises(ModelError, match="server is running"):
        load(server, retries=1)
    assert time.monotonic() - started < 9


def test_a_loading_server_is_waited_for_up_to_the_timeout(serve, caplog):
    assert load(serve(script=[error(503, "Loading model")] * 4), retries=1).info.read == "logprobs"
    assert caplog.text.count("to load its model") == 1
    with pytest.raises(ModelError, match="Loading model"):
        load(serve(lambda *_: error(503, "Loading model")), retries=0, timeout=0.2)


@pytest.mark.parametrize(
    "fault",
    [
        error(429),
        error(503, retry_after="soon"),
        Response(502, b"<html>"),
        DROP,
        Response(200, b'{"choices": [\xff'),
        Response(200, {"choices": []}),
        Response(200, {"choices": [{"message": "No"}]}),
        Response(200, None),
    ],
)
def test_faults_are_retried_so_many_times(serve, fault):
    server = serve()
    view = load(server, retries=2, concurrency=1).look(DOG)
    server.script = [fault, fault, None, fault, fault, fault]
    with pytest.raises(Unfinished, match="stopped answering") as caught:
        view.ask(QUESTIONS)
    assert {position: answer.yes for position, answer in caught.value.finished.items()} == {0: True}
    assert len(server.requests) == PROBE_REQUESTS + 6


def test_retry_after_is_honoured(serve):
    server = serve()
    view = load(server).look(DOG)
    server.script, started = [error(429, retry_after=0.3)], time.monotonic()
    assert verdicts(view) == RIGHT
    assert time.monotonic() - started >= 0.3
    server.script = [error(503, retry_after=formatdate(time.time() + 3600, usegmt=True))]
    with pytest.raises(Unfinished, match=r"wait of 3[56]\d\d s"):
        view.ask(QUESTIONS[:1])


def test_time_outs_are_retried(serve):
    server = serve()
    view = load(server, timeout=0.2, retries=1).look(DOG)
    server.delay, before = 5, len(server.requests)
    with pytest.raises(Unfinished, match=r"--timeout of 0\.2 s"):
        view.ask(QUESTIONS)
    assert len(server.requests) == before + 2


def test_a_server_that_dies_loses_no_answer(serve):
    server = serve(die_after=PROBE_REQUESTS + 3, delay=0.05)
    view = load(server, retries=0).look(DOG)
    with pytest.raises(Unfinished) as caught:
        view.ask(QUESTIONS * 5)
    assert len(caught.value.finished) == 3
    assert all(answer.yes == RIGHT[position] for position, answer in caught.value.finished.items())
    assert len(server.requests) < 12
    server.die_after, server.delay = None, 0
    assert verdicts(view) == RIGHT


@pytest.mark.parametrize("status", [400, 413])
def test_a_refused_image_is_skipped(serve, status):
    model = load(serve(lambda image, _: error(status, "Too big") if seen(image) == {"cat"} else 0.9))
    with pytest.raises(ImageError, match="Too big"):
        model.look(picture(["cat"])).ask(QUESTIONS)
    assert all(verdicts(model.look(DOG)))


def test_a_refused_question_is_no_answer(serve):
    view = load(serve(lambda _, prompt: error(400, "No.") if "cat" in prompt else 0.9)).look(DOG)
    assert verdicts(view) == [True, None] * 4


@pytest.mark.parametrize("status", [400, 401, 402, 403, 404])
def test_trouble_with_the_account_is_not_blamed_on_the_image(serve, status):
    server = serve()
    view = load(server).look(DOG)
    server.answer = lambda *_: error(status, "Your credit balance is too low")
    with pytest.raises(Unfinished, match="credit balance"):
        view.ask(QUESTIONS)
    assert len(server.requests) <= PROBE_REQUESTS + 2


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("toy", {"device": "cpu"}, "--device has no effect"),
        ("toy", {"dtype": "float32"}, "--dtype has no effect"),
        ("toy", {"sharing": "tree"}, "--sharing has no effect"),
        (logical, {}, "name on the server"),
        ("model.py:answer", {}, "name on the server"),
        (logical, {"base_url": None, "api_key_env": "KEY"}, "Add --base-url"),
    ],
)
def test_options_that_do_not_apply(serve, model, options, message):
    with pytest.raises(InputError, match=message):
        load_model(model, **{"base_url": serve().url} | options)


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_torch_is_not_loaded_and_ctrl_c_waits_for_no_request(serve):
    server = serve(lambda _, prompt: time.sleep(60 * ("cat" in prompt)) or 0.9)
    code = f"""
import signal, sys, PIL.Image, semlens.models
signal.signal(signal.SIGINT, signal.default_int_handler)
view = semlens.models.load_model("toy", base_url={server.url!r}).look(PIL.Image.new("RGB", (80, 40)))
view.ask(["dog"])
print(sys.modules.keys() & {{"torch", "transformers"}}, flush=True)
view.ask(["cat"] * 9)
"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().strip() == b"set()"
        while len(server.requests) < 6 and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in process.communicate(timeout=10)[1]
    assert len(server.requests) == 6
