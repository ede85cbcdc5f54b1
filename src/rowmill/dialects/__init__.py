"""Functions for expressions that read, write and convert values as Java and Kettle do."""

import importlib
import pkgutil

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")
