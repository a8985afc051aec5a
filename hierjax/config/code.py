"""The user's own code that a config names."""

from ml_collections import ConfigDict

from hierjax.data.readers import files


def read(config: ConfigDict) -> bytes:
    """The content of the file that `model.module` names, if any."""
    path = config.model.module.rpartition(":")[0]
    return files.read_bytes(path, "model.module") if path else b""
