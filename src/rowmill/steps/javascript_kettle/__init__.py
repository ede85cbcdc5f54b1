"""The library that Kettle's scripts expect, and how they are run with it."""
