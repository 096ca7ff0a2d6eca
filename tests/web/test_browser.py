"""The operator page in real Chromium, on a real station."""

import re
import shutil
import zipfile
from contextlib import closing

import pytest
from playwright.sync_api import expect, sync_playwright

from canvision_edge.core import Reason
from canvision_edge.datasets import read_dataset
from tests.programs import needs
from tests.web.line import PASSWORD, PATIENCE_S, bad, good, good_cans, near_miss, stamped

pytestmark = needs("chromium")

MARKUP = '<img src=x onerror="document.title=1">'
SCREENS = ("live", "trends", "history", "limit", "regions", "aim", "teach", "recipes", "check")


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE_S * 1000)
    quiet = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        path = shutil.which("chromium")
        with closing(playwright.chromium.launch(executable_path=path, args=quiet)) as browser:
            yield browser


class Panel:
    def __init__(self, page, url):
        self.page, self._url, self.errors = page, url, []
        page.set_default_timeout(PATIENCE_S * 1000)
        page.on("pageerror", lambda error: self.errors.append(error.stack))

    def open(self, screen):
        self.page.goto(f"{self._url}#{screen}")
        self.at(screen.partition("?")[0])

    def at(self, screen):
        self.page.wait_for_selector(f"main[data-screen={screen}]:not([inert])")

    def press(self, *names):
        for name in names:
            self.page.get_by_role("button", name=name, exact=True).last.click()

    def log_in(self, name):
        dialog = self.page.get_by_role("dialog", name="Log in")
        dialog.get_by_label("Name").fill(name)
        dialog.get_by_label("Password").fill(PASSWORD)
        dialog.get_by_role("button", name="Log in").click()
        expect(self.page.locator("#user")).to_contain_text(name)

    def says(self, text, where="#body"):
        expect(self.page.locator(where)).to_contain_text(text)

    def drag(self, box, frame):
        """Draw a box, given in the frame's pixels."""
        picture = self.page.locator(".picture").bounding_box()
        scale, mouse = picture["width"] / frame.shape[1], self.page.mouse
        x, y, width, height = (side * scale for side in box)
        mouse.move(picture["x"] + x, picture["y"] + y)
        mouse.down()
        mouse.move(picture["x"] + x + width, picture["y"] + y + height, steps=2)
        mouse.up()


@pytest.fixture
def line(start):
    return start(web=True)


@pytest.fixture
def panel(browser, line):
    with closing(browser.new_context(viewport={"width": 1280, "height": 800})) as context:
        yield (panel := Panel(context.new_page(), line.url))
    assert not panel.errors


def test_watching_on_a_panel_and_a_phone_until_the_station_falls_silent(line, panel):
    page = panel.page
    panel.open("live")
    panel.says("Inspecting", "#state")
    line.keeper.set_lot(MARKUP, "test")
    reject, *_ = line.run(bad(), good(), good(), good())
    panel.says("25.0%")
    panel.says("pass", "[aria-label='Latest can']")
    panel.says(reject.views[0].defects[0].kind, "[aria-label='Latest reject'] .boxes")
    assert page.locator("[aria-label='Latest reject'] img").evaluate("image => image.naturalWidth")
    panel.press("Open")
    panel.says(reject.can_id, "main[data-screen=can]")
    panel.says(MARKUP)

    panel.open("history")
    page.get_by_label("Reason").select_option("defect")
    panel.press("Search")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_role("link", name="Lot reports").click()
    page.get_by_role("link", name="Report", exact=True).click()
    panel.says(f"Lot {MARKUP}", "h1")
    assert page.locator("img[src=x]").count() == 0

    line.keeper.set_lot(longest := "W" * 64, "test")
    line.stored(line.run(good())[0])
    panel.says(longest, "#facts")
    fits = "node => node.scrollWidth <= node.clientWidth"
    for width, screens in (1280, ["history"]), (360, SCREENS):
        page.set_viewport_size({"width": width, "height": 740})
        for screen in screens:
            panel.open(screen)
            assert "cannot be shown" not in page.inner_text("main")
            assert page.locator("#body").evaluate(fits)
        assert page.locator("#facts dd").first.evaluate(fits), "the station's name stays whole"
    panel.open("aim")
    panel.says("Best so far")
    line.run(*[bad()] * 10)
    panel.says("Consecutive rejects", "#alarms")
    line.close()
    panel.says("No signal", "#state")
    panel.says("The station is silent", "#alarms")


