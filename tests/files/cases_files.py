"""How to draw the options by which files are chosen, taken by position, and described."""

READERS = ("csv", "excel", "fixed_width", "json", "lines", "parquet", "xml")


def cases(d):
    def path():
        listed = {"stream": d.stream(), "column": d.text(), "keep": d.flag()}
        return d.choice([d.path(), d.path(), [d.path(), d.path()], listed])

    def facts():
        return d.mapping(d.of("path", "size", "exists"))

    pattern = d.of(r".*\.csv", "a|b", "007")
    chosen = {"path": path, "pattern": pattern, "exclude": pattern, "subfolders": d.flag}
    chosen["missing"] = d.of("fail", "ignore")
    read = {**chosen, "unpack": d.of("gzip", "zip")}
    return {
        **{f"read_{name}": read for name in READERS},
        "list_files": {**chosen, "include": d.of("files", "folders", "both"), "columns": facts},
        "describe_file": {"column": d.text, "columns": facts},
    }
