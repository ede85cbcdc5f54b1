from pathlib import Path

from playwright.sync_api import expect
from support import write

ORDERS = "id;town;amount\n007;Köln;12,50\n008;<b>Bonn</b>;3,00\n"


def test_a_semicolon_file_becomes_a_definition_and_is_edited(page, cli):
    Path("orders.csv").write_bytes(ORDERS.encode("cp1252"))
    project = write("rowmill.yaml", "rowmill: 1  # The shop.\n")
    page.show("#/data?path=orders.csv")
    expect(page.get_by_role("alert")).to_contain_text("the text is not utf-8")
    page.get_by_label("Encoding").select_option("cp1252")
    rows = page.get_by_role("region", name="Rows")
    expect(rows.get_by_role("cell")).to_have_text(
        ["007", "Köln", "12.50", "008", "<b>Bonn</b>", "3.00"]
    )
    expect(page.get_by_label("Delimiter")).to_have_value(";")

    page.get_by_label("Type of amount").select_option("integer")
    page.get_by_role("tab", name="Rejects 1").click()
    expect(page.get_by_role("region", name="Rejects")).to_contain_text("is not an integer")
    page.get_by_label("Type of amount").select_option("decimal")
    page.get_by_label("Name", exact=True).fill("sales")
    page.get_by_role("button", name="Save definition").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("sales")
    assert cli("preview sales").out.splitlines()[2].split() == ["007", "Köln", "12.50"]

    page.get_by_label("Type of id").select_option("integer")
    expect(rows.get_by_role("cell").first).to_have_text("7")
    edited = project.read_text() + "# Meanwhile.\n"
    project.write_text(edited)
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_role("dialog")).to_contain_text("has changed on disk")
    page.get_by_role("button", name="Back").click()
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    assert project.read_text() == edited.replace("id: text", "id: integer")
    assert edited.startswith("rowmill: 1  # The shop.\n")
