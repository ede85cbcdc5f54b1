"""How to draw the options that go with a library of the JavaScript step."""


def cases(d):
    return {
        "javascript": {
            "library": d.of("kettle", "kettle_compatible"),
            "params": lambda: d.mapping(d.text),
            "tabs": lambda: d.mapping(d.text),
            "field_types": lambda: d.mapping(d.of("Date", "Integer(5)")),
            "taken_from": lambda: {"007": d.text()},
            "replaces": d.of(["007"]),
        },
    }
