import pytest
from talend_files import (
    chain,
    code,
    fixed,
    gaps,
    get,
    item,
    kept,
    lookup,
    merge,
    node,
    on,
    row,
    run,
    say,
    tables,
    yaml_of,
)

import rowmill as rm


def says(*words):
    return [say(number, f'"{word}"') for number, word in enumerate(words, 1)]


def die(number=1, **settings):
    return node(f"tDie_{number}", MESSAGE='"no luck"', CODE=4, **settings)


def single(number, schema, **codes):
    values = [{"SCHEMA_COLUMN": name, "VALUE": code} for name, code in codes.items()]
    return node(f"tFixedFlowInput_{number}", schema, USE_SINGLEMODE=True, VALUES=values)


def each_of(*values, number=1):
    return node(f"tForeach_{number}", VALUES=[{"VALUE": f'"{each}"'} for each in values])


@pytest.fixture
def outcome(cli):
    """The exit code of a job, and the words that it prints."""

    def outcome(*parts, **options):
        result = cli(f"run {item(*parts, **options)}")
        return result.code, result.out.split()

    return outcome


def test_tags_are_matched_whatever_their_namespace(outcome):
    assert outcome(says("a"), namespace="http://www.talend.org/mapper") == (0, ["a"])


def test_rule_12_component_triggers_fire_in_link_order_before_the_subjob_is_over(outcome):
    assert outcome(
        says("start", "after", "if", "never", "ok", "child"),
        on("SUBJOB_OK", "tJava_1", "tJava_2"),
        on("RUN_IF", "tJava_1", "tJava_3", "true"),
        on("RUN_IF", "tJava_1", "tJava_4", "1 > 2"),
        on("COMPONENT_OK", "tJava_1", "tJava_5"),
        on("SUBJOB_OK", "tJava_3", "tJava_6"),
    ) == (0, ["start", "if", "child", "ok", "after"])


def test_rule_13_unlinked_subjobs_run_in_node_order_and_a_failure_stops_only_its_own(outcome):
    first, skipped, last = says("first", "skipped", "last")
    parts = first, die(), skipped, last, on("SUBJOB_OK", "tDie_1", "tJava_2")
    assert outcome(*parts) == (1, ["first", "last"])


def test_rule_14_a_prejob_is_first_and_a_postjob_last_whatever_fails(outcome):
    assert outcome(
        node("tPostjob_1"),
        says("post", "main", "pre"),
        die(),
        node("tPrejob_1"),
        on("COMPONENT_OK", "tPostjob_1", "tJava_1"),
        on("COMPONENT_OK", "tPrejob_1", "tJava_3"),
        on("SUBJOB_OK", "tJava_3", "tDie_1"),
    ) == (1, ["pre", "main", "post"])


def test_rule_14_the_exit_code_is_that_of_a_tdie_in_the_last_root_subjob(outcome):
    failing = code(1, 'throw new Exception("x");')
    assert outcome(failing, die()) == (4, [])
    assert outcome(chain(fixed("n:int", [1]), die())) == (4, [])
    assert outcome(die(EXIT_JVM=True), says("never")) == (4, [])


def test_only_the_handlers_of_the_component_at_fault_run(outcome):
    divide = node("tJavaRow_1", "n:int", CODE="output_row.n = 1 / input_row.n;")
    message = get("tJavaRow_1_ERROR_MESSAGE")
    assert outcome(
        chain(fixed("n:int", [0]), divide, kept("n:int")),
        says("source", "subjob", "ok", "next"),
        say(5, f'{message}.contains("zero")'),
        on("COMPONENT_ERROR", "tFixedFlowInput_1", "tJava_1"),
        on("SUBJOB_ERROR", "tFixedFlowInput_1", "tJava_2"),
        on("SUBJOB_OK", "tFixedFlowInput_1", "tJava_3"),
        on("COMPONENT_ERROR", "tJavaRow_1", "tJava_5"),
    ) == (1, ["true", "subjob", "next"])


def test_a_failure_in_a_turn_ends_the_loop_and_its_handler_sees_that_turn(outcome):
    value = get("tForeach_1_CURRENT_VALUE")
    assert outcome(
        each_of("a", "b", "c"),
        say(1, value),
        die(),
        say(2, f'"failed:" + {value}'),
        say(3, '"outer"'),
        on("ITERATE", "tForeach_1", "tJava_1"),
        on("RUN_IF", "tJava_1", "tDie_1", f'{value}.equals("b")'),
        on("SUBJOB_ERROR", "tDie_1", "tJava_2"),
        on("SUBJOB_ERROR", "tForeach_1", "tJava_3"),
    ) == (1, ["a", "b", "failed:b"])


