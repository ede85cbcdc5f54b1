import re
import shutil
from pathlib import Path

import kettle_files as kettle
import pytest
from canvas import Canvas
from playwright.sync_api import expect

import rowmill as rm

EXAMPLE = Path(__file__).parents[2] / "examples/fund_sources"
MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
FLOW = """
    rowmill: 1
    flow:
      # The numbers.
      - generate: 5
      - filter: n > 1  # not the first
      - write_csv: out.csv
"""


@pytest.fixture
def canvas(page):
    return Canvas(page)


@pytest.mark.usefixtures("command")
def test_fund_sources_is_built_from_nothing_with_mouse_and_keyboard(page, canvas, cli):
    for book in (EXAMPLE / "data").iterdir():
        shutil.copy(book, ".")
    page.get_by_role("button", name="New flow").click()
    page.keyboard.type("fund_sources\n")

    canvas.drop("tFileInputExcel", 120, 300)
    canvas.type("Path", "funds.xlsx")
    canvas.type("Name", "funds\n")
    expect(canvas.results.get_by_role("columnheader", name="SYSTEM_FUND_SOURCE_NM")).to_be_visible()
    canvas.drop("Microsoft Excel input", 120, 140)
    canvas.type("Path", "rules.xlsx")
    canvas.type("Name", "rules\n")
    canvas.drop("rule lookup", 360, 300)
    canvas.link("funds", "rule_lookup")
    canvas.link("rules", "rule_lookup")
    expect(canvas.field("Table")).to_have_value("rules")

    canvas.type("Column", "SYSTEM_FUND_SORCE_NM")
    canvas.field("Pattern").click()
    page.get_by_role("option", name="REGEXP").click()
    canvas.form.get_by_role("button", name="More options").click()
    canvas.type("Condition", "CONDITION")
    canvas.press("Tab")
    canvas.form.get_by_label("Written as").select_option(label="Pairs")
    canvas.form.get_by_role("button", name="Add to Take").click()
    page.keyboard.type("FUND_SOURCE_NM")
    canvas.press("Tab")
    page.keyboard.type("VALUE")

    expect(canvas.tile("rule_lookup")).to_contain_text("No column 'SYSTEM_FUND_SORCE_NM'")
    expect(canvas.form.get_by_role("alert")).to_contain_text("did you mean 'SYSTEM_FUND_SOURCE_NM'")
    canvas.type("Column", "SYSTEM_FUND_SOURCE_NM")
    expect(canvas.results.get_by_role("columnheader", name="VALUE")).to_be_visible()
    expect(canvas.form.get_by_role("alert")).to_have_count(0)

    canvas.press("Tab", "Escape", "Escape")
    canvas.tile("rule_lookup").click()
    canvas.press("/")
    page.keyboard.type("write csv\nout/funds.csv")
    expect(canvas.results.get_by_role("combobox")).to_have_value("write_csv")
    assert not Path("out").exists()
    canvas.save()
    page.get_by_role("button", name="Run", exact=True).click()
    canvas.wait_for_run()

    drawn = Path("out/funds.csv").read_bytes()
    expect(canvas.wire("rule_lookup", "write_csv")).to_have_text(str(drawn.count(b"\n") - 1))
    shutil.rmtree("out")
    assert cli("run fund_sources.yaml").code == 0
    assert Path("out/funds.csv").read_bytes() == drawn
    rm.run(EXAMPLE / "flow.py", {"out": "example.csv"})
    assert Path("example.csv").read_bytes() == drawn


def test_edits_by_keyboard_are_saved_as_small_diffs_and_can_be_undone(page, canvas):
    canvas.open("a.yaml", FLOW)
    original = Path("a.yaml").read_text()
    canvas.tile("filter").focus()
    canvas.press("Enter", "Enter", "End")
    page.keyboard.type("0")
    canvas.save()
    assert Path("a.yaml").read_text() == original.replace("n > 1 ", "n > 10 ")

    canvas.press("Escape", "ControlOrMeta+c", "Delete")
    expect(canvas.wire("generate", "write_csv")).to_be_attached()
    canvas.press("ControlOrMeta+v")
    expect(canvas.tile("filter")).to_contain_text("It has no input")
    canvas.press(*["ControlOrMeta+z"] * 3)
    canvas.wire("generate", "filter").focus()
    canvas.press("Enter")
    canvas.add("limit")
    page.keyboard.type("3")
    canvas.save()
    assert Path("a.yaml").read_text() == original.replace("  - filter", "  - limit: 3\n  - filter")


