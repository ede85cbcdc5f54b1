from pathlib import Path

import pytest
from support import write
from talend_files import chain, described, fixed, gaps, item, kept, node, on, run, tables

import rowmill as rm

CONTEXTS = {"Dev": {"a": "dev a", "b": "dev b"}, "Prod": {"a": "prod a", "b": "prod b"}}
BOTH = 'context.a + ", " + context.b'


def printing(code, number=1):
    source = fixed("line", [[code]], name=f"tFixedFlowInput_{number}")
    return chain(source, node(f"tLogRow_{number}", "line"))


def child(*parts, name="child", version="0.1", **options):
    return described(item(*parts, path=f"{name}_{version}.item", **options))


def running(name="child", schema="", /, *, number=1, context="", params=None, **settings):
    listed = [{"PARAM_NAME_COLUMN": k, "PARAM_VALUE_COLUMN": v} for k, v in (params or {}).items()]
    chosen = {"PROCESS__PROCESS_TYPE_PROCESS": f"_{name}", "PROCESS__PROCESS_TYPE_CONTEXT": context}
    return node(f"tRunJob_{number}", schema, CONTEXTPARAMS=listed, **(chosen | settings))


def failing():
    return printing('"" + Integer.parseInt(context.a)', 9)


@pytest.fixture
def printed(capfd):
    def lines(*parts, **options):
        rm.check(path := item(*parts, **options))
        rm.run(path)
        return capfd.readouterr().out.splitlines()

    return lines


def test_a_child_is_found_by_id_version_or_name_and_is_imported_with_its_parent(cli):
    for version in ("0.2", "0.10"):
        child(printing("jobVersion"), version=version)
    pinned = running(number=2, PROCESS__PROCESS_TYPE_VERSION="0.2")
    item(running(), pinned, running("gone", number=3, PROCESS="child"))
    assert "3 of 3 files imported whole" in cli("import job_0.1.item --out new").err
    names = {each.stem for each in Path("new").iterdir()}
    assert names == {"job", "child", "child_0.2", "rowmill"}
    assert cli("run new/job.yaml").out.split() == ["0.10", "0.2", "0.10"]


def test_a_child_that_is_missing_binned_or_not_whole_is_a_gap():
    described(item(path="binned_0.1.item"), deleted=True)
    child(node("tUnheard_1"))
    assert gaps(running("binned", PROCESS="binned"), running(number=2)) == {
        "tRunJob_1": "the job binned was not found",
        "tRunJob_2": "child_0.1.item has a gap",
    }


def test_rule_15_a_parents_values_override_the_childs_context(printed):
    child(printing(BOTH), contexts=CONTEXTS)
    calls = [
        running(number=1),
        running(number=2, context="Prod", params={"b": 'context.a + "${x}"', "stale": "1"}),
        running(number=3, context="Prod", TRANSMIT_WHOLE_CONTEXT=True),
        running(
            number=4, TRANSMIT_WHOLE_CONTEXT=True, params={"a": '(String) globalMap.get("no")'}
        ),
    ]
    put = node("tSetGlobalVar_1", VARIABLES=[{"KEY": '"b"', "VALUE": '"global"'}])
    assert printed(put, calls, contexts={"Default": {"a": "mine"}}) == [
        "dev a, dev b",
        "prod a, mine${x}",
        "mine, prod b",
        "null, dev b",
    ]


def test_a_child_keeps_the_context_named_for_it_in_any_environment(cli):
    child(printing(f'contextStr + ": " + {BOTH}'), contexts=CONTEXTS)
    own = {"Dev": {"a": "1"}, "Prod": {"a": "2"}}
    item(running(context="Dev", TRANSMIT_WHOLE_CONTEXT=True), contexts=own)
    cli("import . --out new")
    assert cli("run new/job.yaml --env Prod").out == "Dev: 2, dev b\n"
    assert cli("run job_0.1.item --context Prod --context_param b=x").out == "Dev: 2, x\n"


def test_the_whole_context_passes_through_a_job_that_lacks_its_variables(printed):
    child(printing(BOTH), name="leaf", contexts=CONTEXTS)
    child(running("leaf", TRANSMIT_WHOLE_CONTEXT=True))
    calls = running(TRANSMIT_WHOLE_CONTEXT=True), running(number=2, params={"b": '"told"'})
    assert printed(*calls, contexts={"Default": {"a": "top"}}) == ["top, dev b", "dev a, told"]


def test_rows_run_the_child_in_turn_with_values_of_its_types(printed):
    code = 'context.n + 1 + " " + context.x + " " + TalendDate.formatDate("dd.MM", context.day)'
    child(printing(code), contexts={"Default": {"n:Integer": "", "x:Double": "", "day:Date": ""}})
    day = 'TalendDate.parseDate("yyyy-MM-dd", "2024-03-0" + row1.n)'
    call = running("child", "n:int", params={"n": "row1.n", "x": "row1.n / 4.0", "day": day})
    rows = chain(fixed("n:int", [1], [2]), call, kept("n:int"))
    assert printed(rows) == ["2 0.25 01.03", "3 0.5 02.03"]


