"""Databases, by SQLAlchemy URL."""
