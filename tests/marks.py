"""Marks for single cases of a test."""

import pytest


def slow(*values):
    """A case that only `make test-slow` runs, because a quicker one covers most of its code."""
    return pytest.param(*values, marks=pytest.mark.slow)
