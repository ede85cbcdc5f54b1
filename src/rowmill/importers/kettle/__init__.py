"""Kettle's transformations and jobs, and Hop's pipelines and workflows."""

JOB_SUFFIXES = (".kjb", ".hwf")
