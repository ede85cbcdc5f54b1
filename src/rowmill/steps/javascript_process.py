"""The program that holds the JavaScript engine. It imports nothing of rowmill, to start quickly.

A request is a line with a verb, and its argument as JSON. The answer is a line of JSON. Before it,
a library may ask questions: each is a line that starts with `?`, and gets a line in return.
"""

import json
import os
import queue
import signal
import sys
import threading
from pathlib import Path
from typing import Any

_FOLDER = Path(__file__).parent
_KETTLE = (
    *("java_patterns", "java_objects", "java_calendar", "java_classes", "rhino", "functions"),
    *("old_values", "value_methods", "fields", "variables", "step_scope", "job_scope"),
)
_requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()


def module(context: Any, name: str) -> Any:
    return context.eval((_FOLDER / f"{name}.js").read_text(encoding="utf-8"))


def kettle_library(context: Any, ask: object) -> Any:
    """Each of its files is a function of what the files before it give."""
    built_ins = "Array, Boolean, Date, Error, JSON, Map, Math, Number, Object, RegExp, String"
    sources = [(_FOLDER / f"javascript_kettle/{name}.js").read_text("utf-8") for name in _KETTLE]
    # A field may hide any global name, so the library keeps those that it needs.
    parts = [context.eval(f"(({{{built_ins}}}) => {source})(globalThis)") for source in sources]
    return module(context, "javascript_kettle/library")(ask, *parts)


class Host:
    def __init__(self, seconds: float, memory: int) -> None:
        import quickjs

        self.context: Any = quickjs.Context()
        self.failure = quickjs.JSException
        self.limits = seconds, memory
        self.member = self.context.eval("(object, name) => object[name]")
        self.runtime: Any = None
        self.has_library = False

    def answer(self, verb: str, argument: str) -> str:
        if self.has_library:
            signal.setitimer(signal.ITIMER_PROF, self.limits[0])
        try:
            return self._do(verb, argument)
        except self.failure as error:
            self.context.set_memory_limit(-1)
            so_far = json.loads(self._call("reply")) if self.runtime else {}
            return json.dumps({**so_far, "error": str(error)})

    def _do(self, verb: str, argument: str) -> str:
        match verb:
            case "open":
                self._open(argument)
                return self._call("reply")
            case "start" | "end" if not self.has_library:
                self.context.eval(json.loads(argument) + "\n;undefined")
                return self._call("reply")
            case "use":
                return self._call(verb, self.context.eval(json.loads(argument)))
        return self._call(verb, argument)

    def _open(self, plan: str) -> None:
        context, self.has_library = self.context, "library" in json.loads(plan)
        codecs, make = (module(context, f"javascript_{name}") for name in ("values", "rows"))
        if self.has_library:
            context.add_callable("__rm_ask", _ask)
            scope = self.member(kettle_library(context, context.get("__rm_ask")), "makeScope")
        else:
            scope = module(context, "javascript_scope")
        self.runtime = make(codecs, scope, context.parse_json(plan))
        # While the engine times itself it cannot call Python, so with a library a signal times it.
        if not self.has_library:
            context.set_time_limit(self.limits[0])
        context.set_memory_limit(self.limits[1])

    def _call(self, name: str, *arguments: object) -> str:
        return str(self.member(self.runtime, name)(*arguments))


def _ask(question: str) -> str:
    _send(f"?{question}")
    return _requests.get().decode()


def _send(line: str) -> None:
    sys.stdout.buffer.write(line.encode() + b"\n")
    sys.stdout.buffer.flush()


def _listen() -> None:
    for line in sys.stdin.buffer:
        _requests.put(line)
    os._exit(0)  # Even amid an endless loop, this program does not outlive the one that it serves.


def main() -> None:
    threading.Thread(target=_listen, daemon=True).start()
    host = Host(float(sys.argv[1]), int(sys.argv[2]))
    while True:
        verb, _, argument = _requests.get().decode().partition(" ")
        _send(host.answer(verb, argument))


if __name__ == "__main__":
    main()
