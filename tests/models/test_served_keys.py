"""Which key a server gets, and that no secret is ever shown. Only loopback mocks are connected to."""

import base64
import logging

import pytest
from mock_server import MockServer, Response, completion, error
from toy_world import logical, picture

from semlens.core import ModelError
from semlens.models import OpenQuestion, load_model
from semlens.models.endpoint import Endpoint

KEY = "sk-4fQ9/zL2mX7pR1vB8nK3wT6y"
LOCAL = "http://localhost:8000/v1"


def everything_in(error):
    return "" if error is None else repr(error) + everything_in(error.__cause__) + everything_in(error.__context__)


@pytest.fixture
def server(monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.DEBUG, "openai")
    for name in ("SEMLENS_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    with MockServer(logical) as server:
        yield server


@pytest.mark.parametrize(
    ("url", "sent"),
    [
        ("https://api.openai.com/v1", True),
        ("https://API.OpenAI.com:443/v1", True),
        (LOCAL, True),
        ("http://127.0.0.2/v1", True),
        ("http://[::1]:8000/v1", True),
        ("https://own.example/other", True),
        ("http://own.example/v1", False),
        ("http://api.openai.com/v1", False),
        ("https://api.openai.com.other.example/v1", False),
        ("https://other.example/api.openai.com", False),
        ("https://localhost.other.example/v1", False),
        ("http://192.0.2.1/v1", False),
    ],
)
def test_where_the_openai_key_goes(url, sent):
    environment = {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": "https://own.example/v1"}
    assert Endpoint(url, None, environment).authorization == (f"Bearer {KEY}" if sent else None)


def test_the_order_of_variables():
    environment = {"MINE": "a\n", "SEMLENS_API_KEY": "b", "OPENAI_API_KEY": "c"}
    assert Endpoint(LOCAL, "MINE", environment).authorization == "Bearer a"
    assert Endpoint("https://other.example", None, environment).authorization == "Bearer b"
    assert Endpoint(LOCAL, None, environment).authorization == "Bearer b"
    assert Endpoint(LOCAL, None, environment | {"SEMLENS_API_KEY": ""}).authorization == "Bearer c"


@pytest.mark.parametrize(
    ("url", "variable", "message"),
    [
        (LOCAL, "UNSET", "UNSET, which is not set"),
        (LOCAL, KEY, "no variable that is set"),
        (LOCAL, "BROKEN", "line break"),
        ("http://me:4fQ9@localhost/v1", "BROKEN", "only one"),
        ("localhost:8000/v1?key=4fQ9", None, "with its scheme"),
        ("", None, "with its scheme"),
        ("http://localhost:4fQ9/v1", None, "not an HTTP address"),
        ("http://me:12/4fQ9@localhost/v1", None, "percent-encode"),
    ],
)
def test_bad_settings_are_explained_without_being_repeated(url, variable, message):
    with pytest.raises(ModelError, match=message) as caught:
        Endpoint(url, variable, {"BROKEN": f"{KEY}\n{KEY}"})
    assert "4fQ9" not in everything_in(caught.value)


@pytest.mark.parametrize("ending", ["/", "/chat/completions", "?a=b#c"])
def test_the_url_is_tidied(ending):
    assert Endpoint(LOCAL + ending, None, {}).url == LOCAL


def test_a_placeholder_key_leaves_replies_alone():
    endpoint = Endpoint(LOCAL, None, {"SEMLENS_API_KEY": "none"})
    assert (endpoint.redact("none"), endpoint.quoted("none of nonesuch")) == ("none", "[hidden] of nonesuch")


@pytest.mark.parametrize(
    "echo",
    [
        error(401, f"Wrong key {KEY}"),
        error(401, f"Wrong key {KEY[:15]}..."),
        error(500, "x" * 290 + KEY),
        Response(200, {"headers": [KEY]}),
        Response(307, KEY.encode(), {"Location": f"/v1?{KEY}"}),
    ],
)
def test_an_echoed_key_is_never_shown(server, monkeypatch, caplog, echo):
    monkeypatch.setenv("SEMLENS_API_KEY", KEY)
    server.key = KEY
    model = load_model("toy", base_url=server.url, retries=0)
    view = model.look(picture([]))
    server.script = [completion(f"You sent {KEY}."), echo, echo]
    assert view.reply([OpenQuestion("What?")]) == ["You sent [hidden]."]
    with pytest.raises(ModelError) as running:
        view.ask(["Is there a dog?"])
    server.script = [echo]
    with pytest.raises(ModelError) as loading:
        load_model("toy", base_url=server.url, retries=0)
    shown = everything_in(running.value) + everything_in(loading.value) + caplog.text + repr(vars(model))
    assert "4fQ9" not in shown


def test_a_login_and_query_are_sent_and_never_shown(server, caplog):
    url = server.url.replace("//", "//me:4fQ9%2Fpass@") + "?token=4fQ9query"
    model = load_model("toy", base_url=url)
    login = base64.b64encode(b"me:4fQ9/pass").decode()
    assert server.requests[0].headers["authorization"] == f"Basic {login}"
    assert server.requests[0].path == "/v1/chat/completions?token=4fQ9query"
    server.script = [error(404, f"No {url} for {login} or 4fQ9/pass")]
    with pytest.raises(ModelError) as caught:
        load_model("toy", base_url=url)
    shown = everything_in(caught.value) + caplog.text + repr(vars(model))
    assert "4fQ9" not in shown
    assert login not in shown


def test_loopback_gets_nothing_else_from_the_environment(server, monkeypatch):
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"Authorization: {KEY}\nX-Gateway: {KEY}")
    with MockServer(logical) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        load_model("toy", base_url=server.url)
    assert not proxy.requests
    assert "authorization" not in server.requests[0].headers
    assert KEY not in str(server.requests[0].headers)
