"""How to draw each option of the HTTP steps."""


def cases(d):
    path = d.of("$.a", "$['a b']", "$[*]")
    duration = d.of(0.25, 30, "5m")

    def auth():
        oauth = {"token_url": d.text(), "form": d.mapping(), "in_body": d.flag()}
        return d.choice([{"token": d.text()}, {"user": d.text(), "password": d.text()}, oauth])

    def paging():
        cursor = {"by": "cursor", "next": path(), "param": d.text(), "in_body": True}
        counted = {"by": "page", "start": 0, "more": path(), "total": path()}
        return d.choice(["link", "offset", cursor, counted])

    shared = {
        "url": d.text,
        "method": d.of("GET", "post", "PROPFIND"),
        "connection": d.text,
        "params": lambda: d.mapping(d.value),
        "headers": lambda: d.mapping(d.value),
        "body": d.value,
        "body_format": d.of("json", "form", "text"),
        "auth": auth,
        "ca_file": d.path,
        "accept": d.of(404, [404, 409]),
        "retries": d.of(0, 5),
        "idempotent": d.flag,
        "rate": d.of("10/s", "100/15m"),
        "max_size": d.of(500_000, "200MB"),
        **dict.fromkeys(["timeout", "retry_wait", "max_wait"], duration),
    }
    by_row = {
        **shared,
        "url_from": d.text,
        **dict.fromkeys(["params_from", "headers_from", "body_from"], d.keys),
        "batch": d.count,
        "under": d.text,
        "concurrency": d.of(1, 8),
    }
    paged = {"loop": path, "paging": paging, "into": d.text}
    return {
        "read_http": {**shared, **paged, "columns": d.columns, "guess": d.flag, "nulls": d.names},
        "call_http": {
            **by_row | paged,
            "status_into": d.text,
            "headers_into": d.text,
            "binary": d.flag,
        },
        "write_http": by_row,
    }
