"""Run the same operations on Apache Spark. docs/inside.md says how."""