def test_keys_in_a_name_or_a_search_are_about_that_text(page, canvas):
    canvas.open("a.yaml", FLOW).tile("filter").click()
    canvas.type("Name", "larger\n")
    canvas.press("End", "Backspace", "ControlOrMeta+s")
    expect(canvas.tile("large")).to_be_visible()
    expect(page.get_by_text("Not saved")).to_have_count(0)
    assert "name: large\n" in Path("a.yaml").read_text()
    canvas.press("Escape", "/", "x", "ControlOrMeta+z")
    expect(page.get_by_role("combobox", name="Add a step")).to_have_value("")
    expect(canvas.tile("large")).to_be_visible()


def test_a_step_that_is_added_after_a_map_reads_its_free_output(canvas):
    text = """
        rowmill: 1
        flow:
          - generate: 5
          - map: {outputs: {a: {}, b: {}}}
          - {from: map.a, limit: 1}
    """
    canvas.open("a.yaml", text).tile("map").click()
    expect(canvas.tile("map").get_by_text("b", exact=True)).to_be_visible()
    canvas.add("log")
    expect(canvas.wire("map.b", "log")).to_be_attached()


def test_a_check_that_has_not_answered_does_not_pass(page, canvas):
    page.route("**/api/check", lambda route: route.abort())
    canvas.open("a.yaml", FLOW).results.get_by_role("tab", name="Problems").click()
    expect(canvas.results.get_by_role("tabpanel")).to_have_text("Not checked yet")


def test_a_tile_that_is_moved_stays_until_the_layout_is_automatic_again(page, canvas):
    canvas.open("a.yaml", FLOW)
    original, (x, y) = Path("a.yaml").read_text(), canvas.centre("filter")
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x, y + 120, steps=6)
    page.mouse.up()
    canvas.save()
    canvas.open("a.yaml")
    assert canvas.centre("filter")[1] > canvas.centre("generate")[1] + 60
    page.get_by_role("button", name="Lay out automatically").click()
    canvas.save()
    assert Path("a.yaml").read_text() == original


def test_a_change_on_disk_is_followed_or_else_shown_before_it_is_replaced(page, canvas):
    canvas.open("a.yaml", FLOW)
    file = Path("a.yaml")
    file.write_text(file.read_text() + "  - log:\n")
    canvas.tile("log").click()
    canvas.type("Name", "mine\n")
    file.write_text(theirs := file.read_text() + "# Theirs.\n")
    canvas.press("ControlOrMeta+s")
    expect(page.get_by_role("dialog").get_by_role("deletion").last).to_have_text("# Theirs.")
    assert file.read_text() == theirs
    page.get_by_role("button", name="Replace it with mine").click()
    expect(page.get_by_text("Not saved")).to_have_count(0)
    assert rm.load(file).build({}).nodes[-1].name == "mine"


def test_markup_in_data_and_in_names_stays_text(page, canvas):
    Path("in.csv").write_text(f"{MARKUP},n\n{MARKUP},1\nbad,{MARKUP}\n")
    text = f"""
        rowmill: 1
        description: {MARKUP}
        flow:
          - name: <i>in
            read_csv: {{path: in.csv, columns: {{n: integer}}}}
          - {{name: bad, from: <i>in.rejects, sort: {MARKUP}x}}
    """
    canvas.open("a.yaml", text)
    expect(canvas.form).to_contain_text(MARKUP)
    canvas.tile("<i>in").click()
    expect(canvas.results.get_by_role("cell").first).to_have_text(MARKUP)
    expect(canvas.results.get_by_role("columnheader").nth(1)).to_contain_text(MARKUP)
    canvas.click_wire("<i>in.rejects", "bad")
    expect(canvas.results.get_by_role("cell", name="is not an integer")).to_contain_text("<img")
    expect(canvas.tile("bad")).to_contain_text(MARKUP)
    for tab in ("Columns", "Problems", "YAML"):
        canvas.results.get_by_role("tab", name=tab).click()
        expect(canvas.results.get_by_role("tabpanel")).to_contain_text(MARKUP)
        assert page.locator("main img").count() == 0


def test_a_kettle_file_opens_with_its_layout_and_its_gaps_and_is_saved_as_yaml(page, canvas):
    def at(step, x, y):
        return step | {"GUI": {"xloc": x, "yloc": y}}

    grid = kettle.grid({"n": "Integer"}, ["2"], ["1"])
    sort = kettle.step("SortRows", "by n", fields=kettle.fields({"name": "n", "ascending": True}))
    kettle.ktr(at(grid, 400, 100), at(sort, 100, 100), at(kettle.step("SapInput"), 100, 300))
    canvas.open("flow.ktr")
    expect(canvas.tiles).to_have_count(3)
    (grid_x, grid_y), (x, y), (gap_x, gap_y) = map(canvas.centre, ["grid", "by n", "SapInput"])
    assert (grid_y, gap_x) == pytest.approx((y, x))
    assert (grid_x - x) / (gap_y - y) == pytest.approx(1.5)
    expect(canvas.tile("SapInput")).to_contain_text("It could not be imported")
    canvas.tile("by n").click()
    expect(canvas.results.get_by_role("cell")).to_have_text(["1", "2"])
    canvas.press("Delete")
    expect(canvas.tiles).to_have_count(3)

    page.get_by_role("button", name="Save as YAML").click()
    page.keyboard.type("new\n")
    page.get_by_role("button", name="Open new/flow.yaml").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("new/flow.yaml")
    canvas.tile("SapInput").click()
    canvas.press("Delete")
    canvas.save()
    rm.check("new/flow.yaml")


