"""Run folders, checkpoints and locks, on disks and in buckets."""
