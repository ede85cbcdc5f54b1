"""How to draw the options of the step that writes a column's bytes."""


def cases(d):
    return {
        "write_content": {"path": d.path, "column": d.text, "append": d.flag, "skip_empty": d.flag}
    }
