"""Java source as rowmill's expressions or, where those cannot say it, as Python."""
