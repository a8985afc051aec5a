"""Sentence pairs from the user's own files."""
