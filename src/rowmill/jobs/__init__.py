"""Jobs: tasks, the triggers that order them, and the history of runs."""
