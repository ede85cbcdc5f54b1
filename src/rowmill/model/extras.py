"""Libraries that come with an extra."""

import importlib
from typing import Any

from rowmill.model.errors import CheckError


def library(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise CheckError(f"{error}; it comes with: pip install 'rowmill[{extra}]'") from None
