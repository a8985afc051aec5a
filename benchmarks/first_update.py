"""The seconds and the memory from a cold start to the end of a config's first update.

python -m benchmarks.first_update CONFIG [--config.KEY=VALUE ...]
"""

import os
import sys
import tempfile
import time

from benchmarks.workers import peak_host_bytes


def main(name: str, *flags: str) -> None:
    """Prints them. The evaluator is set up first, as in a run."""
    started = time.perf_counter()
    from hierjax import config
    from hierjax.config.flags import read_overrides
    from hierjax.core.study import build_experiment, load_data
    from hierjax.training import layout, trainer

    settings = config.load(name, read_overrides(flags)).points[""]
    layout.start_jax()
    experiment = build_experiment(settings, load_data(settings.data))
    experiment.data_facts()
    experiment.evaluator()
    trainer.Trainer(experiment.learner, experiment.seeds, experiment.layout).advance(1)
    print(f"{time.perf_counter() - started:.0f} s, {peak_host_bytes() / 1e9:.2f} GB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["HIERJAX_CACHE"]:
        main(*sys.argv[1:])
