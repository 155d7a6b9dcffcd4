"""Sentence vectors: fetching an encoder, running it, and choosing the texts that it reads."""
