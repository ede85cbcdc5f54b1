"""What the designer asks of the server: to open a file, check it, preview it and save it."""
