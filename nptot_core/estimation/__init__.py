"""Shares over time with their intervals, from a value and a weight for each document."""
