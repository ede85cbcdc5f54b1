"""Data integration in Python or YAML, compiled to DuckDB."""

import gc
import importlib

import lazy_loader

# Importing makes many objects and no garbage. Searching them for some takes a fifth of start-up.
_was_collecting = gc.isenabled()
gc.disable()
try:
    importlib.import_module("rowmill.api")
finally:
    if not gc.get_freeze_count():
        gc.freeze()
        gc.unfreeze()  # Now they count as old, and the next collection passes over them too.
    if _was_collecting:
        gc.enable()

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
