from support import write

import rowmill as rm


def test_lines_come_in_the_order_of_the_rows_and_a_null_prints_none(capsys):
    rm.run(rm.Generate(200_000) >> rm.Print("if(n % 2 = 0, n, null)", end=","))
    assert capsys.readouterr().out == "".join(f"{n}," for n in range(2, 200_001, 2))


def test_lines_may_go_to_the_log(capsys):
    rm.run(rm.Rows(n=[1]) >> rm.Print("'n is ' || n", log=True))
    assert capsys.readouterr() == ("", "print: n is 1\n")


def test_a_preview_prints_only_the_rows(cli):
    write("flow.yaml", "rowmill: 1\nflow: [{generate: 1}, {print: \"'said'\"}]")
    assert cli("preview flow.yaml --json").out == '{"n":1}\n'


def test_an_abort_tells_of_its_row_and_chooses_the_exit_code(cli):
    abort = "{message: too large, condition: n > 1, detail: 10 // (n - 1), exit_code: 9}"
    write("flow.yaml", f"rowmill: 1\nflow: [{{generate: 2}}, {{abort: {abort}}}]")
    result = cli("run flow.yaml")
    assert result.code == 9
    assert "too large: 10" in result.err


def test_a_parameter_with_a_dot_works_within_an_aggregate():
    params = "params: {a.b: {type: integer, default: 3}}"
    steps = '[{generate: 2}, {group_by: {columns: {s: sum(n) + $"a.b"}}}, set_variables: {}]'
    flow = rm.load(write("flow.yaml", f"rowmill: 1\n{params}\nflow: {steps}"))
    assert rm.run(flow).variables == {"s": 6}
