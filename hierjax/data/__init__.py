"""From pairs of strings to packed batches."""
