"""Questions that a fitted model answers."""