def test_an_operator_tightens_the_limit_but_only_quality_rolls_that_back(line, panel):
    line.stored(line.run(good(), near_miss(), bad())[-1])
    panel.open("limit")
    panel.says("Would be rejected1")
    panel.page.get_by_role("slider").fill("0")
    panel.says("Would be rejected2")
    panel.press("Review change")
    panel.log_in("operator")
    panel.says("stricter limit")
    assert line.reasons(near_miss()) == [None], "nothing changes before it is applied"
    panel.press("Go live")
    panel.at("recipes")
    (can,) = line.run(near_miss())
    assert (can.reason, can.revision) == (Reason.DEFECT, 2)

    panel.press("Roll back to revision 1", "Go live")
    panel.says("quality role", "dialog")
    panel.log_in("quality")
    panel.at("recipes")
    assert line.reasons(near_miss()) == [None]
    panel.open("audit")
    panel.says(re.compile("quality.*roll back.*operator.*change recipe"))


def test_a_region_over_a_known_defect_needs_an_override_and_one_step_undoes_it(line, panel):
    can = line.stored(line.run(bad())[0])
    panel.open(f"can?id={can.id}")
    panel.press("Mark defective")
    panel.log_in("quality")
    panel.says("Labelled defective")
    panel.open("regions")
    for defect in can.views[0].finding.defects:
        x, y, width, height = defect.box
        panel.drag((max(x - 50, 2), max(y - 50, 2), width + 100, height + 100), bad())
    panel.press("Review change")
    panel.says("This would pass 1 known defect")
    panel.page.get_by_label("Reason for the override").fill(MARKUP)
    panel.press("Override and go live")
    panel.at("recipes")
    assert line.reasons(bad()) == [None]
    assert line.audited("override").detail["reason"] == MARKUP
    panel.press("Roll back to revision 1")
    panel.says("Done.")
    assert line.reasons(bad()) == [Reason.DEFECT]


def test_correcting_a_false_reject_and_a_missed_defect(line, panel, tmp_path):
    reject, escape = (line.stored(can) for can in line.run(stamped(), good()))
    assert (reject.reason, escape.reason) == (Reason.DEFECT, None)
    panel.open(f"can?id={reject.id}")
    panel.press("Mark good")
    panel.log_in("quality")
    panel.says("Labelled good")
    panel.open("teach")
    panel.press("Teach corrections", "Go live")
    panel.at("recipes")
    assert line.reasons(stamped(), good(), bad()) == [None, None, Reason.DEFECT]

    panel.open(f"can?id={escape.id}")
    panel.page.get_by_label("Defect kind").fill("crease")
    panel.drag((100, 200, 40, 30), good())
    panel.press("Mark defective")
    panel.says("Labelled defective")
    panel.open("teach")
    with panel.page.expect_download() as download:
        panel.press("Export labelled cans")
    with zipfile.ZipFile(download.value.path()) as archive:
        archive.extractall(tmp_path / "export")
    samples = read_dataset(tmp_path / "export" / "side").for_training()
    (mark,) = (mark for sample in samples for mark in sample.marks)
    assert (len(samples), mark.kind) == (2, "crease")
    assert mark.box == pytest.approx((100, 200, 40, 30), abs=3)


def test_teaching_a_product_and_switching_to_it(line, panel):
    def gilded(frame):
        return (frame * (0.35, 0.8, 1)).astype("uint8")

    panel.open("teach")
    panel.page.get_by_label("Product name").fill(MARKUP)
    panel.page.get_by_label("Good cans").fill("20")
    panel.press("Start")
    panel.log_in("quality")
    panel.says("Run good cans past the cameras: 0 of 20")
    assert None not in line.reasons(*map(gilded, good_cans()))
    panel.press("Save as recipe 2")
    panel.at("recipes")
    assert line.run(good())[0].recipe == "default"
    panel.press("Switch", "Switch")
    panel.says(f"2 · {MARKUP}", "#facts")
    cans = line.run(gilded(good_cans()[0]), gilded(bad()))
    assert [(can.recipe, can.verdict) for can in cans] == [(MARKUP, "pass"), (MARKUP, "reject")]


def test_a_challenge_check_that_passes_and_one_that_holds_the_station(line, panel):
    def check(*cans):
        panel.page.get_by_label("Known bad cans").fill("1")
        panel.page.get_by_label("Known good cans").fill("1")
        panel.press("Start check")
        if not line.history.challenges():
            panel.log_in("operator")
        panel.says("Run known bad can 1 of 1")
        line.run(*cans)

    panel.open("check")
    check(bad(), good())
    panel.says("Passed", "tbody")
    check(good(), good())
    panel.says("Not ready", "#state")
    panel.press("Acknowledge")
    panel.says("Inspecting", "#state")
    panel.says(re.compile("Failed.*operator.*Passed"), "tbody")
