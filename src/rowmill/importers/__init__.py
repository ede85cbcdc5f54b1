"""The files of other tools, as flows and jobs."""
