"""What the scripts of a step or a job entry need, found without running them."""

import ast
import itertools
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property

from rowmill.importers.translated import Untranslatable
from rowmill.model.errors import CheckError
from rowmill.steps.javascript_kettle import questions, syntax
from rowmill.steps.javascript_kettle.catalogue import catalogue, is_pattern
from rowmill.steps.javascript_kettle.names import Names
from rowmill.steps.javascript_kettle.syntax import Node, part, parts, text
from rowmill.steps.javascript_source import Scripts

_LACKING = {
    *("appendToFile", "copyFile", "createFolder", "deleteFile", "moveFile", "touch", "fileExists"),
    *("isFile", "isFolder", "getFileSize", "getFileExtension", "getShortFilename", "sendMail"),
    *("getParentFoldername", "getLastModifiedTime", "loadFileContent", "LoadScriptFile"),
    *("fireToDB", "execProcess", "resolveIP", "setEnvironmentVar"),
    *("XML", "XMLList", "Namespace", "QName", "JavaAdapter", "JavaImporter", "uneval"),
    *("importPackage", "importClass"),
}
_LACKING_IN_JOB = {
    *(f"lines_{kind}" for kind in ("input", "output", "updated", "rejected", "read", "written")),
    *("files_retrieved", "exit_status", "nr"),
}
_JAVA = re.compile(r"(?:Packages\.|(?=java\.|(?:javax|org|com|net|edu)\.(?:\w+\.)+[A-Z]))(.+)")
_CLASS = re.compile(r"((?:[^.A-Z][^.]*\.)*[^.]+)(?:\.([^.]+))?")
_PATTERNS = {"replace": slice(1, None, 2), "str2RegExp": slice(1, 2), "isRegExp": slice(1, None)}
_MASKS: dict[str, Callable[[str, dict[str, str]], object]] = {
    **dict.fromkeys(["date2str", "str2date"], questions.dates),
    **dict.fromkeys(["num2str", "str2num"], questions.numbers),
}
_MOST_CHOICES = 100


def tidied(script: str) -> str:
    """Without the spaces at the ends of lines, which YAML cannot show. No string ends a line."""
    lines = script.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return "\n".join(line if "`" in script else line.rstrip() for line in lines).strip("\n")


