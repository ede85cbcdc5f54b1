"""Java's arrays and collections, which give their items in the order that Java does."""

from collections import abc
from dataclasses import dataclass
from typing import Any

from rowmill.java.errors import (
    ConcurrentModificationException,
    IllegalStateException,
    NoSuchElementException,
    UnsupportedOperationException,
)
from rowmill.java.objects import hash_code, natural, text

_LOAD = 0.75


class Array(list[Any]):
    """A negative place does not count from the end."""

    @classmethod
    def filled(cls, item: object, size: int, *inner: int) -> "Array":
        if size < 0:
            raise RuntimeError(f"NegativeArraySizeException: {size}")
        return cls([cls.filled(item, *inner) for _ in range(size)] if inner else [item] * size)

    def _place(self, place: Any, beyond: int = 0) -> Any:
        if not isinstance(place, slice) and not 0 <= place < len(self) + beyond:
            raise IndexError(f"Index {place} out of bounds for length {len(self)}")
        return place

    def __getitem__(self, place: Any) -> Any:
        return super().__getitem__(self._place(place))

    def __setitem__(self, place: Any, item: Any) -> None:
        super().__setitem__(self._place(place), item)

    def set(self, place: int, item: object) -> Any:
        earlier, self[place] = self[place], item
        return earlier

    def part(self, start: int, size: int) -> "Array":
        if min(start, size) < 0 or start + size > len(self):
            raise IndexError(f"{size} items from {start} are out of bounds for length {len(self)}")
        return Array(self[start : start + size])

    def copy_to(self, start: int, other: "Array", place: int, size: int) -> None:
        """As System.arraycopy."""
        other.part(place, size)
        other[place : place + size] = self.part(start, size)

    def copy_of(self, start: int, end: int, zero: object) -> "Array":
        """As Arrays.copyOfRange, which pads."""
        if start > end:
            raise ValueError(f"{start} > {end}")
        items = self[self._place(start, 1) : end]
        return Array([*items, *[zero] * (end - start - len(items))])

    def fill(self, item: object) -> None:
        self[:] = [item] * len(self)

    def order(self, *, reverse: bool = False) -> None:
        self[:] = sorted(self, key=natural, reverse=reverse) if len(self) > 1 else self[:]


def array(items: abc.Iterable[Any] | None) -> Array | None:
    """Of what a column holds. Java's bytes have signs."""
    if isinstance(items, bytes):
        return Array(memoryview(items).cast("b"))
    return items if items is None or isinstance(items, Array) else Array(items)


def binary(items: Array | None) -> bytes | None:
    return None if items is None else bytes(each % 256 for each in items)


def to_array(items: abc.Collection[Any], room: Array) -> Array:
    """As toArray, which fills the array that it is given if that is large enough."""
    if len(room) < len(items):
        return Array(items)
    ended = [*items, None][: len(room)]
    room[: len(ended)] = ended
    return room


class _Collection:
    """What lists and sets have alike."""

    def add(self, item: object) -> bool:
        raise UnsupportedOperationException

    def add_all(self, items: abc.Iterable[Any]) -> bool:
        added = [self.add(each) for each in list(items)]
        return any(added)

    def discard(self, item: object) -> bool:
        """Remove the first that equals it, and say whether there was one."""
        cursor = Iterator(self)
        while cursor.has_next():
            if cursor.next() == item:
                cursor.remove()
                return True
        return False

    def sift(self, items: abc.Container[Any], *, keep: bool) -> bool:
        """As retainAll, or as removeAll."""
        cursor, changed = Iterator(self), False
        while cursor.has_next():
            if (cursor.next() in items) != keep:
                cursor.remove()
                changed = True
        return changed


class ArrayList(Array, _Collection):
    """Also stands for a LinkedList."""

    def __iter__(self) -> abc.Iterator[Any]:
        cursor = Iterator(self)
        while cursor.has_next():
            yield cursor.next()

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self))

    def add(self, item: object) -> bool:
        self.append(item)
        return True

    def insert(self, place: Any, item: object) -> None:
        super().insert(self._place(place, beyond=1), item)

    def remove_at(self, place: int) -> Any:
        return self.pop(self._place(place))

    def index_of(self, item: object) -> int:
        return self.index(item) if item in self else -1

    def end(self, place: int, *, remove: bool = False, or_null: bool = False) -> Any:
        """The first item for 0, and the last for -1."""
        if self:
            return self.pop(place) if remove else list.__getitem__(self, place)
        if not or_null:
            raise NoSuchElementException
        return None


class ArrayView(ArrayList):
    """As Arrays.asList: what is set in it is set in the array."""

    def __init__(self, array: Array) -> None:
        super().__init__(array)
        self.array = array

    def __setitem__(self, place: Any, item: Any) -> None:
        self.array[place] = item
        super().__setitem__(place, item)

    def _refuse(self, *_: object) -> Any:
        raise UnsupportedOperationException

    append = insert = pop = clear = _refuse  # type: ignore[assignment]


