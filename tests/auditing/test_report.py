"""The report in a real browser: Chromium from PATH, or else Playwright's own."""

import shutil

import pytest
from playwright.sync_api import sync_playwright
from toy_world import THINGS, logical, picture, word_spotter

import semlens

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def show(browser, tmp_path):
    """Opens a run's report away from its folder, and fails the test on any error or request."""
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url.endswith("sent.html") or faults.append(request.url))

    def open_report(run):
        page.goto(shutil.copy(run / "report.html", tmp_path / "sent.html").as_uri())
        return page

    yield open_report
    page.close()
    assert faults == []


def test_the_verdict_comes_first_and_the_gallery_filters(coco, tmp_path, show):
    summary = semlens.audit(coco, word_spotter, tmp_path / "run")
    page = show(tmp_path / "run")
    assert page.inner_text("body").startswith("FAIL")
    assert f"{summary['contradiction_rate']:.1%}" in page.inner_text("h1")
    assert "always no" in page.inner_text("#figures").lower()
    assert page.locator("#kinds tbody tr").count() == 9
    assert page.evaluate("document.images.length > 20 && [...document.images].every(i => i.naturalWidth == 80)")
    assert str(coco.parent) not in page.content()

    cards = page.locator(".card:visible")
    page.select_option("#family", "logic not")
    assert cards.count() == 12
    assert all("not A must be" in text for text in cards.all_inner_texts())
    page.fill("#search", "003.PNG")
    assert cards.count() == 1
    assert page.inner_text("#shown").startswith("1 of ")

    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_a_clean_run_has_no_gallery(coco, tmp_path, show):
    semlens.audit(coco, logical, tmp_path / "run")
    text = show(tmp_path / "run").inner_text("body")
    assert text.startswith("PASS")
    assert "None were found." in text


def test_users_text_stays_text(tmp_path, show):
    (folder := tmp_path / "photos").mkdir()
    picture(THINGS[:1]).save(folder / f'">{HOSTILE}.png')
    (folder / f"{HOSTILE}.jpg").write_text("junk")
    semlens.audit(
        folder, word_spotter, tmp_path / "run", vocabulary=["dog", "cat", HOSTILE],
        prompt_template="</dd>{{ 7*7 }} {question}", system_prompt="<script>alert(1)</script>",
    )  # fmt: skip
    page = show(tmp_path / "run")
    text = page.inner_text("body")
    for expected in (f'">{HOSTILE}.png', f"{HOSTILE}.jpg: it is damaged", "</dd>{{ 7*7 }}", "<script>alert(1)"):
        assert expected in text
    assert page.locator("script").count() == 1
    assert page.locator("img[src=x]").count() == 0
