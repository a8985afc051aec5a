"""What a study is, what it gives the trainer, and how its runs look from Python."""
