"""Functions for expressions that read, write and convert values as Java and Kettle do."""

from rowmill.dialects import kettle_values

__all__ = ["kettle_values"]
