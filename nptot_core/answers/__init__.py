"""Rows for people: topics, curves, events, trends and documents."""
