"""The report on a set of responses: text for the terminal, CSV files, figures and one page."""

import html
import math
import textwrap
from pathlib import Path

import pandas as pd
from tabulate import tabulate

from hierjax.errors import InputError
from hierjax.reporting import pages
from hierjax.reporting.tables import number
from hierjax.storage.paths import is_remote, make_folder
from hierjax.studies.ordinals.human import coding, plots, regression, tables, trials
from hierjax.studies.ordinals.human.collection import Collection
from hierjax.studies.ordinals.human.responses import SIMULATED

_FILES = (
    *(f"{name}.csv" for name in ("coded", "counts", "participants", "regression")),
    *(f"figure{figure}.{kind}" for figure in plots.NUMBERS.values() for kind in ("png", "pdf")),
    "report.html",
)
_METHOD = (
    "Beta is the log odds of the rival reading (linear in Experiment 1, left-branching in "
    "Experiment 2) against the hierarchical (right-branching) one, from a logistic regression with "
    'only an intercept. It covers divergent trials, without errors and without the ordinal "first".'
)


def write(found: Collection, out: Path, force: bool = False) -> tuple[str, Path]:
    """Writes the report's files into `out`. Returns its main tables as text, and the page."""
    is_simulated = found.source == SIMULATED
    prefix = "simulated_" if is_simulated else ""
    _prepare_folder(out, [out / f"{prefix}{name}" for name in _FILES], found, force)
    coded = tables.coded(found.responses)
    counts, people = tables.counts(coded), tables.participants(coded)
    fits = tables.regressions(people)
    finite = fits.replace([-math.inf, math.inf], math.nan)  # To a spreadsheet, -inf is a formula.
    files = {"coded": coded, "counts": counts, "participants": people, "regression": finite}
    for name, table in files.items():
        pages.write_csv(out / f"{prefix}{name}.csv", table, ["participant"])

    figures = []
    for experiment, size in zip(fits.experiment, fits.participants, strict=True):
        noun = "simulated participant" if is_simulated else "participant"
        who = f"{size:,} {noun}{'' if size == 1 else 's'}"
        title, figure = f"Experiment {experiment}: {who}", plots.NUMBERS[experiment]
        drawing = plots.responses(counts[counts.experiment == experiment], title)
        caption = f"{title}, laid out as Figure {figure} of Coopmans et al."
        figures.append(pages.figure(out, f"{prefix}figure{figure}", caption, drawing))

    title = "Simulated responses: no person gave them" if is_simulated else "Human responses"
    shown, notes = _beside_the_paper(fits), [_METHOD, *_notes(fits, people), *found.notes]
    paragraphs = "".join(f"<p>{html.escape(note)}</p>" for note in notes)
    parts = [
        pages.details("Regression", _html(shown) + paragraphs, True),
        *figures,
        pages.details("Counts", _html(counts)),
        pages.details("Participants", _html(people)),
    ]
    pages.write_page(page := out / f"{prefix}report.html", title, parts)
    wrapped = (textwrap.fill(n, 100, break_long_words=False, break_on_hyphens=False) for n in notes)
    return "\n\n".join([title, _plain(counts), _plain(shown), *wrapped]), page


def _prepare_folder(out: Path, paths: list[Path], found: Collection, force: bool) -> None:
    make_folder(out, "Give another --out.")
    present = [path for path in paths if path.exists()]
    for path in present:
        is_input = not is_remote(path) and any(path.samefile(file) for file in found.files)
        if path.is_dir() or is_input:
            raise InputError(f"{path} is a folder or one of the inputs. Give another --out.")
    if present and not force:
        raise InputError(f"{present[0]} exists. Give another --out, or add --force.")
    for path in present:  # Or a figure of an experiment that is now left out would pass as new.
        path.unlink()


def _beside_the_paper(fits: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for fit in fits.itertuples():
        paper = regression.PUBLISHED[fit.experiment]
        interval = "" if math.isnan(fit.exact_p) else f"[{fit.exact_low:.2f}, {fit.exact_high:.2f}]"
        ours = *map(number, (fit.beta, fit.se, fit.z)), _p(fit.p), interval, _p(fit.exact_p)
        rows.append((fit.source, fit.experiment, *ours))
        rows.append(("published", fit.experiment, *map(number, paper[:3]), "< .001", "", ""))
    columns = ["source", "experiment", "beta", "SE", "z", "p", "exact 95% interval", "exact p"]
    return pd.DataFrame(rows, columns=columns)


def _notes(fits: pd.DataFrame, people: pd.DataFrame) -> list[str]:
    notes = []
    for fit in fits.itertuples():
        main, rival = coding.READINGS[fit.experiment]
        start = f"Experiment {fit.experiment} has"
        if not fit.hierarchical and not fit.rival:
            notes.append(f"{start} no {main} or {rival} response, so there is nothing to fit.")
        elif not fit.hierarchical or not fit.rival:
            notes.append(
                f"{start} no {main if fit.rival else rival} response, so beta has no finite "
                "estimate and there is no Wald test. Use the exact interval and test."
            )
    for person in people[people.trials < trials.TRIALS].itertuples():
        notes.append(
            f"{person.participant} has {person.trials} of the {trials.TRIALS} trials of Experiment "
            f"{person.experiment}. They are included."
        )
    return notes


def _p(value: float) -> str:
    if math.isnan(value):
        return ""
    return "< .001" if value < 0.001 else f"{value:.3f}".removeprefix("0")


def _html(table: pd.DataFrame) -> str:
    return table.to_html(border=0, index=False, na_rep="")


def _plain(table: pd.DataFrame) -> str:
    return tabulate(table, "keys", "github", showindex=False, disable_numparse=True)
