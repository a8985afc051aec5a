"""What `train.init_from` names: a finished run, a point of the sweep, or a pretrained model."""

from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from hierjax.config import catalog, checks, inheriting, parse_seeds, settings
from hierjax.core.origin import Origin
from hierjax.core.study import open_run
from hierjax.errors import InputError
from hierjax.models import pretrained
from hierjax.storage import paths
from hierjax.storage.runs import RunFolder


def find(config: ConfigDict, folder: RunFolder) -> Origin:
    """For the run in `folder`. Raises `InputError` if it is unsuitable, or has changed."""
    name = config.train.init_from
    if pretrained.is_named(name):
        model = pretrained.Pretrained(name)
        return Origin(name, model.tokens.to_store(), lambda seed: model.params, {})
    point = inheriting.point_of(config)
    origin = _of_run(folder.path.parent / point if point else paths.parse(name), config)
    if folder.exists() and folder.provenance().get("origin") != origin.identity:
        raise InputError(
            f"{origin.name} has been trained further or replaced since {folder.path} began from "
            "it. Restore it, or give another --workdir."
        )
    return origin


def _of_run(path: Path, config: ConfigDict) -> Origin:
    try:
        run = open_run(path)
    except InputError as error:
        raise InputError(f"train.init_from: {error}") from None
    inheriting.check(config, run.config, str(path))
    if (step := run.folder.finished_at()) is None:
        raise InputError(f"train.init_from: {path} has not finished. Train it to its end first.")
    if lost := sorted(set(run.diverged) & set(parse_seeds(config.seeds))):
        raise InputError(f"train.init_from: seeds {lost} of {path} diverged. Train it anew.")
    own, facts = catalog.own_settings(run.config), run.folder.provenance()["data"]
    changed = [key for key in checks.changed(run.config, own) if not settings.setting_of(key).free]
    identity = {key: own[key] for key in changed if key != "seeds"}
    identity |= {"step": step, "examples": facts["examples"]["train"]}

    def params(seed: int) -> Any:
        import jax

        return jax.tree.map(lambda x: x[0], run.at(seeds=seed).params)

    return Origin(str(path), run.folder.vocabulary(), params, identity)
