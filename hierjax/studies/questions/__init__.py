"""English question formation, after Yedetore & Kim (2024)."""
