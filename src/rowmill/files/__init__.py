"""Loading and saving: flows in YAML and Python, and the project file."""
