import math

import pandas as pd
import pytest
import scipy.optimize
import scipy.special

from hierjax.reporting import pages
from hierjax.studies.ordinals.human import plots, regression, responses, simulation, tables


@pytest.fixture
def no_drawing(monkeypatch):
    monkeypatch.setattr(pages, "figure", lambda *_: "")


def write(path, found):
    path.write_bytes(responses.serialize([responses.to_row(response) for response in found]))
    return path


@pytest.mark.parametrize(
    ("experiment", "counts", "printed"),
    [(1, (3, 1580), (-6.27, 0.58, -10.84)), (2, (5, 3170), (-6.45, 0.45, -14.42))],
)
def test_the_papers_counts_give_its_regression(experiment, counts, printed):
    fit = regression.fit(*counts)
    assert tuple(round(value, 2) for value in fit[:3]) == printed
    assert regression.PUBLISHED[experiment][:3] == printed
    assert fit.p < 0.001


@pytest.mark.parametrize(("a", "b"), [(3, 1580), (5, 3170), (12, 7)])
def test_the_closed_form_maximises_the_likelihood(a, b):
    def loss(beta):
        return -a * scipy.special.log_expit(beta) - b * scipy.special.log_expit(-beta)

    beta, step = scipy.optimize.minimize_scalar(loss).x, 1e-3
    curvature = (loss(beta + step) - 2 * loss(beta) + loss(beta - step)) / step**2
    assert regression.fit(a, b)[:2] == pytest.approx((beta, curvature**-0.5), rel=1e-5)


def test_a_zero_count_gives_a_bound_and_no_estimate():
    fit, mirror = regression.fit(0, 80), regression.fit(80, 0)
    assert all(map(math.isnan, [*fit[:4], *mirror[:4], *regression.fit(0, 0)]))
    bound = scipy.special.logit(1 - 0.025 ** (1 / 80))
    assert fit[4:] == pytest.approx((-math.inf, bound, 2 / 2**80), abs=0, rel=1e-6)
    assert mirror[4:6] == pytest.approx((-bound, math.inf))


@pytest.mark.parametrize(
    ("experiment", "rates", "expected"),
    [
        (1, (0, 0), [0, 96, 0, 80, 0, 0, 16]),
        (1, (1, 0), [0, 96, 0, 0, 80, 0, 16]),
        (1, (0, 1), [96, 0, 80, 0, 0, 16, 0]),
        (2, (0, 0), [0, 160, 0, 0, 32]),
        (2, (1, 0), [0, 0, 160, 0, 32]),
        (2, (0, 1), [160, 0, 0, 32, 0]),
    ],
)
def test_the_coding_recovers_a_simulated_reading(experiment, rates, expected):
    (found,) = simulation.simulate(experiment, 0, 1, *rates)
    counts = tables.counts(tables.coded(found))
    assert list(counts.responses) == expected
    bars = [bar.get_height() for axes in plots.responses(counts, "").axes for bar in axes.patches]
    assert bars == expected[:-2]  # All but "first".


def test_simulated_responses_are_called_so_everywhere(hierjax_command, tmp_path, monkeypatch):
    titles, figure = [], pages.figure
    monkeypatch.setattr(
        pages, "figure", lambda *a: titles.append(a[3].get_suptitle()) or figure(*a)
    )
    data, out = tmp_path / "data", tmp_path / "out"
    for experiment in (1, 2):
        options = "--participants", 2, "--rival-rate", 0.25, "--error-rate", 0, "--out", data
        assert hierjax_command("human", "simulate", experiment, *options).status == 0
    outcome = hierjax_command("human", "report", data, data, "--out", out)

    assert outcome.out.startswith("Simulated responses")
    assert all("simulated" in path.name.lower() for path in tmp_path.glob("*/*"))
    assert all(set(pd.read_csv(path).source) == {"simulated"} for path in tmp_path.glob("*/*.csv"))
    assert titles == [f"Experiment {n}: 2 simulated participants" for n in (1, 2)]
    assert {path.name for path in out.glob("*figure*")} == {
        f"simulated_figure{number}.{kind}" for number in (3, 6) for kind in ("png", "pdf")
    }
    assert (out / "simulated_report.html").read_text("utf-8").count('src="data:image/png') == 2
    fits = pd.read_csv(out / "simulated_regression.csv")
    assert list(fits.hierarchical + fits.rival) == [160, 320]
    assert all((fits.exact_low < math.log(1 / 3)) & (fits.exact_high > math.log(1 / 3)))


def test_a_report_explains_itself_and_keeps_text_as_text(hierjax_command, tmp_path, no_drawing):
    (found,) = simulation.simulate(1, 0, 1, 0, 0)
    path = write(tmp_path / "a.csv", [r._replace(participant="=1+<B>") for r in found[:50]])
    path.write_bytes(path.read_bytes().replace(b"id:", b""))
    outcome = hierjax_command("human", "report", path, "--out", tmp_path)
    assert "has no linear response, so beta has no finite estimate" in outcome.out
    assert "has 50 of the 192 trials" in outcome.out
    page = (tmp_path / "simulated_report.html").read_text("utf-8")
    assert "<B>" not in page
    assert page.count("&lt;B&gt;") == 2
    assert list(pd.read_csv(tmp_path / "simulated_participants.csv").participant) == ["id:=1+<B>"]
    assert "inf" not in (tmp_path / "simulated_regression.csv").read_text()


def test_first_trials_alone_leave_nothing_to_fit(hierjax_command, tmp_path, no_drawing):
    (found,) = simulation.simulate(2, 0, 1, 0, 0)
    path = write(tmp_path / "a.csv", [r for r in found if r.trial.phrase.ordinal == 1])
    assert "nothing to fit" in hierjax_command("human", "report", path, "--out", tmp_path).out


def test_a_report_replaces_another_only_by_force_and_never_an_input(
    hierjax_command, tmp_path, no_drawing
):
    path = write(tmp_path / "a.csv", *simulation.simulate(1, 0, 1, 0, 0))
    (stale := tmp_path / "simulated_figure6.png").touch()
    command = "human", "report", "--out", tmp_path
    assert "add --force" in hierjax_command(*command, path).err
    assert stale.exists()
    assert hierjax_command(*command, "--force", path).status == 0
    assert not stale.exists()
    coded = tmp_path / "simulated_coded.csv"
    assert "one of the inputs" in hierjax_command(*command, "--force", coded).err
    assert coded.exists()
