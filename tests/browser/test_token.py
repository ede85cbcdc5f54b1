from pathlib import Path

from playwright.sync_api import expect


def test_the_token_leaves_the_address_bar(page):
    expect(page.get_by_role("heading", level=1)).to_have_text(Path.cwd().name)
    assert "token" not in page.url


def test_a_request_with_no_token_gets_nothing_of_the_project(browser, command):
    Path("payroll.csv").write_text("a\n1\n")
    home = command.partition("?")[0]
    with browser.new_context() as context:
        stranger = context.new_page()
        stranger.goto(home)
        expect(stranger.get_by_text("This page needs its token")).to_be_visible()
        assert "payroll" not in stranger.content()
        assert stranger.goto(home + "api/steps").status == 401
