"""Whole sentences, as a language model scores them: choices between them, and surprisal."""
