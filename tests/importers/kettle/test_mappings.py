import pytest
from kettle_files import fields, gaps, grid, ktr, rows_of, step, through

import rowmill as rm

PRICES = grid({"item": "String", "price": "String"}, ("nuts", "4"), ("figs", "12"))
ENTRY = step("MappingInput", fields=fields({"name": "text", "type": "String"}))
EXIT = step("MappingOutput")


def converting(kind):
    return step("SelectValues", fields={"meta": {"name": "text", "type": kind}})


def calling(kind="Mapping", outputs=None, parameters=None, **named):
    entering = {"main_path": True, "rename_on_output": True}
    entering["connector"] = {"parent": "price", "child": "text"}
    mappings = {"input": {"mapping": entering}, "parameters": parameters or {}}
    mappings["output"] = {"mapping": outputs or {"main_path": True}}
    named = named or {"filename": "${Internal.Entry.Current.Directory}/parts/part.ktr"}
    return step(kind, mappings=mappings, **named)


@pytest.mark.parametrize("kind", ["Mapping", "SimpleMapping"])
@pytest.mark.parametrize("named", [{}, {"trans_name": "part", "directory_path": "/parts"}])
def test_fields_are_renamed_on_the_way_in_and_back(kind, named):
    ktr(ENTRY, converting("Integer"), EXIT, path="parts/part.ktr")
    found = through(PRICES, calling(kind, **named), step("Dummy"))
    assert found == [{"item": "nuts", "price": 4}, {"item": "figs", "price": 12}]


def test_a_mapping_is_checked_and_run_alone_on_no_rows():
    assert rows_of(ktr(ENTRY, converting("Integer"), EXIT)) == []


@pytest.mark.parametrize(
    ("parameters", "said"),
    [
        ({"inherit_all_vars": True}, "parent's"),
        ({"inherit_all_vars": False}, "${who}"),
        ({"variablemapping": {"variable": "who", "input": "${who} own"}}, "parent's own"),
    ],
)
def test_variables_reach_the_mapping_as_its_caller_says(parameters, said, capsys):
    ktr(ENTRY, step("WriteToLog", logmessage="${who}"), EXIT, path="parts/part.ktr")
    rm.run(ktr(PRICES, calling(parameters=parameters), params={"who": "parent's"}))
    assert f": {said} item=nuts" in capsys.readouterr().err


def test_each_output_goes_to_its_own_step():
    ends = [step("MappingOutput", name) for name in ("odd one", "even one")]
    ktr(ENTRY, *ends, hops=[("MappingInput", e["name"]) for e in ends], path="parts/part.ktr")
    outputs = [
        {"input_step": "odd one", "output_step": "a"},
        {
            "input_step": "even one",
            "output_step": "b",
            "connector": {"parent": "item", "child": "x"},
        },
    ]
    hops = [("grid", "Mapping"), ("Mapping", "a"), ("Mapping", "b")]
    path = ktr(PRICES, calling(outputs=outputs), step("Dummy", "a"), step("Dummy", "b"), hops=hops)
    assert rows_of(path, "a") == [{"item": "nuts", "price": "4"}]
    assert rows_of(path, "b") == [{"x": "figs", "price": "12"}]


def test_a_mapping_with_no_input_is_a_source():
    ktr(PRICES, EXIT, path="parts/part.ktr")
    source = step("Mapping", filename="parts/part.ktr")
    assert [row["item"] for row in through(source, step("Dummy"))] == ["nuts", "figs"]


def test_a_mask_that_the_mapping_cannot_know_is_a_gap():
    ktr(ENTRY, converting("Date"), EXIT, path="parts/part.ktr")
    masked = grid({"price": {"type": "String", "format": "dd.MM.yyyy"}})
    assert "other types or masks" in gaps(masked, calling())[0]


def test_a_gap_in_a_mapping_stops_its_caller():
    ktr(ENTRY, step("Unheard"), EXIT, path="parts/part.ktr")
    assert gaps(PRICES, calling()) == ["part.ktr has a gap"]
    with pytest.raises(rm.CheckError, match=r"/Unheard. \(parts/part.ktr"):
        rm.run("flow.ktr")


def test_a_mapping_that_calls_itself_ends_with_a_message():
    itself = step("Mapping", filename="flow.ktr")
    with pytest.raises(rm.CheckError, match=r"itself|deep"):
        rm.run(ktr(ENTRY, itself, EXIT))
