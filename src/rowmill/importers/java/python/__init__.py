"""Java statements as Python, which imports `rowmill.java` where the two languages differ."""
