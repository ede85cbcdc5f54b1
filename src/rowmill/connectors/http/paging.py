"""From one page to the next, and the records that each has."""

import hashlib
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urljoin

from rowmill.connectors.http.messages import Call, Failure, Reply, origin_of, with_params
from rowmill.connectors.http.settings import Paging
from rowmill.model import jsonpath

_LINK = re.compile(r'<([^>]*)>((?:[^<"]|"[^"]*")*)')
_RELATION = re.compile(r'(?i);\s*rel\s*=\s*(?:"([^"]*)"|([^\s;,]+))')
_MOST_EMPTY_PAGES = 1000


@dataclass(frozen=True)
class Page:
    reply: Reply
    document: Any
    records: list[bytes]
    """Each as JSON."""
    is_astray: bool
    """Whether the loop finds not even an empty list, as in an error that is sent as a 200."""

    def at(self, path: str) -> Any:
        """The last value that a path finds, so that `$.data[*].id` is the last record's id."""
        found = _find(path, self.document, self.reply)
        return found[-1] if found else None

    def failure(self, cause: str) -> Failure:
        shown = self.reply if self.is_astray else replace(self.reply, body=b"")
        return Failure(self.reply.call, cause, shown)


class _Pager(ABC):
    def __init__(self, paging: Paging, call: Call) -> None:
        self.paging, self.call = paging, call

    def first(self) -> Call:
        return self.call

    @abstractmethod
    def after(self, page: Page, pages: int, records: int) -> Call | None:
        """The next call, given the counts so far."""

    def at(self, place: Any) -> Call:
        """The call for a cursor, an offset or a number."""
        name = self.paging.param or self.paging.by
        if not self.paging.in_body:
            text = place if isinstance(place, str) else jsonpath.encoder()(place).decode()
            return replace(self.call, url=with_params(self.call.url, {name: text}))
        *parents, last = name.split(".")
        try:
            inner = body = jsonpath.decoder()(self.call.body or b"")
            for parent in parents:
                inner = inner.setdefault(parent, {})
            inner[last] = place
        except (ValueError, TypeError, AttributeError):
            raise Failure(self.call, f"its body is no JSON object that can hold {name}") from None
        return replace(self.call, body=jsonpath.encoder()(body))


class _ByLink(_Pager):
    def after(self, page: Page, pages: int, records: int) -> Call | None:
        path = self.paging.next
        link = page.at(path) if path else next_link(page.reply.headers.get("link", ""))
        if not link:
            return None
        try:
            url = urljoin(page.reply.call.url, link)
        except (TypeError, ValueError):
            url = ""
        if not origin_of(url):
            raise page.failure("its link to the next page is no HTTP address")
        return replace(self.call, url=url)


class _ByCursor(_Pager):
    def after(self, page: Page, pages: int, records: int) -> Call | None:
        cursor = page.at(self.paging.next or "")
        return None if cursor is None or cursor is False or cursor == "" else self.at(cursor)


class _ByOffset(_Pager):
    """Only an empty page is the end: a short one may be all that the server gives at a time."""

    def first(self) -> Call:
        return self.at(self.place(0, 0))

    def after(self, page: Page, pages: int, records: int) -> Call | None:
        return self.at(self.place(pages, records)) if page.records else None

    def place(self, pages: int, records: int) -> int:
        return (self.paging.start or 0) + records


class _ByNumber(_ByOffset):
    def place(self, pages: int, records: int) -> int:
        return (1 if self.paging.start is None else self.paging.start) + pages


_PAGERS: dict[str, Callable[[Paging, Call], _Pager]] = {
    "link": _ByLink,
    "cursor": _ByCursor,
    "offset": _ByOffset,
    "page": _ByNumber,
}


