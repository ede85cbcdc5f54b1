"""Functions for expressions that read, write and convert values as Java and Kettle do."""
