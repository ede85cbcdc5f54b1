from pathlib import Path

import pytest
from servers.web import Response
from support import ROOT, write

import rowmill as rm

EXAMPLE = ROOT / "examples" / "card_roi"


def sample(request):
    return (EXAMPLE / "data" / "api" / request.path.lstrip("/")).read_bytes()


def ranked(api):
    rm.run(EXAMPLE / "job.py", {"api": api.url, "user": "zoë & co"})
    return Path("out/roi.csv").read_text(encoding="utf-8").splitlines()


def test_the_cards_on_the_market_are_boosted_and_ranked(web):
    api = web(sample)
    assert ranked(api) == [
        "card_id,name,price,income,population,popularity,apr",
        "1_bakery,Bakery,820.5,9,0,3,400",
        '1_cafe,"Café ""Zoë"", east",1460,6,0,5,150',
        "1_cottage,Cottage,250,1,4,0,146",
        "1_factory,Factory,7300,24,0,-4,120",
        "1_statue,Statue,0,1,0,3,0",
        "1_park,Park,900,-2,0,12,-81",
    ]
    assert api.targets == ["/stats?user=zo%C3%AB%20%26%20co", "/market_cards"]


def test_a_player_who_owns_nothing_has_no_boosts_and_a_half_rounds_up(web):
    answers = {
        "/stats": {"last": {"active_cards": {}}},
        "/market_cards": {"1_park": {"ask": 5840}, "1_bakery": {"ask": 11680}},
    }
    assert ranked(web(lambda request: answers[request.path]))[1:] == [
        "1_bakery,Bakery,11680,4,0,2,13",
        "1_park,Park,5840,-2,0,12,-12",
    ]


@pytest.mark.parametrize("refused", ["/stats", "/market_cards"])
def test_a_refusal_names_its_status_and_leaves_the_earlier_output(web, refused):
    earlier = write("out/roi.csv", "earlier")
    api = web(lambda request: Response(403) if request.path == refused else sample(request))
    with pytest.raises(rm.RowmillError, match=f"{refused}: 403 Forbidden"):
        ranked(api)
    assert earlier.read_text() == "earlier"