class Walk:
    """The pages that one call leads to. Send `following` and `take` the reply, until it is None."""

    def __init__(
        self, call: Call, paging: Paging | None, loop: str | None, warn: Callable[[str], object]
    ) -> None:
        self._loop, self._warn = loop, warn
        self._pager = _PAGERS[paging.by](paging, call) if paging else None
        self.following: Call | None = self._pager.first() if self._pager else call
        self.pages = self._records = self._empty = 0
        self._total: int | None = None
        self._asked: set[bytes] = set()
        self._seen: dict[bytes, int] = {}

    def take(self, reply: Reply) -> list[bytes] | None:
        """A page's records, or None if it is only the end of the pages."""
        call, self.following = self.following, None
        assert call is not None
        if reply.status >= 300:  # It is in `accept`, as the 404 after a last page may be.
            return None
        document = reply.document()
        items = self._items(document, reply)
        page = Page(reply, document, list(map(jsonpath.encoder(), items or [])), items is None)
        if page.is_astray:
            self._warn(f"the loop {self._loop} finds nothing in a response")
        if self._pager and self._is_spent(call, page):
            return None
        self.pages += 1
        self._records += len(page.records)
        self.following = self._next(self._pager, page) if self._pager else None
        return page.records

    def _items(self, document: Any, reply: Reply) -> list[Any] | None:
        if document is None:
            # A loop expects a document. Without one, only a 204 says that there are no records.
            return None if self._loop and reply.status != 204 else []
        if self._loop is None:
            if isinstance(self._pager, _ByOffset) and not isinstance(document, list):
                raise Failure(reply.call, "paging needs a `loop` that finds the records in", reply)
            return document if isinstance(document, list) else [document]
        found = _find(self._loop, document, reply)
        if not found and not _find(re.sub(r"(\[\*\]|\.\*)$", "", self._loop), document, reply):
            return None
        is_single = jsonpath.compiled(self._loop).singular_query()
        if found and is_single and isinstance(found[0], list | None):
            return found[0] or []
        return found

    def _is_spent(self, call: Call, page: Page) -> bool:
        """Whether a cursor or a link that was used before has brought nothing new.

        Some servers end by giving their last cursor for ever, and others give one for every page.
        """
        asked = _digest([call.url.encode(), call.body or b""])
        again, content = asked in self._asked, _digest(page.records)
        self._asked.add(asked)
        if again and (not page.records or content in self._seen):
            return True
        if page.records and content in self._seen:
            repeat = f"it has the same records as page {self._seen[content]}"
            raise page.failure(f"{repeat}; does the server take the `param` of `paging`?")
        self._seen[content] = self.pages + 1
        self._empty = 0 if page.records else self._empty + 1
        if self._empty > _MOST_EMPTY_PAGES:
            raise page.failure(f"the last {_MOST_EMPTY_PAGES:,} pages were empty, yet more follow")
        return False

    def _next(self, pager: _Pager, page: Page) -> Call | None:
        paging = pager.paging
        more = page.at(paging.more) if paging.more else None
        if paging.total and (total := str(page.at(paging.total))).isdecimal():
            self._total = int(total)
        wanted = self._total
        if page.is_astray or (self.pages == 1 and page.records):
            if paging.more and not isinstance(more, bool):
                raise page.failure(f"{paging.more} finds neither true nor false")
            if paging.total and wanted is None:
                raise page.failure(f"{paging.total} finds no count of records")
        is_complete = wanted is not None and self._records >= wanted
        if is_complete and not more and isinstance(pager, _ByOffset):
            return None
        following = None if more is False else pager.after(page, self.pages, self._records)
        if following is None and more:
            raise page.failure(f"{paging.more} says that there is more, but no next page is given")
        skips = (paging.start or 0) > (1 if paging.by == "page" else 0)
        if following is None and wanted is not None and not (is_complete or skips):
            raise page.failure(f"the pages end after {self._records:,} of {wanted:,} records")
        return following


def next_link(header: str) -> str | None:
    """The next page's address in a Link header.

    >>> next_link('</a?x=1,2>; rel="prev", </b;c>; title="<x>"; rel="last next"')
    '/b;c'
    """
    for url, attributes in _LINK.findall(header):
        if any("next" in "".join(each).lower().split() for each in _RELATION.findall(attributes)):
            return str(url)
    return None


def _find(path: str, document: Any, reply: Reply) -> list[Any]:
    from jsonpath_rfc9535 import JSONPathError

    try:
        return jsonpath.compiled(path).find(document).values()
    except (JSONPathError, RecursionError) as error:
        raise Failure(reply.call, f"{path} cannot be followed: {error}", reply) from None


def _digest(pieces: list[bytes]) -> bytes:
    return hashlib.sha256(b"\0".join(pieces)).digest()
