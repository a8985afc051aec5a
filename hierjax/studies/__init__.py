"""One package for each paper: its data and how its results are scored."""
