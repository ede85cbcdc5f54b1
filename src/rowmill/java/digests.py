"""Java's MessageDigest."""

import hashlib
from typing import Self

from rowmill.java.collections import Array, binary
from rowmill.java.errors import not_null
from rowmill.model.errors import RunError

_ALGORITHMS = {
    **dict.fromkeys(["SHA", "SHA1", "SHA-1"], "sha1"),
    **{f"SHA{dash}{bits}": f"sha{bits}" for bits in (224, 256, 384, 512) for dash in ("", "-")},
    "MD5": "md5",
}


class MessageDigest:
    def __init__(self, algorithm: str) -> None:
        if algorithm.upper() not in _ALGORITHMS:
            raise RunError(f"the digest {algorithm} is not supported")
        self._name = _ALGORITHMS[algorithm.upper()]
        self.reset()

    def reset(self) -> None:
        self._hash = hashlib.new(self._name, usedforsecurity=False)

    def update(self, data: Array) -> Self:
        self._hash.update(not_null(binary(data)))
        return self

    def digest(self) -> Array:
        found = self._hash.digest()
        self.reset()
        return Array(memoryview(found).cast("b"))
