"""HTTP as a source, a step and a sink."""
