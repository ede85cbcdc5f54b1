"""The program that holds the JavaScript engine. It imports nothing of rowmill, to start quickly.

A request is a line with a verb, and its argument as JSON. The answer is a line of JSON.
"""

import json
import os
import queue
import sys
import threading
from pathlib import Path
from typing import Any


class Host:
    def __init__(self, seconds: float, memory: int) -> None:
        import quickjs

        self.context: Any = quickjs.Context()
        self.failure = quickjs.JSException
        self.limits = seconds, memory
        self.member = self.context.eval("(object, name) => object[name]")
        self.runtime: Any = None

    def answer(self, verb: str, argument: str) -> str:
        try:
            return self._do(verb, argument)
        except self.failure as error:
            self.context.set_memory_limit(-1)
            so_far = json.loads(self._call("reply")) if self.runtime else {}
            return json.dumps({**so_far, "error": str(error)})

    def _do(self, verb: str, argument: str) -> str:
        match verb:
            case "open":
                codecs, make = map(self._module, ["javascript_values.js", "javascript_rows.js"])
                self.runtime = make(codecs, self.context.parse_json(argument))
                self.context.set_time_limit(self.limits[0])
                self.context.set_memory_limit(self.limits[1])
                return self._call("reply")
            case "run":
                self.context.eval(json.loads(argument) + "\n;undefined")
                return self._call("reply")
            case "use":
                return self._call(verb, self.context.eval(json.loads(argument)))
        return self._call(verb, argument)

    def _module(self, name: str) -> Any:
        return self.context.eval(Path(__file__).with_name(name).read_text(encoding="utf-8"))

    def _call(self, name: str, *arguments: object) -> str:
        return str(self.member(self.runtime, name)(*arguments))


def _listen(requests: "queue.SimpleQueue[bytes]") -> None:
    for line in sys.stdin.buffer:
        requests.put(line)
    os._exit(0)  # Even amid an endless loop, this program does not outlive the one that it serves.


def main() -> None:
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    host = Host(float(sys.argv[1]), int(sys.argv[2]))
    while True:
        verb, _, argument = requests.get().decode().partition(" ")
        sys.stdout.buffer.write(host.answer(verb, argument).encode() + b"\n")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
