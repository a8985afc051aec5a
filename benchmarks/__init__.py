"""Speed benchmarks: hierjax beside PyTorch. Run `python -m benchmarks.run`."""
