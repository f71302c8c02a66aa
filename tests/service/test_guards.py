import http.client
import json
import re
import select
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing

import httpx2
import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from PIL import Image
from toy_world import picture, word_spotter

import semlens
from semlens.core import InputError, SemlensError
from semlens.service.running import _listen

KEY = "a-key-of-sixteen-or-more"
SENTENCE = {"sentence": "The gates are open."}


def begun(server, headers):
    """A request whose body is yet to be sent."""
    connection = http.client.HTTPConnection(server.base_url.host, server.base_url.port, timeout=10)
    connection.putrequest("POST", "/ask")
    for name, value in {"Content-Type": "application/json", **headers}.items():
        connection.putheader(name, value)
    connection.endheaders()
    return closing(connection)


def test_no_url_is_fetched_and_no_path_is_read(spotter, tmp_path):
    picture(["dog"]).save(file := tmp_path / "dog.png")
    with socket.create_server(("127.0.0.1", 0)) as mock:
        for image in (f"http://127.0.0.1:{mock.getsockname()[1]}/dog.png", str(file), file.as_uri()):
            parts = [{"type": "image_url", "image_url": {"url": image}}, {"type": "text", "text": "Is there a dog?"}]
            for path, body in (
                ("/ask", {"image": image, "question": "Is there a dog?"}),
                ("/augment", {"image": image, "captions": ["A dog."]}),
                ("/examine", {"image": image}),
                ("/v1/chat/completions", {"model": "semlens", "messages": [{"role": "user", "content": parts}]}),
            ):
                assert "fetches no URL and reads no path" in spotter.post(path, json=body).json()["error"]["message"]
        assert select.select([mock], [], [], 0)[0] == []


@pytest.mark.parametrize("field", ["model", "detector", "vocabulary", "depth", "inpainter", "out"])
def test_a_request_chooses_no_model_or_file(spotter, dog, tmp_path, field):
    response = spotter.post("/augment", json={"image": dog, "captions": ["A dog."], field: str(tmp_path)})
    assert response.json()["error"]["message"] == f"{field}: there is no such field."


def test_other_sites_cannot_drive_the_server(spotter):
    def status(**headers):
        return spotter.post("/rewrite", json=SENTENCE, headers=headers).status_code

    assert status(Origin=spotter.url) == status(Host="localhost:1", Origin="http://localhost:1") == 200
    assert status(Host="[::1]:1") == 200
    assert status(Origin="https://other.example") == status(Origin="null") == status(Origin="http://127.0.0.1:1") == 403
    assert status(Host="other.example", Origin="http://other.example") == status(Host="localhost.other.example") == 403
    assert spotter.get("/", headers={"Host": "other.example"}).status_code == 403
    assert "access-control-allow-origin" not in spotter.options("/ask", headers={"Origin": spotter.url}).headers


def test_another_machine_needs_a_key_or_the_opt_out(monkeypatch):
    def status(host, headers=None, **options):
        # The address is only a label here: this client opens no socket.
        client = TestClient(semlens.create_app(**options), f"http://{host}", client=("192.0.2.7", 1), headers=headers)
        return client.post("/rewrite", json=SENTENCE).status_code

    assert status("localhost") == status("lens.example", no_key=True) == 403
    assert status("192.0.2.1", no_key=True) == status("lens.example", no_key=True, allow_hosts=["Lens.example"]) == 200
    monkeypatch.setenv("SEMLENS_SERVE_KEY", KEY)
    assert status("lens.example", {"Authorization": f"Bearer {KEY}"}) == 200


def test_a_key_guards_all_but_the_pages_also_under_a_prefix(start, monkeypatch):
    monkeypatch.setenv("SEMLENS_SERVE_KEY", KEY)
    (outer := FastAPI()).mount("/lens", semlens.create_app(word_spotter))
    server = start(app=outer)
    for path in ("/", "/docs", "/openapi.json"):
        response = server.get(f"/lens{path}")
        assert response.status_code == 200
        assert KEY not in response.text and "word_spotter" not in response.text
    for token in (b"", b"Bearer wrong", b"Bearer \xe9", f"Basic {KEY}".encode()):
        assert server.post("/lens/rewrite", json=SENTENCE, headers={"Authorization": token}).status_code == 401
    assert server.get("/lens/v1/models").status_code == server.get("/lens/info").status_code == 401
    assert server.get("/lens/info", headers={"Authorization": f"Bearer {KEY}"}).json()["model"] == "word_spotter"


def test_a_large_body_is_refused_before_it_has_all_come(start):
    server = start(word_spotter, max_megabytes=0.01)
    with begun(server, {"Content-Length": 10**12}) as connection:
        assert connection.getresponse().status == 413
    with begun(server, {"Transfer-Encoding": "chunked"}) as connection:
        connection.send((b"10000\r\n" + b" " * 0x10000 + b"\r\n") * 32)
        assert connection.getresponse().status == 413
    assert server.post("/ask", json={"question": [[]] * 110_000}).status_code == 413
    assert server.post("/augment", data={"objects": str([[]] * 110_000)}, files={"image": b""}).status_code == 413