def test_a_password_that_a_parent_spells_out_is_not_copied(cli):
    child(printing("context.key"), contexts={"Default": {"key:Password": ""}})
    item(running(params={"key": '"hunter2"'}))
    assert "environment variables to set: KEY" in cli("import . --out new").err
    assert "hunter2" not in Path("new/job.yaml").read_text()


def test_a_failed_child_fails_its_parent_only_if_it_is_to_die(printed, capfd):
    child(failing(), contexts=CONTEXTS)
    code = printing('"code " + globalMap.get("tRunJob_1_CHILD_RETURN_CODE")')
    after = on("SUBJOB_OK", "tRunJob_1", "tFixedFlowInput_1")
    assert printed(running(DIE_ON_CHILD_ERROR=False), code, after) == ["code 1"]
    assert printed(running(params={"a": '"7"'}), code, after) == ["7", "code 0"]
    with pytest.raises(rm.RowmillError, match="NumberFormatException"):
        run(running(), code, on("SUBJOB_ERROR", "tRunJob_1", "tFixedFlowInput_1"))
    assert capfd.readouterr().out == "code 1\n"


def test_the_code_of_a_childs_tdie_is_its_return_code_and_its_parents_exit_code(cli):
    child(node("tDie_1", MESSAGE='"no"', CODE=7))
    code = printing('"code " + globalMap.get("tRunJob_1_CHILD_RETURN_CODE")')
    item(running(), code, on("SUBJOB_ERROR", "tRunJob_1", "tFixedFlowInput_1"))
    assert cli("run job_0.1.item")[:2] == (7, "code 7\n")
    item(running())
    assert cli("run job_0.1.item").code == 7


def test_a_child_neither_sees_nor_changes_its_parents_tables(printed):
    def filling(value):
        read = node("tHashInput_1", "n:int", LIST="tHashOutput_1")
        return chain(fixed("n:int", [value]), kept("n:int")), chain(
            read, node("tLogRow_1", "n:int")
        )

    child(*filling(2))
    fill, show = filling(1)
    assert printed(fill, running(), running(number=2), show) == ["2", "2", "1"]


def test_a_childs_buffer_gives_rows_by_place_even_if_it_fails_later():
    schema = "n:int, day:Date:dd/MM/yyyy"
    day = ['TalendDate.parseDate("yyyy-MM-dd", "2024-03-01")']
    rows = chain(fixed(schema, [1, day], [2, None]), node("tBufferOutput_1", schema))
    child(rows, failing(), contexts=CONTEXTS)
    child(name="plain")
    taken = "number:Long, text, more:int"
    assert tables(
        chain(running("child", taken, DIE_ON_CHILD_ERROR=False), kept(taken)),
        chain(running("plain", "code:int", number=2), kept("code:int", 2)),
    ) == {1: [(1, "01/03/2024", 0), (2, None, 0)], 2: [(0,)]}


def test_a_buffer_gathers_every_output_and_is_read_in_its_own_job():
    first = chain(fixed("a, b", ["1", "x"]), node("tBufferOutput_1", "a, b"))
    second = chain(fixed("n:int", [2], name="tFixedFlowInput_2"), node("tBufferOutput_2", "n:int"))
    read = chain(node("tBufferInput_1", "n:int, t"), kept("n:int, t"))
    assert tables(first, second, read) == {1: [(1, "x"), (2, None)]}


def test_a_dynamic_job_is_one_of_those_listed(printed):
    for name in ("one", "two"):
        child(printing("jobName"), name=name)
    call = running("one;_two", USE_DYNAMIC_JOB=True, CONTEXT_JOB="row1.job")
    assert printed(chain(fixed("job", ["two"], ["one"]), call)) == ["two", "one"]
    with pytest.raises(rm.RowmillError, match="named three is not in the job list"):
        run(chain(fixed("job", ["three"]), call))


def test_a_context_that_only_a_run_can_tell_is_chosen_then(printed):
    child(printing('contextStr + ": " + context.a'), contexts=CONTEXTS)
    names = fixed("name", ["Prod"], ["Dev"], ["Other"])
    call = running(USE_DYNAMIC_CONTEXT=True, DYNAMIC_CONTEXT="row1.name")
    assert printed(chain(names, call)) == ["Prod: prod a", "Dev: dev a", "Other: null"]
    call = running(USE_DYNAMIC_JOB=True, CONTEXT_JOB='"child"', CONTEXT_NAME='"+contextStr+"')
    assert printed(call, contexts={"Prod": {}}) == ["Prod: prod a"]


def test_a_child_goes_on_with_its_parents_sequences(printed):
    drawing = printing('"" + Numeric.sequence("s", 1, 1)')
    child(drawing)
    assert printed(drawing, running(), running(number=2)) == ["1", "2", "3"]


def test_a_job_may_run_itself_and_a_damaged_child_is_a_gap(printed):
    again = running("job", PROCESS="job", params={"n": "context.n - 1"})
    more = on("RUN_IF", "tLogRow_1", "tRunJob_1", "context.n > 1")
    contexts = {"Default": {"n:Integer": 2}}
    assert printed(printing('"" + context.n'), again, more, contexts=contexts) == ["2", "1"]
    described(write("child_0.1.item", ""))
    assert "not well-formed" in gaps(running())["tRunJob_1"]
