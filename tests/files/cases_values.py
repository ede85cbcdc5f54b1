"""How to draw the options of the steps that change values."""


def cases(d):
    return {
        "derive_each": {
            "expression": d.text,
            "types": d.of("text", ["number", "date"]),
            "columns": d.names,
            "but": d.names,
        },
        "move": {"columns": d.names, "after": d.text},
    }
