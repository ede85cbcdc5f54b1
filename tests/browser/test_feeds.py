from feeding import drop, once
from playwright.sync_api import expect
from support import write

FEED = """\
rowmill: 1
flow:
  - watch: {path: in/*.csv, columns: {id: text, n: integer}, settle: 0, state: state}
  - name: totals
    aggregate: {by: id, columns: {total: sum(n), average: mean(n)}}
  - trigger: {reaches: {total: 100}}
  - select: [id, total]
  - write_json: events.jsonl
"""
MARKUP = "<img src=x><b>ann</b>"


def test_a_live_feed_is_followed_from_start_to_stop(page):
    write("spend.yaml", FEED)
    drop("1.csv", f"{MARKUP},60")
    once("spend.yaml")
    page.show("#/feeds")
    page.get_by_role("link", name="spend.yaml").click()
    expect(page.get_by_role("figure")).to_contain_text("1 record in this period")
    page.get_by_role("button", name="Start").click()
    page.get_by_role("dialog").locator("[type=submit]:enabled").click()
    counters = page.get_by_role("region", name="Counters by group")
    expect(counters.get_by_role("row", name="process running")).to_be_visible()
    page.get_by_label("id", exact=True).fill(MARKUP)
    page.keyboard.press("Enter")
    totals = page.get_by_role("region", name="totals").get_by_role("definition")
    expect(totals).to_have_text(["60", "60"])

    drop("2.csv", f"{MARKUP},55", "bob,<i>lots</i>")
    expect(counters.get_by_role("row", name="read 3")).to_be_visible()
    expect(totals).to_have_text(["115", "57.5"])
    expect(page.get_by_role("region", name="Recent events")).to_contain_text(f"{MARKUP}115")
    rejects = page.get_by_role("region", name="Recent rejects")
    expect(rejects).to_contain_text("'<i>lots</i>' is not an integer")
    expect(page.locator("main img, main td b, main td i")).to_have_count(0)

    chart = page.get_by_role("slider", name="Records over time")
    chart.focus()
    assert "1 passed" in chart.get_attribute("aria-valuetext")
    chart.press("Home")
    expect(chart).to_have_attribute("aria-valuenow", "1")
    assert "0 records" in chart.get_attribute("aria-valuetext")

    page.get_by_role("button", name="Stop").click()
    expect(counters.get_by_role("row", name="process stopped")).to_be_visible()
    expect(counters.get_by_role("row", name="health healthy")).to_be_visible()
