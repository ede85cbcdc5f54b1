"""Feeds: flows whose source never ends, run batch by batch over durable state."""
