"""One folder for each study. Its `study.py` is all that shared code knows of it."""
