"""Settings: what they are, where they come from and how they are checked."""

from hierjax.config.loading import Plan, bundled, load
from hierjax.config.presets import small
from hierjax.config.settings import defaults, parse_seeds

__all__ = ["Plan", "bundled", "defaults", "load", "parse_seeds", "small"]