class ScriptReading:
    def __init__(self, scripts: Sequence[str], scope: str = "step") -> None:
        """The script that runs for each row comes last."""
        standard = list(map(syntax.standard, scripts))
        for script in standard:
            _check_syntax(script)
        self.trees = list(map(syntax.tree, standard))
        self.names, self.library = Names.of(self.trees), catalogue(scope)
        self.lacking = _LACKING | (_LACKING_IN_JOB if scope == "job" else set())

    @cached_property
    def nodes(self) -> list[Node]:
        return [node for root in self.trees for node in syntax.within(root)]

    def _of_type(self, *types: str) -> list[Node]:
        return [node for node in self.nodes if node.type in types]

    def calls(self, *callees: str) -> list[list[Node]]:
        """The arguments of each call of these functions, or of methods such as `.getVariable`."""
        found = []
        for call in self._of_type("call_expression"):
            callee = part(call, "function")
            method = callee.type == "member_expression" and f".{text(part(callee, 'property'))}"
            if text(callee) in callees or method in callees:
                found.append(parts(part(call, "arguments")))
        return found

    def choices(self, node: Node, depth: int = 5) -> set[str] | None:
        """All the texts that an expression can give. None if only a run can tell."""
        if node.type == "string":
            return _string(node)
        if node.type == "binary_expression" and text(part(node, "operator")) == "+":
            terms = self._each_choices([part(node, "left"), part(node, "right")], depth)
            sums = itertools.islice(itertools.product(*terms), _MOST_CHOICES + 1) if terms else ()
            return found if 0 < len(found := set(map("".join, sums))) <= _MOST_CHOICES else None
        sources = {
            "parenthesized_expression": lambda: parts(node),
            "ternary_expression": lambda: parts(node)[1:],
            "identifier": lambda: self._sources(text(node)),
        }.get(node.type, list)()
        options = self._each_choices(sources, depth)
        return set().union(*options) if options else None

    def _each_choices(self, nodes: list[Node], depth: int) -> list[set[str]]:
        found = [node and depth and self.choices(node, depth - 1) for node in nodes]
        return found if all(found) else []  # type: ignore[return-value]

    def _sources(self, name: str) -> list[Node]:
        """All that a variable or a parameter of this name is given. None stands for the unknown."""
        sources: list[Node] = [None] if name in self.names.read_first - self._from_start else []
        for node in self.nodes:
            target = text(part(node, "name") or part(node, "left"))
            if node.type in ("variable_declarator", "assignment_expression") and target == name:
                sources += filter(None, [part(node, "value") or part(node, "right")])
            elif node.type in ("augmented_assignment_expression", "for_in_statement"):
                sources += [None] * (target == name)
            elif name in (listed := list(map(text, parts(part(node, "parameters"))))):
                calls, place = self.calls(target) if target else [], listed.index(name)
                sources += [[*given, *[None] * len(listed)][place] for given in calls] or [None]
        return sources

    @cached_property
    def _from_start(self) -> set[str]:
        return Names.of(self.trees[:-1]).own

    def check_support(self, fields: Collection[str] = ()) -> None:
        """Raise for the first thing that the scripts use, and that the library lacks."""
        free = self.names.read - self.names.own - set(fields)
        lacks = itertools.chain(
            (("uses", name) for name in sorted(free & self.lacking)),
            self._lacking_members(free),
            self._lacking_methods(),
            self._lacking_forms(free),
        )
        for verb, what in lacks:
            raise Untranslatable(f"the script {verb} {what}, which is not supported")

    def _lacking_members(self, free: set[str]) -> Iterator[tuple[str, str]]:
        members = self.library.members
        for node in self._of_type("member_expression"):
            path = re.sub(r"\s", "", text(node))
            is_whole = node.parent.type != "member_expression" and re.fullmatch(r"[\w$.]+", path)
            if not is_whole or path.partition(".")[0] not in free:
                continue
            java = _JAVA.match(path)
            found = _CLASS.match(java[1]) if java else re.match(r"([^.]+)\.([^.]+)", path)
            holder, member = found.groups() if found else ("", "")
            if holder in members and member not in (None, *members[holder]):
                yield "calls", f"{holder}.{member}"
            elif java and not any(f"{each}.".startswith(f"{holder}.") for each in members):
                yield "names the Java class", holder

    def _lacking_methods(self) -> Iterator[tuple[str, str]]:
        callees = [part(call, "function") for call in self._of_type("call_expression")]
        called = [part(each, "property") for each in callees if each.type == "member_expression"]
        words = self._of_type("property_identifier", "shorthand_property_identifier", "string")
        places = {node.id for node in called}
        defined = {text(node).strip("'\"") for node in words if node.id not in places}
        for name in map(text, called):
            if name not in self.library.methods and name not in defined:
                yield "calls", f"the method {name}"

    def _lacking_forms(self, free: set[str]) -> Iterator[tuple[str, str]]:
        for name in free.intersection(_PATTERNS):
            given = [node for each in self.calls(name) for node in each[_PATTERNS[name]]]
            for pattern in {each for node in given for each in self.choices(node) or ()}:
                if not is_pattern(pattern):
                    yield "has the regular expression", pattern
        for name in free.intersection(_MASKS):
            for given in self.calls(name):
                choices = [self.choices(node) or [""] for node in given[1:4]]
                for mask, *place in itertools.product(*choices) if choices else ():
                    options = dict(zip(["locale", "zone"], place, strict=False))
                    _MASKS[name](mask, options | {"locale": options.get("locale", "").lower()})


def _check_syntax(script: str) -> None:
    try:
        Scripts(script, "", "").check_syntax()
    except CheckError as error:
        cause = error.cause.replace("start script, ", "")
        kind = "a script has E4X or another syntax error"
        raise Untranslatable(f"the script cannot be read: {cause}", kind) from None


def _string(node: Node) -> set[str] | None:
    """Python reads the escapes that are listed as JavaScript does."""
    if re.fullmatch(r"""(?:[^\\]|\\[\\'"nrt]|\\u\w{4})*""", text(node)):
        return {ast.literal_eval(text(node))}
    return None
