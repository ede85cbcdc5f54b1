"""Sources and sinks: one format or system a file, and the parts that they share."""
