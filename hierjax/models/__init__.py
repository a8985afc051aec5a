"""Flax Linen models. Suffixes give shapes: B rows, L and M lengths, D width, H heads."""
