"""How to draw the options of the steps that pass rows between tasks."""


def cases(d):
    return {
        "write_memory": {"table": d.text, "append": d.flag},
        "read_memory": {"table": d.text, "if_missing": d.of({}, {"a": "text", "no": "integer"})},
        "set_variables": {
            "columns": d.names,
            "values": d.of({"a": "1"}, {"no": "'x'", "b.c": "n + 1"}),
            "if_empty": d.of({}, {"a": "'x'"}),
            "skip_nulls": d.flag,
            "secret": d.names,
            "export": d.of(1, "all"),
        },
    }
