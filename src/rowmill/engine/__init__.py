"""Plans a flow into operations, and runs them on DuckDB. It knows no step by name."""