def test_a_condition_that_throws_is_a_failure_and_not_false(outcome):
    assert outcome(
        says("a", "if", "after"),
        on("RUN_IF", "tJava_1", "tJava_2", "context.n > 0"),
        on("SUBJOB_OK", "tJava_1", "tJava_3"),
        contexts={"Default": {"n:Integer": ""}},
    ) == (1, ["a"])


def test_a_subjob_that_two_triggers_lead_to_runs_for_each(outcome):
    links = [on("COMPONENT_OK", f"tJava_{n}", "tJava_3") for n in (1, 2)]
    assert outcome(says("a", "b", "both"), links) == (0, ["a", "both", "b", "both"])


def test_what_is_switched_off_is_left_out_and_rows_pass_it():
    off = node("tUnknown_1", "n:int", ACTIVATE=False)
    assert tables(chain(fixed("n:int", [1]), off, kept("n:int")), die(ACTIVATE=False)) == {
        1: [(1,)]
    }


def test_a_later_subjob_reads_how_many_rows_a_source_gave(outcome):
    assert outcome(
        chain(fixed("id:int", [1], [2]), kept("id:int")),
        say(1, get("tFixedFlowInput_1_NB_LINE", "Integer")),
        on("RUN_IF", "tHashOutput_1", "tJava_1", f"{get('tHashOutput_1_NB_LINE', 'Integer')} > 1"),
    ) == (0, ["2"])


def test_a_key_that_nothing_puts_is_null_but_a_variable_that_is_not_offered_is_a_gap(outcome):
    assert outcome(say(1, get("nothing"))) == (0, ["null"])
    assert "COLOUR" in gaps(says("a"), say(2, get("tJava_1_COLOUR")))["tJava_2"]


def test_keys_may_differ_in_case_or_be_no_names(outcome):
    keys = ["k", "K", "error", "1 a", "context.k"]
    puts = "".join(f'globalMap.put("{key}", {n});' for n, key in enumerate(keys))
    shown = say(2, '""' + "".join(f' + globalMap.get("{key}")' for key in keys) + " + context.k")
    assert outcome(code(1, puts), shown, contexts={"Default": {"k": "c"}}) == (0, ["01234c"])


def test_an_iterate_link_fires_for_each_row_with_its_columns():
    turn = get("tFlowToIterate_1_CURRENT_ITERATION", "Integer")
    found = tables(
        chain(fixed("name", ["a"], ["b"]), node("tFlowToIterate_1")),
        chain(single(2, "x", x=f"{get('row1.name')} + row1.name + {turn}"), kept("x")),
        on("ITERATE", "tFlowToIterate_1", "tFixedFlowInput_2"),
    )
    assert found[1] == [("aa1",), ("bb2",)]


def test_a_source_may_iterate_without_a_row_link(outcome):
    parts = fixed("n:int", [1], [2]), says("turn"), on("ITERATE", "tFixedFlowInput_1", "tJava_1")
    assert outcome(*parts) == (0, ["turn", "turn"])


def test_a_tunite_has_the_rows_of_all_turns_and_forgets_them_before_it_runs_again(outcome):
    value = f"{get('tForeach_1_CURRENT_VALUE')} + {get('tForeach_2_CURRENT_VALUE')}"
    assert outcome(
        each_of("a", "b"),
        each_of("1", "2", number=2),
        code(1, ""),
        single(1, "x", x=value),
        fixed("x", ["end"], name="tFixedFlowInput_2"),
        chain(node("tUnite_1", "x"), node("tLogRow_1", "x")),
        on("ITERATE", "tForeach_1", "tJava_1"),
        on("COMPONENT_OK", "tJava_1", "tForeach_2"),
        on("ITERATE", "tForeach_2", "tFixedFlowInput_1"),
        merge("tFixedFlowInput_2", "tUnite_1", 2),
        merge("tFixedFlowInput_1", "tUnite_1", 1),
    ) == (0, ["a1", "a2", "end", "b1", "b2", "end"])


def test_a_titeratetoflow_gives_its_rows_once_the_loop_has_ended():
    mapping = [{"SCHEMA_COLUMN": "x", "VALUE": get("tForeach_1_CURRENT_VALUE")}]
    found = tables(
        each_of("a", "b"),
        node("tIterateToFlow_1", "x", MAPPING=mapping),
        node("tHashOutput_1", "x", APPEND=False),
        on("ITERATE", "tForeach_1", "tIterateToFlow_1"),
        row("tIterateToFlow_1", "tHashOutput_1"),
    )
    assert found[1] == [("a",), ("b",)]


