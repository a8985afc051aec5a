"""Data frames and lists as data. They are saved as JSON lines, since a config holds only paths."""

import hashlib
import json
import os
from collections.abc import Mapping
from typing import Any

from hierjax.data.readers.fields import NEEDED, label_names
from hierjax.errors import InputError
from hierjax.storage import paths

_FORMS = "Give a path, a data frame, or a list of (source, target) pairs or of dicts."


def as_path(data: Any, key: str) -> str:
    """The path of a file that holds `data`, a row on each line. A path is returned as it is."""
    if data is None or isinstance(data, (str, os.PathLike)):
        return os.fspath(data or "")
    import pandas as pd

    if not isinstance(data, (pd.DataFrame, list, tuple)):
        raise InputError(f"{key} is a {type(data).__name__}. {_FORMS}")
    if isinstance(data, pd.DataFrame):
        if not data.columns.is_unique:
            raise InputError(f"{key} has two columns of one name. Rename one.")
        is_unnamed = isinstance(data.columns, pd.RangeIndex)
        orient = "values" if is_unnamed else "records"
        data = json.loads(data.to_json(orient=orient, date_format="iso"))
    if not data:
        raise InputError(f"{key} has no rows. Give it at least one example.")
    rows = (_named(row, f"{key}, row {number}") for number, row in enumerate(data, 1))
    content = "".join(json.dumps(row, default=str) + "\n" for row in rows).encode()
    digest = hashlib.sha256(content).hexdigest()[:16]
    path = paths.local_cache_dir("tables") / f"{key.rpartition('.')[2]}-{digest}.jsonl"
    paths.write_atomically(path, content)
    return str(path)


def _named(row: Any, place: str) -> dict[str, Any]:
    if hasattr(row, "_asdict"):  # A named tuple.
        row = row._asdict()
    if isinstance(row, Mapping):
        return {str(name): value for name, value in row.items()}
    if not isinstance(row, (list, tuple)) or len(row) < 2:
        raise InputError(f"{place} is not a source and a target. {_FORMS}")
    return dict(zip([*NEEDED, *label_names([""] * (len(row) - 2))], row, strict=True))
