"""The section of a report that holds runs against Yedetore & Kim."""

from collections.abc import Iterator, Sequence

from matplotlib.figure import Figure

from hierjax.reporting import curves
from hierjax.reporting.curves import Result
from hierjax.reporting.sections import Content
from hierjax.reporting.tables import Rows, collect, interval, number
from hierjax.studies.questions import claims, objectives, paper, plots

_CAPTION = (
    "The claims of Yedetore & Kim, tested on these runs. Only a run at the paper's settings can "
    "replicate or contradict the paper. A claim about generalization is undecided until every seed "
    "has learnt the task."
)


def replication(results: Sequence[Result]) -> Content:
    """A verdict on each claim, and each of the paper's figures, that there are runs for."""
    scored = [result for result in results if len(result.on_gen)]
    return Content(collect("verdicts", _CAPTION, _verdicts(scored)), _figures(results))


def _figures(results: Sequence[Result]) -> Iterator[tuple[str, str, Figure]]:
    for group, own in curves.groups(results).items():
        scored = [result for result in own if len(result.on_gen)]
        suffix, place = (f"_{group}", f" ({group})") if group else ("", "")
        for name, caption, figure in (*plots.figures(own), *objectives.figures(scored)):
            yield name + suffix, caption + place, figure


def _verdicts(results: Sequence[Result]) -> Rows:
    for section, result, text, estimate, verdict, sentence in claims.check(results):
        exact = any(map(result.has_settings, paper.identify(result.config).recipes()))
        names = {"section": section, "run": result.name, "claim": text}
        last = {"verdict": verdict, "settings": "paper's" if exact else "other"}
        spec = "z.3f" if "99%" in text else "z.2f"
        shown = {"ours [95%]": interval(estimate, spec), "p": number(estimate.p, ".2g")}
        numbers = names | estimate._asdict() | last | {"sentence": sentence}
        yield numbers, names | {"claim": sentence} | shown | last
