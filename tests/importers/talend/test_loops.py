import pytest
from talend_files import code, get, node, on, run, say

VALUE, TURN = (get(f"tLoop_1_CURRENT_{each}", "Integer") for each in ("VALUE", "ITERATION"))


@pytest.fixture
def turns(capsys):
    def turns(body, *more, **settings):
        run(*more, node("tLoop_1", **settings), body, on("ITERATE", "tLoop_1", body.name))
        return capsys.readouterr().out.split()

    return turns


def test_a_for_loop_counts_up_or_down(turns):
    shown = say(1, f'{TURN} + ":" + {VALUE}')
    assert turns(shown, FORLOOP=True, FROM=1, TO=5, STEP=2) == ["1:1", "2:3", "3:5"]
    assert turns(shown, FROM=2, TO=1, STEP=-1, INCREASE=False) == ["1:2", "2:1"]
    assert turns(shown, FROM=2, TO=1) == []


def test_the_end_of_a_for_loop_is_read_again_for_each_turn(turns):
    body = code(1, f'globalMap.put("pages", 3); System.out.println({VALUE});')
    first = code(2, 'globalMap.put("pages", 1);')
    assert turns(body, first, FROM=1, TO=get("pages", "Integer")) == ["1", "2", "3"]


def test_the_local_of_a_while_loop_is_seen_and_changed_by_its_turns(turns):
    settings = {"DECLARATION": '"int i=0"', "CONDITION": '"i<5"', "ITERATION": '"i++"'}
    body = code(1, "System.out.println(i); i += 1;")
    assert turns(body, WHILELOOP=True, **settings) == ["0", "2", "4"]
