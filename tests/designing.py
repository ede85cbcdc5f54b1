"""A file as the web page has it open, to edit through the routes as the page does."""

from pathlib import Path
from textwrap import dedent

from rowmill.web.designer.values import received, sent


class Opened:
    def __init__(self, routes, path, text=None):
        if text is not None:
            Path(path).write_text(dedent(text).lstrip("\n"))
        self.routes, self.path = routes, path
        self.answer = routes.post("/api/open", json={"path": path}).json()
        self.draft, self.version = self.answer.get("draft"), self.answer.get("version")

    def entries(self, *within):
        found = self.draft["entries"]
        for name in within:
            found = next(each["inner"] for each in found if each["name"] == name)
        return found

    def entry(self, *names):
        return next(each for each in self.entries(*names[:-1]) if each["name"] == names[-1])

    def change(self, part, *names, **values):
        """A value of None removes its key. `source` stands for `from`."""
        entry = self.entry(*names)
        changed = received(entry[part]) | {
            k.replace("source", "from"): v for k, v in values.items()
        }
        entry[part] = sent({key: value for key, value in changed.items() if value is not None})

    def add(self, name, kind, options=None, **settings):
        self.entries().append(
            {"name": name, "kind": kind, "options": sent(options or {}), "settings": sent({})}
        )
        self.change("settings", name, **settings)

    def remove(self, name):
        self.entries().remove(self.entry(name))

    def _edit(self):
        text = self.answer["text"]
        return {"path": self.path, "draft": self.draft, "text": text, "version": self.version}

    def save(self):
        answer = self.routes.put("/api/file", json=self._edit())
        self.version = answer.json().get("version", self.version)
        return answer

    def changes(self):
        answer = self.routes.post("/api/changes", json=self._edit()).json()
        return [mark + line for mark, line in answer["lines"] if mark != " "]

    def _subject(self, more):
        draft = {"draft": self.draft} if self.answer["language"] == "YAML" else {}
        return {"path": self.path, **draft, **more}

    def check(self, **more):
        return self.routes.post("/api/check", json=self._subject(more)).json()

    def problems(self, **more):
        found = self.check(**more)["problems"].items()
        return {name: f"{each['kind']}: {each['message']}" for name, each in found}

    def preview(self, stream, seconds="Infinity", **more):
        query = {"stream": stream, "seconds": seconds}
        return self.routes.post("/api/preview", params=query, json=self._subject(more)).json()
