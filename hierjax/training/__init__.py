"""The one trainer. It knows no model and no study. Suffix S is the seed axis."""
