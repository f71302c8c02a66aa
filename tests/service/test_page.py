"""The page in a real browser: Chromium from PATH, or else Playwright's own."""

import base64
import shutil
import threading

import pytest
from playwright.sync_api import expect, sync_playwright
from toy_world import word_spotter

HOSTILE = "<img src=x onerror=alert(1)>"
DROP = """([name, uri]) => {
  const dataTransfer = new DataTransfer(), bytes = Uint8Array.from(atob(uri.split(",")[1]), (c) => c.charCodeAt(0));
  dataTransfer.items.add(new File([bytes], name, { type: "image/png" }));
  document.querySelector("#drop").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser):
    """Opens a page, and fails the test on a script's error, a breach of the policy, or a request to elsewhere."""
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: "Failed to load resource" in message.text or faults.append(message.text))

    def open_page(server, path="/"):
        page.on("request", lambda request: request.url.startswith((server.url, "data:")) or faults.append(request.url))
        policy = page.goto(server.url + path).headers["content-security-policy"]
        assert policy.startswith("default-src 'none'") and "unsafe" not in policy
        return page

    yield open_page
    page.close()
    assert faults == []


def choose(page, data):
    page.get_by_label("Photo", exact=True).set_input_files({"name": "a.png", "mimeType": "image/png", "buffer": data})


def ask(page, question):
    page.get_by_label("Question").fill(question)
    page.get_by_label("Question").press("Enter")


def fits_a_phone(page):
    page.set_viewport_size({"width": 340, "height": 700})
    return page.evaluate("document.documentElement.scrollWidth") <= 340


def test_a_dropped_photo_and_a_question_give_probes_answers_and_contradictions(visit, spotter, dog):
    page = visit(spotter)
    page.evaluate(DROP, ["dog.png", dog])
    expect(page.get_by_alt_text("Your photo")).to_be_visible()
    ask(page, "Is there no dog?")
    expect(page.get_by_role("status")).to_contain_text("Done")
    assert page.inner_text("#reply").startswith("no 90%")
    assert page.inner_text("#parts").split() == ["Q1", "Is", "there", "a", "dog?", "yes", "90%"]
    assert page.inner_text("#explanation") == "The question means: not Q1. So the answer is no."
    assert page.inner_text("#unrepaired") == "Asked as it stands, the model says: yes."
    checks = spotter.post("/examine", json={"image": dog, "question": "Is there no dog?"}).json()["checks"]
    broken = [check for check in checks if check["contradicts"]]
    assert page.inner_text("#count").startswith(f"{len(broken)} contradictions in ")
    cards = page.locator("#contradictions .card")
    assert cards.count() == len(broken)
    assert "not A must be no. Repaired: no." in cards.filter(has_text="Is there no dog?").first.inner_text()
    assert page.get_by_alt_text("Its mirror image").count() == sum(check["edit"] == "mirrored" for check in checks) > 0
    page.click("#agreeing summary")
    assert page.locator("figure:visible").count() == len(checks)
    assert fits_a_phone(page)


def test_users_and_models_text_stays_text(visit, start, dog):
    page = visit(start(lambda image, question: HOSTILE if "What" in question else 0.9))
    page.evaluate(DROP, [f"{HOSTILE}.png", dog])
    ask(page, f"What is {HOSTILE}?")
    expect(page.get_by_role("status")).to_contain_text("Done")
    assert page.inner_text("#prompt") == f"{HOSTILE}.png"
    assert page.inner_text("#asked") == f"What is {HOSTILE}?"
    assert "onerror" in page.inner_text("#reply")
    assert page.locator("img[src=x]").count() == 0


def test_it_shows_errors_and_progress_and_can_be_cancelled(visit, start, dog):
    go = threading.Event()
    page = visit(start(lambda image, question: go.wait(30), max_megabytes=0.01))
    alert = page.get_by_role("alert")
    ask(page, "Is there a dog?")
    expect(alert).to_have_text("Choose a photo first.")
    choose(page, b"0" * 20_000)
    expect(alert).to_contain_text("limit of 0.01 MB")
    choose(page, b"junk")
    ask(page, "Is there a dog?")
    expect(alert).to_contain_text("it is damaged")
    choose(page, base64.b64decode(dog.partition(",")[2]))
    ask(page, "Is there a dog?")
    expect(page.get_by_role("status")).to_contain_text("Step 1 of 2")
    expect(page.get_by_role("progressbar")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("status")).to_have_text("Cancelled.")
    expect(page.get_by_role("progressbar")).to_be_hidden()
    expect(alert).to_be_hidden()
    go.set()


def test_it_asks_for_the_key_and_then_works(visit, start, dog, monkeypatch):
    monkeypatch.setenv("SEMLENS_SERVE_KEY", key := "a-key-of-sixteen-or-more")
    page = visit(start(word_spotter))
    page.evaluate(DROP, ["dog.png", dog])
    page.get_by_label("Key").fill("wrong")
    ask(page, "Is there a dog?")
    expect(page.get_by_role("alert")).to_have_text("That key is wrong.")
    page.get_by_label("Key").fill(key)
    ask(page, "")
    expect(page.locator("#count")).to_contain_text("contradictions in")
    expect(page.locator("#answer")).to_be_hidden()


def test_without_a_model_it_says_so_and_the_reference_lists_the_api(visit, start):
    page = visit(start())
    expect(page.get_by_role("alert")).to_contain_text("semlens serve --model")
    page.get_by_role("link", name="API").click()
    expect(page.get_by_role("heading", name="POST /augment")).to_be_visible()
    assert page.evaluate("[...document.links].every((a) => !a.hash || document.getElementById(a.hash.slice(1)))")
    assert fits_a_phone(page)
