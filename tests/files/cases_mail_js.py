"""How to draw the options of the steps that send mail and run JavaScript."""


def cases(d):
    return {
        "javascript": {
            **dict.fromkeys(["script", "start", "end"], d.text),
            "adds": lambda: d.mapping(d.of("text", "decimal(18,2)", "integer[]")),
            "time_limit": d.of(1, 0.5, "5m"),
            "memory_limit": d.of("1GB", 20_000_000),
        },
        "send_mail": {
            **dict.fromkeys(["connection", "subject", "body", "html", "sender"], d.text),
            **dict.fromkeys(["to", "cc", "bcc", "reply_to"], d.names),
            "attach": lambda: d.choice([d.path(), [d.path(), d.path()]]),
        },
    }
