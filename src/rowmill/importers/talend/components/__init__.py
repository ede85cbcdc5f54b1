"""A translator for each type of component. Every module here registers its own."""

import importlib
import pkgutil
from functools import cache

from rowmill.importers.talend.draft import TRANSLATORS, Translator


@cache
def translators() -> dict[str, Translator]:
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return TRANSLATORS
