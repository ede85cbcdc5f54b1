from pathlib import Path

from playwright.sync_api import expect
from support import write

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
JOB = """
rowmill: 1
params: {note: text}
job:
  - name: greet
    print: $note
  - name: deliver
    flow:
      - read_csv: ready.csv
      - name: guard
        abort: {message: "refused ${note}", condition: n = 0}
"""


def test_a_failing_job_is_found_in_the_history_and_resumed_and_markup_stays_text(page, cli):
    write("job.yaml", JOB)
    write("fine.yaml", "rowmill: 1\nflow:\n  - generate: 1\n")
    write("ready.csv", "n\n0\n")
    write("rowmill.yaml", f"rowmill: 1\nparams: {{note: '{MARKUP}'}}\n")
    assert [cli(f"run {file}").code for file in ("job.yaml", "fine.yaml")] == [1, 0]

    page.show("#/runs")
    rows = page.get_by_role("table", name="Runs").locator("tbody tr")
    expect(rows).to_have_count(2)
    page.get_by_label("Only failures").click()
    expect(rows).to_have_count(1)
    expect(rows).to_contain_text(f"refused {MARKUP}")
    rows.get_by_role("link").press("Enter")

    expect(page.get_by_role("alert")).to_contain_text("Failed at task deliver, step guard")
    expect(page.get_by_role("row", name="deliver").first).to_contain_text("failed")
    expect(page.get_by_role("link", name="Open step guard")).to_have_attribute(
        "href", "#/file?path=job.yaml&select=guard&within=deliver"
    )

    page.get_by_role("button", name="Run again").click()
    expect(page.get_by_role("textbox", name="note")).to_have_value(MARKUP)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Run 3")).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text(MARKUP)
    expect(page.get_by_role("log").get_by_text(MARKUP, exact=True)).to_be_visible()
    expect(page.get_by_role("region", name="Parameters")).to_contain_text(MARKUP)
    expect(page.locator("main img")).to_have_count(0)

    write("ready.csv", "n\n1\n")
    page.get_by_role("button", name="Resume").click()
    page.get_by_role("dialog").get_by_role("button", name="Resume").click()
    expect(page.get_by_role("row", name="greet")).to_contain_text("done earlier")
    expect(page.get_by_role("row", name="deliver").first).to_contain_text("ok")


def test_a_run_is_followed_across_a_reload_and_cancelled(page, cli):
    steps = "[{generate: 1234}, {delay: $seconds}, {write_csv: out.csv}]"
    write("slow.yaml", f"rowmill: 1\nparams: {{seconds: integer}}\nflow: {steps}\n")
    assert cli("run slow.yaml never").code == 2

    page.show("#/runs/1")
    page.get_by_role("button", name="Run again").click()
    page.get_by_role("textbox", name="seconds").fill("long")
    expect(page.get_by_role("dialog")).to_contain_text("it should be a whole number")
    page.get_by_role("textbox", name="seconds").fill("600")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Run 2")).to_be_visible()
    page.reload()
    expect(page.get_by_role("table", name="Row counts")).to_contain_text("1,234")

    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("status")).to_have_text(["stopped"])
    expect(page.get_by_role("log")).to_contain_text("stopped")
    assert [each.name for each in Path().iterdir()] == ["slow.yaml"]


def test_a_file_with_nothing_to_ask_starts_at_once_and_its_log_follows_its_end(page):
    write("talk.yaml", "rowmill: 1\nflow:\n  - generate: 2500\n  - print: \"'line ' || n\"\n")
    page.show("#/file?path=talk.yaml")
    page.get_by_role("button", name="Run", exact=True).click()
    log = page.get_by_role("log")
    expect(log.get_by_text("talk ran in")).to_be_in_viewport()
    expect(log).to_contain_text("Not kept: the first 501 lines")
    expect(page.get_by_role("table", name="Row counts")).to_contain_text("2,500")
