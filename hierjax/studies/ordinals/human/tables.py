"""Coded responses, and the tables that sum them up. Each row says what its source is."""

from collections.abc import Sequence

import pandas as pd

from hierjax.studies.ordinals.human import coding, regression, responses
from hierjax.studies.ordinals.human.responses import Response


def coded(found: Sequence[Response]) -> pd.DataFrame:
    """A row for each response, with its condition and the answer that it counts as."""
    rows = []
    for response in found:
        key = coding.key(response.trial)
        codes = {"condition": key.condition, "answer": key.code(response.position)}
        rows.append({**responses.to_row(response), **codes})
    return pd.DataFrame(rows)


def counts(table: pd.DataFrame) -> pd.DataFrame:
    """How often each answer was given in each condition, with a row also for those never given."""
    sizes = table.groupby(["experiment", "condition", "answer"]).size()
    rows = [
        (table.source[0], experiment, condition, name, sizes.get((experiment, condition, name), 0))
        for experiment in table.experiment.unique()
        for condition, names in coding.answers(experiment).items()
        for name in names
    ]
    return pd.DataFrame(rows, columns=["source", "experiment", "condition", "answer", "responses"])


def participants(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each participant. `hierarchical` and `rival` count divergent trials."""
    main, rival = zip(*coding.READINGS.values(), strict=True)
    marked = table.assign(
        hierarchical=table.answer.isin(main),
        rival=table.answer.isin(rival),
        error=table.answer == coding.ERROR,
        rt_ms=table.rt_ms.where(table.showings == 1),  # A trial seen before is answered sooner.
    )
    return marked.groupby(["source", "experiment", "participant"], as_index=False).agg(
        language=("language", lambda cells: " ".join(cells.unique())),
        trials=("trial", "size"),
        hierarchical=("hierarchical", "sum"),
        rival=("rival", "sum"),
        errors=("error", "sum"),
        median_rt_ms=("rt_ms", "median"),
    )


def regressions(people: pd.DataFrame) -> pd.DataFrame:
    """A fit for each experiment. As in the paper, it pools the participants' responses."""
    totals = people.groupby(["source", "experiment"], as_index=False).agg(
        participants=("participant", "size"),
        hierarchical=("hierarchical", "sum"),
        rival=("rival", "sum"),
    )
    return totals.join(pd.DataFrame(map(regression.fit, totals.rival, totals.hierarchical)))
