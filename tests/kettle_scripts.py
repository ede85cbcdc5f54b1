"""Kettle's JavaScript step, written from Python."""

from kettle_files import fields, step


def script(text, *made, start=None, end=None, tabs=None, compatible=False, **more):
    """Each of `made` is `name:type`, or all the settings of a field."""
    scripts = [(0, "row", text), (1, "start", start), (2, "end", end)]
    scripts += [(-1, name, each) for name, each in (tabs or {}).items()]
    listed = [
        {"jsScript_type": role, "jsScript_name": name, "jsScript_script": each}
        for role, name, each in scripts
        if each
    ]
    described = [
        dict(zip(["name", "type"], each.split(":"), strict=True)) if isinstance(each, str) else each
        for each in made
    ]
    mode = {} if compatible is None else {"compatible": compatible}
    settings = {"jsScripts": {"jsScript": listed}, "fields": fields(*described), **mode, **more}
    return step("ScriptValueMod", "js", **settings)
