import json
import re
import shlex
import shutil
import socket
import threading
from pathlib import Path

import fastapi
import httpx2
import pytest
import toy_world
import uvicorn
from examples import ROOT

import semlens

SMOL = "HuggingFaceTB/SmolVLM-256M-Instruct"
TOY = f"{toy_world.__file__}:word_spotter"


def test_auditing(guide, photos):
    shutil.copytree(photos, "photos")
    semlens.audit("photos", TOY, "before")
    semlens.audit("photos", toy_world.logical, "after")
    printed, names = guide("auditing.md", {SMOL: TOY})
    assert printed[0].startswith("FAIL") and "12 images in common" in printed[1]
    assert names["summary"]["images"] == 12


def test_architecture(guide):
    _, names = guide("architecture.md")
    assert names["third_is_first_and_not_second"].violation(names["np"].array([0.9, 0.2, 0.1])) == pytest.approx(0.6)


def sent(curl, place):
    """What a curl command would get."""
    _, url, *options = shlex.split(curl.replace("localhost:8000", f"http://{place}"))
    if options[0] == "--json":
        return httpx2.post(url, json=json.loads(options[1]), trust_env=False)
    fields = [own.split("=", 1) for own in options[1::2]]
    parts = [(name, (own, Path(own[1:]).read_bytes()) if own[0] == "@" else (None, own)) for name, own in fields]
    return httpx2.post(url, files=parts, trust_env=False, timeout=60)


def test_serve(guide):
    """The server runs in a thread, on a free port."""
    toy_world.picture(["dog"]).resize((640, 320)).save("dog.jpg")
    curls = re.findall("^curl .*", (ROOT / "docs/serve.md").read_text("utf-8").replace("\\\n", ""), re.M)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(semlens.create_app(TOY), log_level="critical", ws="none"))
        (thread := threading.Thread(target=server.run, args=([listener],), daemon=True)).start()
        place = f"127.0.0.1:{listener.getsockname()[1]}"
        try:
            swaps = {SMOL: TOY, "127.0.0.1:8000": place}
            _, names = guide("serve.md", swaps, ["--model"], fastapi=fastapi, semlens=semlens)
            assert [sent(own, place).status_code for own in curls] == [200] * 3
        finally:
            server.should_exit = True
            thread.join()
    assert len(names["reply"].semlens["parts"]) == 2
