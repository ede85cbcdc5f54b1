import pytest
from support import write

import rowmill as rm


def job(*entries):
    return write("job.yaml", "rowmill: 1\njob:\n" + "".join(f"  - {each}\n" for each in entries))


def test_a_task_follows_the_one_above_unless_it_says_otherwise():
    loaded = rm.load(
        job(
            "{name: open, log: x, always: first}",
            "{name: a, flow: [{generate: 1}]}",
            "{name: close, log: x, always: last}",
            "{name: b, log: x}",
            "{name: c, log: x, after: []}",
            "{name: d, log: x, after: [a/generate, c]}",
            "{name: e, log: x, on_error: [a, d]}",
        )
    )
    triggers = {
        node.name: [" ".join(map(str, each)) for each in (node.after, node.on_error)]
        for node in loaded.build({}).nodes
    }
    assert {name: both for name, both in triggers.items() if any(both)} == {
        "b": ["a", ""],
        "d": ["a/generate c", ""],
        "e": ["", "a d"],
    }


def test_an_option_from_a_variable_is_converted_when_its_task_starts():
    accepting = "program: {command: ['false'], accept: '${code}', exit_code_into: got}"
    assert rm.run(job("set: {code: 1}", accepting)).variables["got"] == 1


def test_functions_serve_conditions_and_the_flows_within():
    write("own.py", "def twice(n: int) -> int:\n    return 2 * n\n")
    path = job(
        "set: {a: twice(1)}", "flow: [{generate: 1}, {derive: {b: twice($a)}}, {set_variables: b}]"
    )
    write(path, "functions: [own.py:twice]\n" + path.read_text())
    assert rm.run(path).variables == {"a": 2, "b": 4}


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("lgo: a", "no task 'lgo'; did you mean 'log'"),
        ("{log: a, retry: 2}", "no setting 'retry'; did you mean"),
        ("{log: a, fail: b}", "each `-` starts one task, but this has log and fail"),
        ("{program: [ls], into: a}", "into is an option of program, so indent it"),
        ("read_csv: a.csv", "read_csv is a step, so it belongs in the list of a `flow`"),
        ("log", "write a task as `- kind: options`"),
        ("flow: a.yaml", "to run a file, write `run`"),
        ("flow: [{filtre: a}]", "did you mean 'filter'"),
        ("{log: a, after: frist}", "no task 'frist'; did you mean 'first'"),
        ("{log: a, name: first}", "two tasks"),
        ("{log: a, timeout: soon}", "timeout"),
        ("log: {text: '${a}'}", "no option 'text'"),
        ("set: {a: '${b} + 1'}", "write $name in SQL"),
        ("{log: a, when: '${b} > 1'}", "write $name in SQL"),
        ("program: ls -l", "it should be a list"),
    ],
)
def test_a_wrong_entry_is_refused_with_its_line(entry, cause):
    with pytest.raises(rm.CheckError) as caught:
        rm.load(job("{name: first, log: a}", entry))
    assert cause in caught.value.cause
    assert caught.value.where == "job.yaml:4"


@pytest.mark.parametrize("setting", ["on_error: first", "when: 1 > 2"])
def test_a_task_below_one_that_may_not_run_must_say_what_it_follows(setting):
    with pytest.raises(rm.CheckError, match="maybe, above it, may not run"):
        rm.load(job("{name: first, log: a}", f"{{name: maybe, log: b, {setting}}}", "log: c"))
