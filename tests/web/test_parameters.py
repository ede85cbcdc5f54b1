import json
from pathlib import Path

import rowmill as rm
from rowmill.web.parameters import described

PROJECT = """
rowmill: 1
params: {region: north, key: "${env.SHOP_KEY}"}
connections:
  shop: {url: "sqlite:///shop.db"}
environments:
  test:
    params: {region: south}
"""
FLOW = """
rowmill: 1
params:
  day: {type: date, description: The day to report.}
  region: {type: text, default: west}
  key: {type: text}
  strict: {type: boolean, default: false}
  tags: {type: list, default: [a, b]}
  shop: {type: connection}
  other: {type: connection, default: "postgresql://ann:hunter22@127.0.0.1/shop"}
  token: {type: secret}
flow:
  - generate: 1
"""


def form(env=None):
    Path("rowmill.yaml").write_text(PROJECT)
    Path("flow.yaml").write_text(FLOW)
    return {each["name"]: each for each in described(rm.load("flow.yaml"), env)}


def test_a_default_is_the_projects_value_or_else_the_files():
    found = form()
    assert found["day"] == {
        "name": "day",
        "type": "date",
        "description": "The day to report.",
        "default": None,
        "required": True,
        "choices": [],
    }
    defaults = [found[name]["default"] for name in ("region", "strict", "tags", "shop")]
    assert defaults == ["north", "false", "a,b", "shop"]
    assert [name for name in found if found[name]["required"]] == ["day", "token"]
    assert found["other"]["choices"] == ["shop"]
    assert form("test")["region"]["default"] == "south"


def test_no_secret_is_described(monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter22")
    monkeypatch.setenv("SHOP_KEY", "hunter22")
    found = form()
    assert "hunter22" not in json.dumps(found)
    assert found["key"]["default"] == "${env.SHOP_KEY}"
    assert not found["token"]["required"]
