"""The analyst page in a real browser."""

import json

import pytest
from playwright.sync_api import expect, sync_playwright

from load_tests.measure import script_of
from tests.events import as_ecs, as_xml
from tests.support import CRADLE, HARMLESS, encoded_command, program

SCRIPT = f"# \U0001f600\r\necho '\U0001f600'; {CRADLE}\rGet-Date"

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        yield browser


@pytest.fixture
def page(browser, server):
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        page, problems = context.new_page(), []
        page.on("pageerror", problems.append)
        page.on(
            "console", lambda message: "Content Security" in message.text and problems.append(message.text)
        )
        page.on("request", lambda request: request.url.startswith(server.url) or problems.append(request.url))
        page.goto(server.url)
        expect(page.locator("#method")).to_have_value("consensus")
        page.fill("#key", "new-key")
        yield page
        assert problems == []


def paste(page, text, verdict="malicious"):
    page.fill("#text", text)
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("heading", name=verdict, exact=True)).to_be_focused()


def choose(page, text):
    page.set_input_files(
        "#file", {"name": "a.ps1", "mimeType": "text/plain", "buffer": text.encode("utf-16")}
    )
    expect(page.locator("#verdict")).to_have_text("malicious")


def test_highlights_land_on_their_characters_after_emoji_and_crlf(page, powershell):
    choose(page, SCRIPT)
    spans = sorted(powershell.explain(SCRIPT).spans, key=lambda span: span.start)
    assert page.locator('.line[data-number="2"] mark').all_text_contents() == [span.text for span in spans]
    assert page.locator(".line").all_text_contents() == SCRIPT.splitlines()


def test_pasted_events_are_read_as_events(page):
    paste(page, as_xml(HARMLESS, 1, 2), "inconclusive")
    expect(page.locator("#warnings")).to_contain_text("missing: 2")
    choose(page, "\r\n".join(map(json.dumps, [{"CommandLine": HARMLESS}, as_ecs(CRADLE, 1, 1)])))
    assert page.locator(".line").all_text_contents() == [CRADLE]
    expect(page.locator("#warnings")).to_contain_text("2 scripts")


def test_the_keyboard_goes_from_the_ranked_list_to_a_highlight(page, powershell):
    paste(page, CRADLE)
    stops = ["copy", *powershell.explain(CRADLE).behaviours, "the text", "the first of the list"]
    for key in [*["Tab"] * len(stops), "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("mark:focus")).to_have_text(powershell.explain(CRADLE).spans[0].text)


def test_the_page_and_the_ticket_lead_with_what_the_script_does(page):
    paste(page, CRADLE)
    expect(page.locator("#summary")).to_contain_text("Runs code that it downloads")
    expect(page.locator("#summary")).to_contain_text("192[.]0[.]2[.]7")
    expect(page.locator("#behaviour-list li").first).to_contain_text("T1059.001")
    expect(page.locator("#reasons")).to_contain_text("threshold 0.5")
    page.click("#copy")
    ticket = page.input_value("#ticket")
    assert (
        ticket.index("Runs code that it downloads") < ticket.index("Why this") < ticket.index("Evidence for")
    )


def test_the_heaviest_highlight_is_in_sight_at_once(page):
    page.set_viewport_size({"width": 1280, "height": 1400})
    paste(page, "Get-Date\n" * 100 + CRADLE)
    expect(page.locator('mark[data-rank="0"]')).to_be_in_viewport()


def test_submitted_text_is_only_ever_text(page):
    paste(page, f"echo '<!-- <b>x</b> <img src=x> & \x1b \u202e'; {CRADLE}")
    expect(page.locator(".line")).to_contain_text("<!-- <b>x</b> <img src=x> & <U+001B> <U+202E>")
    assert page.locator("#result b, #result img").count() == 0


def test_layers_two_methods_indicators_and_the_ticket(page):
    page.select_option("#compare", "on-manifold")
    paste(page, encoded_command(f"echo '```'; {CRADLE}"))
    expect(page.locator(".panel h3")).to_contain_text(["consensus", "on-manifold"])
    expect(page.locator(".layer").first).to_contain_text(CRADLE)
    expect(page.locator("#indicator-list li").first).to_have_text("hxxp[://]192[.]0[.]2[.]7/a[.]ps1")
    page.click("#copy")
    expect(page.locator("#status")).to_have_text("Copied as Markdown.")
    ticket = page.evaluate("navigator.clipboard.readText()")
    assert ticket.startswith("**whyflag: malicious**")
    assert "````text\n1: echo '```'" in ticket
    assert "http://" not in ticket


def test_a_dropped_file_is_explained(page):
    carried = page.evaluate_handle(
        "text => { const d = new DataTransfer(); d.items.add(new File([text], 'b.ps1')); return d }", HARMLESS
    )
    page.dispatch_event("body", "drop", {"dataTransfer": carried})
    expect(page.locator("#verdict")).to_have_text("benign")
    expect(page.locator(".panel")).to_have_attribute("data-tone", "benign")


def test_a_wrong_key_is_said_and_no_old_verdict_stays(page):
    paste(page, CRADLE)
    page.fill("#key", "wrong")
    page.click("#submit")
    expect(page.locator("#status")).to_contain_text("API key")
    expect(page.locator("#result")).to_be_hidden()


@pytest.mark.parametrize(
    "text", [script_of(1_000_000), "Get-Date; " * 100_000 + CRADLE], ids=["lines", "one-line"]
)
def test_a_megabyte_is_folded_to_a_small_page(page, text):
    choose(page, text)
    assert len(page.inner_text("#result")) < 20_000
    before = len(page.inner_text("#result"))
    page.locator(".fold").first.click()
    assert len(page.inner_text("#result")) > before


def test_it_follows_the_light_or_dark_setting(page):
    colours = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        colours.add(page.evaluate("getComputedStyle(document.body).color"))
    assert len(colours) == 2
