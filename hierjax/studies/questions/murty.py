"""Our language models beside the 20 seeds of Murty et al. (2023), on McCoy et al.'s sentences."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from hierjax.config import settings
from hierjax.reporting import learning, stats, style
from hierjax.reporting.curves import Result
from hierjax.reporting.sections import Content
from hierjax.reporting.tables import Rows, collect, interval, number
from hierjax.studies.questions import mccoy_report, paper

SEEDS, EVERY = 20, 3_000
_CAPTION = (
    "The main auxiliary's share among auxiliaries on gen (aux_choice), beside that of Murty et "
    "al.'s 20 seeds of the same model on form alone. They trained on McCoy et al.'s sentences, "
    "with train.clip_norm=1 and model.init=murty. The p-values are of Welch's test, and not "
    "corrected for their number."
)

# Over his released runs of the model with six layers, at every 3,000 steps.
_MEANS = """
0.326 0.038 0.365 0.570 0.552 0.592 0.687 0.674 0.747 0.733 0.720 0.771 0.729 0.734 0.814 0.766
0.765 0.732 0.841 0.788 0.778 0.816 0.847 0.810 0.782 0.752 0.801 0.739 0.771 0.795 0.819 0.899
0.727 0.784 0.816 0.812 0.807 0.865 0.832 0.765 0.801 0.787 0.766 0.748 0.827 0.784 0.748 0.734
0.746 0.787 0.778 0.831 0.672 0.758 0.781 0.751 0.725 0.778 0.763 0.762 0.814 0.755 0.755 0.755
0.709 0.712 0.714 0.763 0.789 0.807 0.819 0.786 0.813 0.832 0.821 0.811 0.809 0.806 0.841 0.832
0.819 0.820 0.820 0.797 0.802 0.814 0.808 0.804 0.795 0.808 0.805 0.796 0.791 0.799 0.795 0.797
0.801 0.805 0.805 0.804
"""
_SDS = """
0.066 0.062 0.261 0.327 0.293 0.286 0.282 0.316 0.254 0.312 0.293 0.276 0.291 0.297 0.210 0.288
0.318 0.293 0.227 0.271 0.250 0.263 0.213 0.235 0.273 0.319 0.295 0.315 0.314 0.262 0.269 0.133
0.352 0.317 0.303 0.292 0.281 0.244 0.267 0.323 0.268 0.288 0.279 0.335 0.277 0.296 0.350 0.319
0.311 0.249 0.275 0.213 0.321 0.302 0.285 0.315 0.309 0.317 0.344 0.333 0.309 0.309 0.312 0.317
0.351 0.376 0.347 0.302 0.286 0.288 0.236 0.296 0.278 0.282 0.299 0.301 0.306 0.295 0.275 0.268
0.300 0.301 0.287 0.328 0.319 0.301 0.304 0.296 0.305 0.296 0.294 0.302 0.291 0.286 0.288 0.288
0.280 0.278 0.279 0.279
"""
CURVE = pd.DataFrame(
    {"mean": np.array(_MEANS.split(), float), "sd": np.array(_SDS.split(), float)},
    index=range(EVERY, 300_001, EVERY),
)
_PLOT = learning.Plot("gen", "aux_choice", "Main auxiliary chosen (gen)")
_MOST_ROWS = 10


def section(results: Sequence[Result]) -> Content:
    """For the language models at the paper's settings, however long they were trained."""
    found = list(filter(_is_comparable, results))
    return Content(collect("murty", _CAPTION, _rows(found)), _figures(found))


def _is_comparable(result: Result) -> bool:
    config = result.config
    if mccoy_report.dataset_of(result) not in ("form", "meaning", "original"):
        return False
    own = {key: config[key] for key in ("seeds", "train.clip_norm", "model.init")}
    files = {key: value for key, value in settings.flatten(config) if key.startswith("data.files.")}
    wanted = settings.build(paper.Point("lm", config.data.name).config(), own, files)
    return not settings.differences(wanted, config) and len(_curves(result)) > 0


def _rows(results: Sequence[Result]) -> Rows:
    """At his first steps, and then at a few later ones."""
    for result in results:
        curves = _curves(result)
        later = curves.index[4:][:: -max(1, len(curves) // (_MOST_ROWS - 4))][::-1]
        for step in [*curves.index[:4], *later]:
            values, (mean, sd) = curves.loc[step].dropna(), CURVE.loc[step]
            estimate = stats.mean(values)
            p = stats.against_summary(values.to_numpy(), mean, sd, SEEDS)
            numbers = {"run": result.name, "step": step, "seeds": len(values)}
            text = {name: f"{x:,}" if name == "step" else str(x) for name, x in numbers.items()}
            numbers |= dict(zip(("mean", "low", "high"), estimate, strict=False))
            text |= {"ours [95%]": interval(estimate), "Murty (SD)": f"{mean:.2f} ({sd:.2f})"}
            yield (
                numbers | {"murty_mean": mean, "murty_sd": sd, "p": p},
                text | {"p": number(p, ".2g")},
            )


def _figures(results: Sequence[Result]) -> Iterator[tuple[str, str, Figure]]:
    """One, if there are results."""
    if not results:
        return
    figure, cells = style.panels(len(results), 4, sharey=True)
    for axes, result in zip(cells, results, strict=True):
        learning.draw(axes, result, _PLOT, result.name)
        his = CURVE.loc[: result.step]
        name = "Murty et al., form: mean and SD"
        axes.errorbar(his.index, his["mean"], his.sd, color=style.VERMILION, ls="--", label=name)
    cells[0].set_ylabel(_PLOT.label)
    yield "beside_murty", "These runs beside those of Murty et al.", style.with_legend(figure, 2)


def _curves(result: Result) -> pd.DataFrame:
    curves = result.curves(_PLOT.split, _PLOT.metric)
    return curves[curves.index.isin(CURVE.index)]
