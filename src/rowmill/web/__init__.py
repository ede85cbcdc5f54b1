"""The server of the web page. Its working folder is the project's, and its page is in ui/."""
