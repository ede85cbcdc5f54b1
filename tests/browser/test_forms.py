from pathlib import Path

from playwright.sync_api import expect
from support import write

from rowmill.files.json_schema import yaml_steps
from rowmill.jobs.task import TASKS

SOURCES = """\
rowmill: 1
params: {least: {type: integer, default: 5}}
flow:
  - name: prices
    rows: [{sku: nuts, each: 4}, {sku: figs, each: 2.50}]
  - name: orders
    rows: [{item: nuts, order count: 30}, {item: figs, order count: 1}, {item: tea, order count: 2}]
"""


def opened(page, text, step):
    write("flow.yaml", text)
    page.show(f"#/file?path=flow.yaml&select={step}")
    expect(page.locator(".designer")).to_have_attribute("aria-busy", "false")
    return page.get_by_role("complementary", name="Inspector")


def saved(page):
    with page.expect_response(lambda response: response.request.method == "PUT"):
        page.keyboard.press("Control+s")
    return Path("flow.yaml").read_text()


def test_an_expression_is_completed_its_fault_is_marked_and_undo_reaches_it(page):
    flow = SOURCES + "  - derive:\n      price: 1.50  # Kept.\n      total: itm\n"
    form = opened(page, flow, "derive")
    field = form.get_by_label("Columns: value 2")
    expect(field).to_have_attribute("aria-invalid", "true")

    field.fill("")
    for typed, offer in [("coal", "coalesce"), ("ord", "order count"), (", $l", "$least")]:
        page.keyboard.type(typed)
        expect(page.get_by_role("option", selected=True).and_(page.locator("li"))).to_contain_text(
            offer
        )
        page.keyboard.press("Tab")
    page.keyboard.type(") * price")
    expect(field).to_have_attribute("aria-invalid", "false")
    assert saved(page) == flow.replace("itm", 'coalesce("order count", $least) * price')

    page.keyboard.press("Enter")
    expect(form.get_by_label("Columns: name 3")).to_be_focused()
    field.press("Tab")
    expect(field).not_to_be_focused()
    field.focus()
    for _ in range(40):
        page.keyboard.press("Control+z")
    expect(field).to_have_text("itm")
    expect(field).to_be_focused()


def test_an_edit_keeps_the_spelling_and_an_emptied_field_removes_its_option(page):
    lookup = "  - lookup:\n      table: prices\n      key: {item: sku}\n      take: sku\n"
    form = opened(page, SOURCES + lookup + "      suffix: _2\n      match: ${how}\n", "lookup")
    form.get_by_label("Suffix").fill("")
    form.get_by_label("Match", exact=True).fill("")
    form.get_by_role("combobox", name="Take").focus()
    page.keyboard.press("Control+a")
    page.keyboard.type("ea")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    assert saved(page) == SOURCES + lookup.replace("take: sku", "take: each")


def test_a_map_is_built_with_mouse_and_keyboard(page, cli):
    ending = "  - write_csv: out.csv\n    from: map.first\n"
    form = opened(page, SOURCES + "  - map: {outputs: {first: {}}}\n" + ending, "map")
    form.get_by_role("button", name="Open the Map editor").click()
    editor = page.get_by_role("dialog")
    column = lambda name: editor.get_by_role("option", name=name, exact=True)  # noqa: E731
    expect(column("item")).to_be_focused()
    page.keyboard.press("Enter")

    editor.get_by_role("button", name="Add lookup").click()
    editor.get_by_role("combobox", name="Table").fill("prices")
    column("item").drag_to(column("sku"))
    editor.get_by_role("combobox", name="Missing").select_option("drop")

    column("each").drag_to(editor.get_by_role("button", name="Add variable"))
    editor.get_by_label("Variables: value 1").press("End")
    page.keyboard.type(" * ")
    column("order count").drag_to(
        editor.get_by_label("Variables: value 1"), target_position={"x": 200, "y": 12}
    )
    variables = editor.get_by_role("listbox", name="Variables to map")
    variables.get_by_role("option").drag_to(editor.get_by_label("Name of the output"))
    expect(editor.locator(".wires > path")).to_have_count(4)

    renames = {
        "Name of the lookup": "price",
        "Variables: name 1": "total",
        "Name of the output": "priced",
    }
    for label, name in renames.items():
        editor.get_by_label(label).fill(name)
        page.keyboard.press("Enter")
    text = saved(page)
    assert 'price.each * "order count"' in text
    assert cli("run flow.yaml").code == 0
    assert Path("out.csv").read_text().split() == ["item,each", "nuts,120.00", "figs,2.50"]


def test_the_form_of_every_kind_opens_and_changes_nothing(page):
    page.route("**/api/preview?*", lambda route: route.abort())
    steps = [kind for kind, cls in yaml_steps().items() if cls.__module__.startswith("rowmill.")]
    for level, kinds in {"flow": steps, "job": list(TASKS)}.items():
        entries = "".join(f"  - {{name: {kind}_, {kind}: {{}}}}\n" for kind in kinds)
        opened(page, f"rowmill: 1\n{level}:\n{entries}", f"{kinds[0]}_")
        shown = page.evaluate(EACH_FORM)
        assert set(shown) == {f"{kind}_" for kind in kinds}
        expect(page.get_by_role("button", name="Undo")).to_be_disabled()


EACH_FORM = """async () => {
    const turn = () => new Promise((done) => setTimeout(done));
    const names = [];
    for (const tile of document.querySelectorAll(".react-flow__node")) {
        tile.click();
        await turn();
        document.querySelector("#options > .options > .more-options")?.click();
        await turn();
        names.push(document.querySelector(".inspector input").value);
    }
    return names;
}"""


def test_what_reads_a_maps_first_output_stays_with_it_when_that_moves_down(page):
    steps = "  - map: {outputs: {first: {}, second: {}}}\n  - write_csv: out.csv\n"
    opened(page, SOURCES + steps, "map").get_by_role("button", name="Open the Map editor").click()
    page.get_by_role("button", name="Move down").first.click()
    assert "from: map.first" in saved(page)


def test_what_reads_a_maps_first_output_does_not_get_the_next_when_that_is_removed(page):
    steps = "  - map: {outputs: {first: {}, second: {}}}\n  - write_csv: out.csv\n"
    opened(page, SOURCES + steps, "map").get_by_role("button", name="Open the Map editor").click()
    page.get_by_role("button", name="Remove the output").first.click()
    assert "from: map.first" in saved(page)
