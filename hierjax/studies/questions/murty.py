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
    "with train.clip_norm=1 and model.init=murty. The p-values are of a permutation test, and not "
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
# A test needs each seed's score, since they are far from normal. Two lines make a step.
_TESTED_STEPS = (3_000, 6_000, 9_000, 12_000, 30_000, 60_000, 150_000, 300_000)
_SCORES = """
0.2157 0.2167 0.2747 0.2789 0.2815 0.2841 0.2864 0.2970 0.2980 0.2989
0.3118 0.3157 0.3334 0.3617 0.3948 0.3960 0.4008 0.4045 0.4181 0.4470
0.0001 0.0001 0.0002 0.0009 0.0047 0.0048 0.0051 0.0054 0.0057 0.0091
0.0113 0.0219 0.0232 0.0254 0.0285 0.0654 0.0675 0.0935 0.1518 0.2408
0.0000 0.0027 0.0291 0.0418 0.0790 0.1113 0.2349 0.2661 0.2718 0.4096
0.4821 0.4865 0.4965 0.5408 0.5644 0.5662 0.5729 0.5954 0.6320 0.9192
0.0166 0.0272 0.0325 0.1811 0.2671 0.4271 0.4713 0.4889 0.4897 0.6493
0.6646 0.6813 0.7296 0.7645 0.7738 0.8299 0.9516 0.9517 0.9993 0.9999
0.0618 0.0736 0.1877 0.5540 0.5661 0.6430 0.6554 0.6610 0.7637 0.8055
0.8241 0.9244 0.9667 0.9873 0.9927 0.9965 0.9993 0.9996 1.0000 1.0000
0.2338 0.2401 0.2931 0.4827 0.6197 0.6884 0.7691 0.8274 0.8838 0.9307
0.9359 0.9547 0.9555 0.9558 0.9990 1.0000 1.0000 1.0000 1.0000 1.0000
0.2312 0.3560 0.4265 0.5222 0.5445 0.6849 0.7233 0.7468 0.7502 0.9133
0.9192 0.9576 0.9750 0.9949 0.9966 0.9993 1.0000 1.0000 1.0000 1.0000
0.0589 0.2110 0.4373 0.6170 0.6930 0.6984 0.7919 0.8115 0.9203 0.9536
0.9545 0.9581 0.9814 0.9970 0.9996 1.0000 1.0000 1.0000 1.0000 1.0000
"""
SCORES = pd.DataFrame(np.array(_SCORES.split(), float).reshape(-1, SEEDS), index=_TESTED_STEPS)
_PLOT = learning.Plot("gen", "aux_choice", "Main auxiliary chosen (gen)")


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
    for result in results:
        curves = _curves(result)
        for step in curves.index.intersection(SCORES.index):
            ours, his = curves.loc[step].dropna(), SCORES.loc[step]
            estimate, p = stats.mean(ours), stats.any_difference([ours, his])
            numbers = {"run": result.name, "step": step, "seeds": len(ours)}
            numbers |= {"mean": estimate.value, "low": estimate.low, "high": estimate.high}
            numbers |= {"murty_mean": his.mean(), "murty_sd": his.std(), "p": p}
            text = {
                "run": result.name,
                "step": f"{step:,}",
                "seeds": str(len(ours)),
                "ours [95%]": interval(estimate),
                "Murty (SD)": f"{his.mean():.2f} ({his.std():.2f})",
                "p": number(p, ".2g"),
            }
            yield numbers, text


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
