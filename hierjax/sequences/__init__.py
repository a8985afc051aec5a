"""What the studies of sentence pairs share: data, tasks, scoring, decoding and reports."""
