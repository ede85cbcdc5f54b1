"""Time the web page in Chromium: previews over a large file, and a flow of 100 steps.

Times run from the click or the key to the frame that shows its result. The exit code is 1 if a
target is missed.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

from measuring import FLIGHTS_A_COPY, ROWMILL, make_data
from playwright.sync_api import Locator, Page, sync_playwright

COPIES = 15
MOST_PREVIEW_SECONDS = 1.0
MOST_TIMES_SMALL_FLOW = 2.0
FILTERS = {"most": "arr_delay is not null", "few": "arr_delay > 300", "rare": "arr_delay > 1000"}
AWAIT_ROWS = """async () => {
    while (!document.querySelector(".rows tbody tr")) await new Promise(requestAnimationFrame);
}"""
RECORD_FRAMES = """() => {
    window.frames_ = [];
    const own = window.frames_;
    const next = (time) => own === window.frames_ && own.push(time) && requestAnimationFrame(next);
    requestAnimationFrame(next);
}"""


@contextmanager
def served(folder: Path) -> Iterator[Page]:
    command = [*map(str, ROWMILL), "ui", "--no-browser"]
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            link = next(line.strip() for line in server.stdout or () if line.startswith("http"))
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(
                    executable_path=shutil.which("chromium"), args=flags
                )
                page = browser.new_page(viewport={"width": 1440, "height": 900})
                page.goto(link)
                yield page
        finally:
            server.terminate()


def show(page: Page, file: str) -> None:
    page.goto(f"{page.url.partition('#')[0]}#/file?path={file}")
    page.get_by_role("heading", name=file).wait_for()
    page.locator(".designer[aria-busy=false]").wait_for()


def tile(page: Page, name: str) -> Locator:
    return page.locator(f".react-flow__node[data-id='{name}']")


def preview_seconds(page: Page, name: str) -> float:
    show(page, f"{name}.yaml")
    tile(page, "filter").hover()
    started = time.perf_counter()
    page.mouse.down()
    page.mouse.up()
    page.evaluate(AWAIT_ROWS)
    return time.perf_counter() - started


def chains(steps: int) -> str:
    """Chains of ten steps, each with a lookup from the one before."""
    lines = ["rowmill: 1", "flow:"]
    for chain in range(steps // 10):
        lines += [f"  - {{name: start_{chain}, generate: 1000}}"]
        lines += [f"  - derive: {{c{chain}_{n}: n + {n}}}" for n in range(7)]
        lines += [f"  - lookup: {{table: start_{max(0, chain - 1)}, key: n}}"]
        lines += [f"  - write_csv: out/{chain}.csv"]
    return "\n".join(lines) + "\n"


def frame_times(page: Page, act: Callable[[], None]) -> list[float]:
    page.evaluate(RECORD_FRAMES)
    act()
    times = page.evaluate("window.frames_.splice(0)")
    return sorted(b - a for a, b in pairwise(times))


def handling(page: Page, file: str) -> dict[str, list[float]]:
    """With all of the flow in view."""
    show(page, file)
    page.get_by_role("button", name="Show all").click()

    def drag(x: float, y: float) -> None:
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x + 60, y + 40, steps=60)
        page.mouse.move(x, y, steps=60)
        page.mouse.up()

    tile(page, "derive").hover()  # This waits until the view has come to rest.
    box = tile(page, "derive").bounding_box()
    assert box
    found = {"pan": frame_times(page, lambda: drag(300, 70))}
    found["drag"] = frame_times(
        page, lambda: drag(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    )
    page.locator("#options .cm-content").click()
    page.keyboard.press("End")
    found["type"] = frame_times(page, lambda: page.keyboard.type(" + 1" * 10, delay=80))
    page.keyboard.press("Control+s")
    return found


def main() -> int:
    with tempfile.TemporaryDirectory(prefix="rowmill-bench-") as scratch:
        folder = Path(scratch)
        make_data(folder / "data", COPIES)
        for name, condition in FILTERS.items():
            steps = (
                f"  - read_csv: {{path: data/flights.csv, nulls: NA}}\n  - filter: {condition}\n"
            )
            (folder / f"{name}.yaml").write_text(f"rowmill: 1\nflow:\n{steps}")
        for steps in (10, 100):
            (folder / f"{steps}.yaml").write_text(chains(steps))
        os.sync()
        with served(folder) as page:
            rounds = [{name: preview_seconds(page, name) for name in FILTERS} for _ in range(5)]
            small, large = (handling(page, f"{steps}.yaml") for steps in (10, 100))

    print(f"Seconds to the first rows of a filter over {COPIES * FLIGHTS_A_COPY:,}, of 5 tries")
    print(f"{'':24}{'median':>8}{'worst':>8}")
    medians = {name: statistics.median(each[name] for each in rounds) for name in FILTERS}
    for name, condition in FILTERS.items():
        print(f"{condition:24}{medians[name]:8.2f}{max(each[name] for each in rounds):8.2f}")
    print("Milliseconds a frame: the mean, and the worst in twenty")
    print(f"{'':8}{'10 steps':>14}{'100 steps':>14}")
    for act in small:
        figures = [
            f"{statistics.mean(t):7.0f}{t[len(t) * 19 // 20]:7.0f}"
            for t in (small[act], large[act])
        ]
        print(f"{act:8}{''.join(figures)}")
    ratio = max(statistics.mean(large[act]) / statistics.mean(small[act]) for act in small)
    return int(max(medians.values()) > MOST_PREVIEW_SECONDS or ratio > MOST_TIMES_SMALL_FLOW)


if __name__ == "__main__":
    sys.exit(main())
