"""The steps that make rows from rows, a family to a file."""
