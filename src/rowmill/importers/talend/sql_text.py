"""SQL that Java puts together. What stands for a value is bound, and anything else is pasted."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from tree_sitter import Node

from rowmill.connectors.databases.statements import tokens
from rowmill.importers.database_options import option_of, tidy_sql
from rowmill.importers.java import arithmetic, conversions, syntax
from rowmill.importers.java.values import STRING, WHOLE, Kind, Value, constant
from rowmill.importers.marks import marked_names, parameter
from rowmill.importers.talend.draft import Draft
from rowmill.importers.talend.reading import memo
from rowmill.importers.talend.scope import Rows
from rowmill.importers.translated import Untranslatable

_HOLE = re.compile("\2(\\d+)\2")
_TAKES_VALUES = {"SELECT", "WITH", "INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE", "("}
_BEFORE_A_VALUE = {"=", "<", ">", "LIKE", "ILIKE", "BETWEEN", "AND", "THEN", "ELSE"}
_DOUBLES_QUOTES = re.compile(r"""replace\w*\s*\([^;]*["']'["']\s*,\s*"(''|\\+')\"""", re.I)


@dataclass
class SqlText:
    node: Draft
    kind: str
    rows: Rows | None = None
    values: list[Value] = field(default_factory=list)
    """What each hole in `text` stands for."""

    def __post_init__(self) -> None:
        if syntax.is_blank(code := memo(self.node.settings.text("QUERY"))):
            raise Untranslatable("it has no SQL")
        parts = list(self._parts(syntax.expression(code)))
        self.whole = arithmetic.concatenated(parts)
        self.text = tidy_sql("".join(map(self._written, parts)).strip(), self.kind)
        for role, piece in tokens(self.text, self.kind):
            if role == "name":
                raise Untranslatable(f"its SQL has {piece}, which would be bound", "a $name")

    def _parts(self, tree: Node) -> Iterator[Value]:
        """The operands of the outermost `+` signs, from the first that joins texts."""
        tree, later = syntax.bare(tree), list[Node]()
        while _is_sum(tree) and _has_text(syntax.field(tree, "left")):
            later.insert(0, syntax.field(tree, "right"))
            tree = syntax.bare(syntax.field(tree, "left"))
        return (self.node.java(syntax.text(each), rows=self.rows) for each in (tree, *later))

    def _written(self, part: Value) -> str:
        if (text := conversions.as_text(part)).is_constant:
            return str(text.constant)
        self.values.append(part)
        return f"\2{len(self.values) - 1}\2"

    @property
    def words(self) -> list[str]:
        return [piece.upper() for role, piece in tokens(self.text, self.kind) if role != "space"]

    def for_once(self) -> Any:
        """For `sql` or `statements`, where the values are variables."""

        def variable(value: Value) -> str:
            if value.template is None or len(marked_names(value.template)) != 1:
                return self.node.let(value, "value")
            [name] = marked_names(value.template)
            is_it = value.sql.removesuffix(f"::{value.type.held_as}") == parameter(name)
            return name if is_it else self.node.let(value, "value")

        return self._pasted(self._bound(lambda each: parameter(variable(each))))

    def _pasted(self, text: str) -> Any:
        def variable(hole: re.Match[str]) -> str:
            return self.node.as_option(conversions.as_text(self.values[int(hole[1])]), "query")

        return option_of(_HOLE.sub(variable, text))

    def for_each_row(self) -> dict[str, Any]:
        """The options of `execute_database`."""
        text, arguments = self._with_marks()
        if _HOLE.search(text) or (arguments and {"?", ";"} & set(self.words[:-1])):
            return {"statements_from": self.whole.sql}
        return {"statements": text, "arguments": arguments or None}

    def asked_for_each_row(self, changing: list[str]) -> dict[str, Any]:
        """The options of `query_database`, for rows with these columns."""
        text, arguments = self._with_marks()
        pasted = " ".join(self.values[int(each)].sql for each in _HOLE.findall(text))
        if any(each in pasted for each in changing):
            raise Untranslatable("a query in which a row gives more than values is not supported")
        return {"sql": self._pasted(text), "arguments": arguments or None}

    def _with_marks(self) -> tuple[str, list[str]]:
        arguments: list[str] = []

        def mark(value: Value) -> str:
            arguments.append(value.sql)
            return "?"

        return self._bound(mark), arguments

    def _bound(self, mark: Callable[[Value], str]) -> str:
        """A job that doubles quotes itself has values that are meant for pasting."""
        if not self.words or self.words[0] not in _TAKES_VALUES or self._doubles_quotes():
            return self.text
        pieces = list(_pieces(self.text, self.kind))
        written, before = [], ["", ""]
        for place, (role, piece) in enumerate(pieces):
            following = "".join(each for _, each in pieces[place + 1 : place + 2])
            value = self._value(piece, before, following) if role != "space" else None
            written.append(mark(value) if value else piece)
            before = [before[1], piece.upper()] if role != "space" else before
        return "".join(written)

    def _value(self, piece: str, before: list[str], following: str) -> Value | None:
        """A lone item of a list, or a number that is text, may well be several or an expression."""
        if not _HOLE.search(piece) or re.match(r"['\w.\2]|::", following):
            return None
        is_item = before[1] in ("(", ",") and before[0] != "IN"
        if not (before[1] in _BEFORE_A_VALUE or is_item):
            return None
        if hole := _HOLE.fullmatch(piece):
            value = self.values[int(hole[1])]
            is_placed = not is_item or self.words[0] in ("INSERT", "REPLACE")
            return value if value.kind in WHOLE and is_placed else None
        if piece[0] != "'" or "\\" in piece:
            return None
        parts = [
            self.values[int(text)] if n % 2 else constant(text, STRING)
            for n, text in enumerate(_HOLE.split(piece[1:-1]))
        ]
        return arithmetic.concatenated(parts)

    def _doubles_quotes(self) -> bool:
        texts = self.node.job.process.root.xpath("//@value | //@expression")
        return any("''" in each or "\\'" in each for each in texts if _DOUBLES_QUOTES.search(each))


def _pieces(text: str, kind: str) -> Iterator[tuple[str, str]]:
    """As `tokens`, with a hole in one piece."""
    hole = ""
    for role, piece in tokens(text, kind):
        if hole or piece == "\2":
            hole += piece
            if _HOLE.fullmatch(hole):
                yield "word", hole
                hole = ""
        else:
            yield role, piece


def _is_sum(tree: Node) -> bool:
    return tree.type == "binary_expression" and syntax.text(syntax.field(tree, "operator")) == "+"


def _has_text(tree: Node) -> bool:
    """Whether it is sure to be a String."""
    while _is_sum(tree := syntax.bare(tree)):
        if syntax.field(tree, "right").type == "string_literal":
            return True
        tree = syntax.field(tree, "left")
    return tree.type == "string_literal"


def bound_value(value: Value) -> str:
    """An expression for what JDBC sends."""
    if value.kind is Kind.CHAR:
        return f"replace({value.sql}, chr(0), '')"
    return value.sql


def prepared(node: Draft, rows: Rows | None) -> list[Value] | None:
    """The values for the question marks, if it prepares its statement."""
    if not node.settings.flag("USE_PREPAREDSTATEMENT"):
        return None
    given = node.settings.table("SET_PREPAREDSTATEMENT_PARAMETERS")
    by_place = {each.get("PARAMETER_INDEX", "").strip(): each for each in given}
    if set(by_place) != (places := {str(n + 1) for n in range(len(by_place))}):
        raise Untranslatable("its parameters are not numbered from 1")
    codes = (by_place[place].get("PARAMETER_VALUE", "") for place in sorted(places, key=int))
    return [node.java(code, rows=rows) for code in codes]