class HashMap(dict[Any, Any]):
    """Its keys come by their places in Java's table, which depend on how large that has grown."""

    def __init__(self, start: "int | abc.Mapping[Any, Any] | None" = None) -> None:
        self._places, self._is_used = 16, False
        if isinstance(start, int):
            self._places = _power_of_two(start)
        elif start:
            self._places = 1
            self.put_all(start)

    def __setitem__(self, key: object, value: object) -> None:
        super().__setitem__(key, value)
        self._is_used = True
        if len(self) > self._places * _LOAD:
            self._places *= 2

    def ordered(self) -> list[Any]:
        def place(key: object) -> int:
            code = hash_code(key) % 2**32
            return (code ^ code >> 16) % self._places

        return sorted(super().__iter__(), key=place)

    def __iter__(self) -> abc.Iterator[Any]:
        return iter(self.keys())

    def keys(self) -> "View":  # type: ignore[override]
        return Keys(self)

    def values(self) -> "View":  # type: ignore[override]
        return _Values(self)

    def items(self) -> "View":  # type: ignore[override]
        return _Entries(self)

    def put(self, key: object, value: object) -> Any:
        earlier, self[key] = self.get(key), value
        return earlier

    def put_if_absent(self, key: object, value: object) -> Any:
        return self.put(key, value) if self.get(key) is None else self[key]

    def put_all(self, other: abc.Mapping[Any, Any]) -> None:
        if other:
            room = (len(other) - self._is_used) / _LOAD
            self._places = max(self._places, _power_of_two(int(room) + 1))
        for key in other:
            self[key] = other[key]


def _power_of_two(least: int) -> int:
    return 1 << max(least - 1, 0).bit_length()


class LinkedHashMap(HashMap):
    def ordered(self) -> list[Any]:
        return list(dict.__iter__(self))


class TreeMap(HashMap):
    def __setitem__(self, key: object, value: object) -> None:
        natural(key)
        super().__setitem__(key, value)

    def ordered(self) -> list[Any]:
        return sorted(dict.__iter__(self), key=natural)


@dataclass
class Entry:
    map: HashMap
    key: Any
    value: Any

    def __iter__(self) -> abc.Iterator[Any]:
        return iter((self.key, self.value))

    def __str__(self) -> str:
        return f"{text(self.key)}={text(self.value)}"

    def set(self, value: object) -> Any:
        self.value = value
        return self.map.put(self.key, value)


class View(_Collection, abc.Collection[Any]):
    """The keys, the values or the entries of a map, which change with it."""

    def __init__(self, of: HashMap) -> None:
        self.map = of

    def item(self, key: object) -> Any:
        return key

    def __len__(self) -> int:
        return len(self.map)

    def __iter__(self) -> abc.Iterator[Any]:
        cursor = Iterator(self)
        while cursor.has_next():
            yield cursor.next()

    def __contains__(self, item: object) -> bool:
        return any(each == item for each in self)

    def clear(self) -> None:
        self.map.clear()


class _Values(View):
    def item(self, key: object) -> Any:
        return self.map[key]


class _Entries(View):
    def item(self, key: object) -> Any:
        return Entry(self.map, key, self.map[key])


class Keys(View):
    def __contains__(self, item: object) -> bool:
        return item in self.map

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Keys) and dict.keys(self.map) == dict.keys(other.map)

    def discard(self, item: object) -> bool:
        size = len(self)
        self.map.pop(item, None)
        return len(self) < size


class HashSet(Keys):
    _map: type[HashMap] = HashMap

    def __init__(self, start: int | abc.Collection[Any] = 16) -> None:
        size = start if isinstance(start, int) else max(int(len(start) / _LOAD) + 1, 16)
        super().__init__(self._map(size))
        self.add_all(() if isinstance(start, int) else start)

    def add(self, item: object) -> bool:
        return self.map.put(item, True) is None


class LinkedHashSet(HashSet):
    _map = LinkedHashMap


class TreeSet(HashSet):
    _map = TreeMap


class Iterator:
    """Fails if its collection grows or shrinks other than by its own `remove`."""

    def __init__(self, items: Any) -> None:
        self._items, self._size = items, len(items)
        self._keys = items.map.ordered() if isinstance(items, View) else None
        self._at, self._may_remove = 0, False

    def remaining(self) -> int:
        return len(self._items if self._keys is None else self._keys) - self._at

    def has_next(self) -> bool:
        return self.remaining() != 0

    def next(self) -> Any:
        if len(self._items) != self._size:
            raise ConcurrentModificationException
        if not self.has_next():
            raise NoSuchElementException
        self._at, self._may_remove = self._at + 1, True
        if self._keys is None:
            return list.__getitem__(self._items, self._at - 1)
        return self._items.item(self._keys[self._at - 1])

    def remove(self) -> None:
        if not self._may_remove:
            raise IllegalStateException
        if self._keys is None:
            self._at -= 1
            self._items.pop(self._at)
        else:
            del self._items.map[self._keys[self._at - 1]]
        self._size, self._may_remove = self._size - 1, False