def test_a_job_is_drawn_with_triggers_and_opens_into_its_flows(page, canvas):
    Path("child.yaml").write_text("rowmill: 1\nflow:\n  - generate: 7\n  - write_csv: a.csv\n")
    canvas.open("job.yaml", "rowmill: 1\njob:\n  - run: child.yaml\n")
    canvas.tile("child").click()
    canvas.add("subjob")
    canvas.drop("log", 400, 420)
    canvas.type("Message", "it failed")
    canvas.link("child", "log", port="failed")
    expect(canvas.wire("child.failed", "log")).to_have_text("on error")

    canvas.tile("flow").dblclick()
    expect(page.get_by_role("heading", level=1)).to_have_text("flow")
    canvas.add("generate")
    page.keyboard.type("2")
    page.get_by_role("link", name="job.yaml").click()
    expect(canvas.tiles).to_have_count(3)
    canvas.press("ControlOrMeta+Enter")
    canvas.wait_for_run()
    expect(canvas.tile("log")).to_contain_text("skipped")
    assert rm.run("job.yaml").tasks == {"child": "ok", "flow": "ok", "log": "skipped"}

    canvas.tile("child").dblclick()
    expect(canvas.wire("generate", "write_csv")).to_have_text("7")
    canvas.tile("generate").click()
    canvas.type("Count", "8")
    canvas.save()
    expect(canvas.wire("generate", "write_csv")).to_have_text("")


def test_a_job_follows_a_renamed_step_and_a_handler_does_not_outlive_its_task(page, canvas):
    job = """
        rowmill: 1
        job:
          - {name: load, flow: [generate: 3], counts: {made: generate}}
          - {name: alert, on_error: load/generate, log: it failed}
    """
    canvas.open("job.yaml", job).tile("load").dblclick()
    canvas.tile("generate").click()
    canvas.type("Name", "numbers")
    canvas.save()
    page.get_by_role("link", name="job.yaml").click()
    expect(canvas.wire("load.failed", "alert")).to_have_text("numbers error")
    assert rm.run("job.yaml").variables == {"made": 3}

    canvas.tile("load").click()
    canvas.press("Delete")
    expect(canvas.tile("alert")).to_have_accessible_name(re.compile("no task 'load"))
    canvas.save()
    with pytest.raises(rm.CheckError, match="no task 'load"):
        rm.run("job.yaml")


def test_deleting_the_last_step_of_a_subflow_gives_a_warning(page, canvas):
    subflow = """
        rowmill: 1
        flow:
          - incoming:
          - filter: n > 1
          - {from: filter.otherwise, write_csv: small.csv}
          - {from: filter, limit: 1}
    """
    canvas.open("a.yaml", subflow).tile("limit").click()
    canvas.press("Delete")
    expect(page.get_by_text("was the rows of limit. It is now those of filter")).to_be_visible()
    canvas.save()
    assert rm.to_arrow(rm.Generate(3) >> rm.Subflow("a.yaml"))["n"].to_pylist() == [2, 3]


def test_an_address_is_not_asked_while_it_is_half_typed(page, canvas, web):
    server = web(lambda request: [{"n": 1}])
    canvas.open("a.yaml", FLOW)
    canvas.add("read http")
    page.keyboard.type(f"{server.url}/half")
    canvas.results.get_by_role("tab", name="YAML").dispatch_event("click")
    expect(canvas.results.get_by_role("insertion")).to_contain_text("/half")  # After the pause.
    canvas.field("URL").dispatch_event("focusout")  # As on going to another window.
    page.keyboard.type("-more")
    expect(canvas.results.get_by_role("insertion")).to_contain_text("/half-more")
    expect(canvas.form).to_contain_text("it is checked once you leave the form")
    page.keyboard.type("-whole")
    canvas.results.get_by_role("tab", name="Rows").click()
    expect(canvas.results.get_by_role("cell")).to_have_text("1")
    assert {each.path for each in server.requests} == {"/half-more-whole"}
