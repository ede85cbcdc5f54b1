"""How to draw the options of the steps that pass rows between tasks."""


def cases(d):
    return {
        "write_memory": {"table": d.text, "append": d.flag},
        "read_memory": {"table": d.text},
        "set_variables": {"columns": d.names},
    }
