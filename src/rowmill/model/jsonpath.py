"""JSONPath (RFC 9535) over JSON whose numbers keep their digits."""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AfterValidator

if TYPE_CHECKING:
    from jsonpath_rfc9535 import JSONPathQuery


class Number(float):
    """A float for comparisons, which is written back as it was read."""

    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text


@cache
def compiled(path: str) -> "JSONPathQuery":
    import jsonpath_rfc9535

    try:
        return jsonpath_rfc9535.compile(path)
    except jsonpath_rfc9535.JSONPathError as error:
        raise ValueError(f"{path!r} is not a JSONPath: {error}") from None


def _checked(path: str) -> str:
    compiled(path)
    return path


JsonPath = Annotated[str, AfterValidator(_checked)]


@cache
def decoder() -> Callable[[bytes | str], Any]:
    """Raises ValueError for text that is not JSON."""
    import msgspec

    return msgspec.json.Decoder(float_hook=Number).decode


@cache
def encoder() -> Callable[[Any], bytes]:
    import msgspec

    return msgspec.json.Encoder(enc_hook=lambda number: msgspec.Raw(number.text.encode())).encode
