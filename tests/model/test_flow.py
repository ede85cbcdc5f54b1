import pytest
from support import column, write

import rowmill as rm
from rowmill.model.flow import graph_of, name_steps


@pytest.mark.parametrize(
    ("steps", "names"),
    [
        ([(None, "sort"), (None, "sort")], ["sort", "sort_2"]),
        ([("a", "sort"), (None, "sort")], ["a", "sort_2"]),
        ([(None, "sort"), ("sort", "limit")], ["sort_2", "sort"]),
    ],
)
def test_an_unnamed_step_is_called_by_its_kind_and_place(steps, names):
    assert name_steps([(*each, None) for each in steps]) == names


def test_a_graph_lists_each_step_once_after_those_it_reads():
    shared = rm.Generate(1) >> rm.Lookup(rm.Rows(n=[1]), "n")
    graph = graph_of([shared >> rm.Limit(1), shared.rejects >> rm.Sort("n")])
    assert [(node.name, node.source) for node in graph.nodes] == [
        ("rows", None),
        ("generate", None),
        ("lookup", "generate"),
        ("limit", "lookup"),
        ("sort", "lookup.rejects"),
    ]
    assert graph.outputs == {"main": "limit"}


def test_a_long_chain_needs_no_deep_stack():
    stream = rm.Generate(1).stream
    for _ in range(2000):
        stream >>= rm.PassThrough()
    assert graph_of(stream).outputs == {"main": "pass_through_2000"}


def test_a_flow_can_be_called_to_build_on():
    @rm.flow
    def counting(most: int):
        return rm.Generate(most)

    assert column(counting(2) >> rm.Derive(n="-n"), "n") == [-1, -2]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("pass", "f.py:2: the flow's function returns nothing; return the ends of its branches"),
        ("return []", "f.py:2: a flow is a stream or a list of streams, not []"),
        ("return Limit(1)", "f.py:2: a flow is a stream or a list of streams, not Limit(count=1)"),
        ("return {}['a']", "f.py:4: KeyError: 'a'"),
        (
            "Generate(1) >> WriteCsv('a.csv'); return Generate(1)",
            "step 'write_csv' (f.py:4): the flow's function does not return this step, so it "
            "would never run",
        ),
        (
            "check(flow(lambda: Generate(1))); Generate(1) >> Log(); return Generate(1)",
            "step 'log' (f.py:4): the flow's function does not return this step, so it would "
            "never run",
        ),
        (
            "return Generate(1).named('a') >> Limit(1).named('a')",
            "f.py:4: two steps are named 'a'",
        ),
        (
            "return Rows(amount=[1]) >> Filter('amont > 0')",
            "step 'filter' (f.py:4): no column 'amont'; did you mean 'amount'?",
        ),
    ],
)
def test_a_wrong_function_is_reported_at_its_line(body, message):
    path = write("f.py", f"from rowmill import *\n@flow\ndef example():\n    {body}\n")
    with pytest.raises(rm.CheckError) as caught:
        rm.check(path)
    assert str(caught.value) == message


def test_parameters_must_have_names():
    with pytest.raises(rm.CheckError, match=r"set by name, and \*files is not"):
        rm.flow(lambda *files: rm.Generate(1))
