"""The experiment as one HTML file, which needs no server."""

import hashlib
import json
import string
from importlib import resources

from hierjax.errors import InputError
from hierjax.studies.ordinals.human import responses, trials, wording

MAX_GAP_MS = 10_000


def build(experiment: int, seed: int, language: str, gap_ms: int) -> str:
    """The page. It holds no targets, so its source gives nothing away."""
    if not 0 <= gap_ms <= MAX_GAP_MS:
        raise InputError(f"--gap is {gap_ms}. Give 0 to {MAX_GAP_MS:,} milliseconds.")
    items = [
        {"sentence": wording.sentence(trial.phrase, language), **responses.stimulus(trial)}
        for trial in trials.generate(experiment, seed)
    ]
    study = {
        # Pages on one computer may share storage. Each must resume only answers to its own trials.
        "key": hashlib.sha256(json.dumps(items).encode()).hexdigest()[:16],
        "fixed": {
            "source": responses.HUMAN,
            "experiment": experiment,
            "language": language,
            "seed": seed,
        },
        "gap": gap_ms,
        "columns": responses.COLUMNS,
        "code": responses.CODE,
        "prefix": responses.PREFIX,
        "texts": wording.TEXTS[language],
        "items": items,
    }
    return string.Template(_read("page.html")).substitute(
        language=language,
        style=_read("page.css"),
        study=json.dumps(study).replace("<", "\\u003c"),
        script=_read("session.js") + _read("screens.js"),
    )


def _read(name: str) -> str:
    return (resources.files("hierjax.studies.ordinals.human") / "web" / name).read_text("utf-8")