def test_a_task_that_rows_reach_runs_for_each(outcome):
    box = node("tMsgBox_1", "name", MESSAGE="row1.name")
    assert outcome(chain(fixed("name", ["a"], ["b"]), box)) == (0, ["a", "b"])


def test_a_gap_keeps_its_settings_but_no_password_and_nothing_runs(capsys):
    odd = node("tOdd_1", "n:int", HOST='"db"', PASS='"hunter2"')
    parts = says("first"), chain(fixed("n:int", [1]), odd, kept("n:int"))
    text = yaml_of(*parts)
    assert "HOST" in text
    assert "hunter2" not in text
    with pytest.raises(rm.CheckError, match=r"tOdd_1.*not supported"):
        run(*parts)
    assert not capsys.readouterr().out


def test_a_switch_that_is_on_and_not_honoured_is_a_gap():
    assert gaps(node("tJava_1", NEW_SWITCH=True, OTHER=False)) == {
        "tJava_1": "the setting NEW_SWITCH is not supported"
    }


def test_triggers_that_lead_in_a_circle_are_a_gap():
    links = on("SUBJOB_OK", "tJava_1", "tJava_2"), on("SUBJOB_OK", "tJava_2", "tJava_1")
    assert "circle" in gaps(says("a", "b"), *links)["job"]


def test_a_lookup_is_loaded_within_a_turn_and_fires_its_triggers_first(outcome):
    keys = {"JOIN_KEY": [{"INPUT_COLUMN": "x", "LOOKUP_COLUMN": "row2.x"}], "USE_INNER_JOIN": True}
    assert outcome(
        each_of("a", "b"),
        single(1, "x", x=get("tForeach_1_CURRENT_VALUE")),
        fixed("x", ["b"], name="tFixedFlowInput_2"),
        node("tJoin_1", "x", **keys),
        node("tLogRow_1", "x"),
        says("loaded"),
        row("tFixedFlowInput_1", "tJoin_1"),
        lookup("tFixedFlowInput_2", "tJoin_1"),
        row("tJoin_1", "tLogRow_1"),
        on("ITERATE", "tForeach_1", "tFixedFlowInput_1"),
        on("SUBJOB_OK", "tFixedFlowInput_2", "tJava_1"),
    ) == (0, ["loaded", "loaded", "b"])


def test_rule_14_a_tdie_that_handles_a_failure_gives_its_code_unless_a_subjob_follows(outcome):
    failing = [say(1, 'Integer.parseInt("x")'), die(), on("SUBJOB_ERROR", "tJava_1", "tDie_1")]
    assert outcome(failing) == (4, [])
    assert outcome(failing, say(2, '"next"')) == (1, ["next"])


def test_a_failure_in_java_is_told_as_javas(cli):
    told = cli(f"run {item(say(1, 'Integer.parseInt(jobName)'))}").err
    assert '): NumberFormatException: For input string: "job"' in told


def test_components_that_were_left_unlinked_and_unset_do_nothing(outcome):
    strays = [node(f"t{each}_1") for each in ("Map", "FileInputExcel", "FileOutputDelimited")]
    assert outcome(strays, node("tMysqlOutput_1"), says("a")) == (0, ["a"])


def test_stats_and_logs_that_talend_would_store_are_warned_of(cli):
    item(says("a"), settings={"ON_LOGCATCHER_FLAG": True}, path="quiet_0.1.item")
    item(says("a"), settings={"ON_LOGCATCHER_FLAG": True, "ON_DATABASE_FLAG": True})
    assert "warning: the Stats & Logs of job are not written" in cli("import . --out new").err


def test_a_gap_that_hides_its_own_cause_is_told_of_its_node():
    found = gaps(say(1, get("tJava_1_UNHEARD")), say(2, '"fine"'))
    assert found == {"tJava_1": "the variable UNHEARD of tJava is not supported"}


@pytest.mark.parametrize("condition", ["", " ", "// later"])
def test_a_run_if_without_a_condition_is_a_gap(condition):
    found = gaps(says("a", "b"), on("RUN_IF", "tJava_1", "tJava_2", condition))
    assert found == {"tJava_1 to tJava_2": "it has no condition"}


@pytest.mark.parametrize("text", ["context.n = input_row.n;", "for (int i = 0; i < 2; i++) {}"])
def test_a_tjavarow_counts_its_rows(outcome, text):
    assert outcome(
        chain(fixed("n:int", [5], [6]), node("tJavaRow_1", CODE=text)),
        say(1, get("tJavaRow_1_NB_LINE", "Integer")),
        on("SUBJOB_OK", "tFixedFlowInput_1", "tJava_1"),
        contexts={"Default": {"n:Integer": 0}},
    ) == (0, ["2"])
