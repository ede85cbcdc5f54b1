"""How to draw the options of the steps that importers lean on."""


def cases(d):
    return {
        "gap": {"reason": d.text, "type": d.text, "reads": d.stream, "settings": d.mapping},
        "incoming": {"columns": lambda: {d.text(): "date"}},
        "distribute": {"outputs": d.of(["a"], ["no", "1", "a b"])},
    }
