"""A sweep as Python sees it: what `hierjax.load` returns for a sweep's folder."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hierjax.data.readers.fields import listing

if TYPE_CHECKING:
    import pandas as pd

    from hierjax.core.run import Run


class Sweep(Mapping[str, "Run"]):
    """The points that have been started, by name. Its tables begin with the column `point`."""

    def __init__(self, path: Path, points: Mapping[str, Run]) -> None:
        self.path = path
        self._points = dict(points)

    def __getitem__(self, point: str) -> Run:
        if point not in self._points:
            raise KeyError(f"{self.path} has no point {point!r}. It has {listing(list(self))}.")
        return self._points[point]

    def __iter__(self) -> Iterator[str]:
        return iter(self._points)

    def __len__(self) -> int:
        return len(self._points)

    def __repr__(self) -> str:
        return f"<sweep {self.path}, with the points {listing(list(self))}>"

    @property
    def metrics(self) -> pd.DataFrame:
        """Every point's `metrics`."""
        return self._joined(lambda run: run.metrics)

    @property
    def predictions(self) -> pd.DataFrame:
        """Every point's `predictions`."""
        return self._joined(lambda run: run.predictions)

    def score(self, data: Any, **options: Any) -> pd.DataFrame:
        """Every point's `score`."""
        return self._joined(lambda run: run.score(data, **options))

    def surprisal(self, sentences: Sequence[str], correct_boundaries: bool = False) -> pd.DataFrame:
        """Every point's `surprisal`."""
        return self._joined(lambda run: run.surprisal(sentences, correct_boundaries))

    def _joined(self, table_of: Callable[[Run], pd.DataFrame]) -> pd.DataFrame:
        import pandas as pd

        tables = {
            point: table_of(run).rename(columns={"point": "label_point"})
            for point, run in self.items()
        }
        return pd.concat(tables, names=["point"]).reset_index("point").reset_index(drop=True)
