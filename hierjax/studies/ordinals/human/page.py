"""The experiment as one HTML file, which needs no server."""

import hashlib
import json
import re
import string
from importlib import resources

from hierjax.errors import InputError
from hierjax.studies.ordinals.human import responses, trials, wording

MAX_GAP_MS = 10_000

_SCRIPTS = ("records.js", "session.js", "screens.js", "experimenter.js", "start.js")


def default_password(experiment: int, seed: int) -> str:
    """Six digits. They are not random, so that the same command always writes the same page."""
    return f"{trials.text_hash(f'password/{experiment}/{seed}') % 10**6:06}"


def build(
    experiment: int, seed: int, language: str, gap_ms: int, password: str | None = None
) -> str:
    """The page. It holds no targets, so its source gives nothing away."""
    if not 0 <= gap_ms <= MAX_GAP_MS:
        raise InputError(f"--gap is {gap_ms}. Give 0 to {MAX_GAP_MS:,} milliseconds.")
    if password is None:
        password = default_password(experiment, seed)
    if not re.fullmatch("[!-~]+", password):
        raise InputError(
            "--password cannot be used. Give letters A to Z, digits or punctuation, without spaces."
        )
    shown = trials.generate(experiment, seed)
    items = {
        own: [{"sentence": wording.sentence(t.phrase, own), **responses.stimulus(t)} for t in shown]
        for own in wording.LANGUAGES
    }
    study = {
        # Pages on one computer may share storage. Each must resume only answers to its own trials.
        # Stored records are found by these keys, so what goes into them must never change.
        "keys": {
            own: hashlib.sha256(json.dumps(items[own]).encode()).hexdigest()[:16] for own in items
        },
        "password": trials.text_hash(password),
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
        "items": items[language],
    }
    return string.Template(_read("page.html")).substitute(
        language=language,
        style=_read("page.css"),
        study=json.dumps(study).replace("<", "\\u003c"),
        script="".join(map(_read, _SCRIPTS)),
    )


def _read(name: str) -> str:
    return (resources.files("hierjax.studies.ordinals.human") / "web" / name).read_text("utf-8")
