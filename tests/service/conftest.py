import base64
import io
import socket
import threading
from contextlib import ExitStack, contextmanager

import httpx2
import pytest
import toy_world
import uvicorn

import semlens


@pytest.fixture(autouse=True)
def no_keys(monkeypatch):
    for name in ("SEMLENS_SERVE_KEY", "SEMLENS_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.delenv(name, raising=False)


@contextmanager
def _running(app):
    server = uvicorn.Server(uvicorn.Config(app, log_level="critical", ws="none", timeout_graceful_shutdown=2))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        (thread := threading.Thread(target=server.run, args=([listener],), daemon=True)).start()
        try:
            with httpx2.Client(base_url=url, trust_env=False, timeout=60, verify=False) as client:
                client.url = url
                yield client
        finally:
            server.should_exit = server.force_exit = True
            thread.join()


@pytest.fixture
def start():
    """Starts a real server on loopback, with the options of `create_app` or a whole `app`, and gives its client."""
    with ExitStack() as stack:
        yield lambda model=None, app=None, **options: stack.enter_context(
            _running(app or semlens.create_app(model, **options))
        )


@pytest.fixture(scope="session")
def spotter():
    """The client of a server whose model says yes whenever a thing that is there is named."""
    with _running(semlens.create_app(toy_world.word_spotter)) as client:
        yield client


@pytest.fixture(scope="session")
def uri():
    def data_uri(image, format="png", **options):
        image.save(file := io.BytesIO(), format, **options)
        return f"data:image/{format};base64,{base64.b64encode(file.getvalue()).decode()}"

    return data_uri


@pytest.fixture(scope="session")
def dog(uri):
    return uri(toy_world.picture(["dog"]))