def test_an_image_is_limited_by_bytes_pixels_and_edge(start, uri):
    server = start(word_spotter, max_megabytes=0.01, max_megapixels=1)
    for image, cause in (
        (uri(Image.new("RGB", (80, 80)), "bmp"), "limit of 0.01 MB"),
        (uri(Image.new("1", (1001, 1000))), "limit of 1 megapixels"),
        (uri(Image.new("1", (20_000, 1))), "on an edge"),
    ):
        response = server.post("/ask", json={"image": image, "question": "Is it?"})
        assert response.status_code == 413
        assert cause in response.json()["error"]["message"]


def test_a_body_that_stalls_gives_up_its_place(start, monkeypatch):
    monkeypatch.setattr("semlens.service.limits.BODY_SECONDS", 0.3)
    server = start(queue=1)
    with begun(server, {"Content-Length": 10}) as connection:
        assert connection.getresponse().status == 408
    assert server.post("/rewrite", json=SENTENCE).status_code == 200


def test_the_model_serves_one_request_at_a_time_and_the_queue_is_bounded(start, dog):
    go, inside, most = threading.Event(), [], []

    def slow(image, question):
        inside.append(question)
        most.append(len(inside))
        go.wait(20)
        return bool(inside.pop())

    server = start(slow, queue=3)
    with ThreadPoolExecutor(5) as pool:
        bodies = [{"image": dog, "question": f"Is it {number}?"} for number in range(5)]
        done = as_completed([pool.submit(server.post, "/ask", json=body) for body in bodies])
        for response in (next(done).result(), next(done).result()):
            assert (response.status_code, response.headers["Retry-After"]) == (503, "1")
        assert server.get("/info").status_code == 200
        go.set()
        assert [future.result().status_code for future in done] == [200] * 3
    assert most == [1, 1, 1]


def test_the_model_is_not_asked_for_a_client_that_left(start, dog):
    go, busy, asked = threading.Event(), threading.Event(), []
    server = start(lambda image, question: asked.append(question) or busy.set() or go.wait(20), queue=2)
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(server.post, "/ask", json={"image": dog, "question": "Is it first?"})
        assert busy.wait(20)
        body = json.dumps({"image": dog, "question": "Is it second?"}).encode()
        with begun(server, {"Content-Length": len(body)}) as connection:
            connection.send(body)
            assert server.post("/rewrite", json=SENTENCE).status_code == 503
        while server.post("/rewrite", json=SENTENCE).status_code == 503 and not first.done():
            time.sleep(0.02)
        go.set()
    server.post("/ask", json={"image": dog, "question": "Is it third?"})
    assert asked == ["Is it first?", "Is it third?"]


@pytest.mark.parametrize(
    ("options", "key", "cause"),
    [
        ({"host": "0.0.0.0"}, "", "Set SEMLENS_SERVE_KEY"),
        ({"port": 70_000}, "", "--port is 70000"),
        ({}, "short", "16 or more"),
        ({"no_key": True}, KEY, "Leave out one"),
        ({"queue": 0}, "", "--queue is 0"),
        ({"allow_hosts": ["http://lens.example/"]}, "", "--allow-host"),
        ({"image_size": 512}, "", "Add --model"),
        ({"inpainter": "missing.onnx"}, "", "--inpainter"),
    ],
)
def test_a_server_that_cannot_work_does_not_start(monkeypatch, options, key, cause):
    monkeypatch.setenv("SEMLENS_SERVE_KEY", key)
    with pytest.raises(SemlensError, match=cause):
        semlens.serve(**{"port": 0} | options)


def test_a_port_in_use_is_reported_before_the_model_loads():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match=r"in use.*another --port"):
        semlens.serve("missing.py:model", port=taken.getsockname()[1])


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    with pytest.raises(InputError, match=r"needs uvicorn.*semlens\[serve\]"):
        semlens.serve()


def test_the_command_serves_until_interrupted():
    command = [sys.executable, "-m", "semlens", "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/", process.stderr.readline())[0]
            assert httpx2.post(f"{url}rewrite", json=SENTENCE, trust_env=False, timeout=60).json()["rewrites"]
            process.send_signal(signal.SIGINT)
            assert process.wait(20) == 0
            assert "Traceback" not in process.stderr.read()
        finally:
            process.kill()


def test_replies_do_not_wait_for_an_acknowledgement():
    with _listen("127.0.0.1", 0, True) as listener, socket.create_connection(listener.getsockname()):
        accepted, _ = listener.accept()
        with accepted:
            assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
