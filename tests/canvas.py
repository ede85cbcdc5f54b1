"""The designer, as a user's hands and eyes meet it."""

import re
from pathlib import Path
from textwrap import dedent
from urllib.parse import quote

from playwright.sync_api import expect


class Canvas:
    def __init__(self, page):
        self.page = page
        self.tiles = page.locator(".react-flow__node")
        self.form = page.get_by_role("complementary", name="Inspector")
        self.results = page.get_by_role("region", name="Results")

    def open(self, path, text=None):
        if text is not None:
            Path(path).write_text(dedent(text).lstrip("\n"))
        self.page.show(f"#/file?path={quote(path)}")
        expect(self.tiles.first).to_be_visible()
        return self

    def tile(self, name):
        return self.page.get_by_role("group", name=re.compile(f"^{re.escape(name)},"))

    def wire(self, stream, target):
        return self.page.get_by_label(f"Link from {stream} to {target}", exact=True)

    def field(self, label):
        return self.form.get_by_label(label, exact=True)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def type(self, label, text):
        self.field(label).click()
        self.press("ControlOrMeta+a")
        self.page.keyboard.type(text)

    def add(self, search):
        """By keyboard, after what is selected."""
        self.page.get_by_role("combobox", name=re.compile("^Add a")).focus()
        self.page.keyboard.type(search + "\n")

    def drop(self, search, x, y):
        self.page.get_by_role("combobox", name=re.compile("^Add a")).click()
        self.page.keyboard.type(search)
        first = (
            self.page.get_by_role("listbox", name=re.compile("^Kinds")).get_by_role("option").first
        )
        first.drag_to(
            self.page.locator(".react-flow__pane"), target_position={"x": x, "y": y}, force=True
        )

    def link(self, source, target, port="main"):
        self.tile(source).hover()
        self.tile(source).locator(f".source[data-handleid='{port}']").hover()
        self.page.mouse.down()
        x, y = self.centre(target)
        self.page.mouse.move(x + 8, y, steps=4)
        self.page.mouse.up()

    def centre(self, name):
        box = self.tile(name).bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def click_wire(self, stream, target):
        middle = """path => {
            const point = path.getPointAtLength(path.getTotalLength() / 2);
            const { x, y } = point.matrixTransform(path.getScreenCTM());
            return [x, y];
        }"""
        self.page.mouse.click(*self.wire(stream, target).locator("path").first.evaluate(middle))

    def save(self):
        self.press("ControlOrMeta+s")
        expect(self.page.get_by_text("Not saved")).to_have_count(0)

    def wait_for_run(self, status="ok"):
        expect(self.results.get_by_role("tab", name=f"Run {status}")).to_be_visible()
