"""A resample's tallies must be those of the same patients written out as a study of their own."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from bedside.measures import MEASURES
from bedside.measures.model import Model, Question, View
from bedside.stats.drawing import Units
from bedside.stats.resampling import Block, Resampler
from bedside.stats.rows import Rows
from bedside.stats.sample import Sample
from tests.helpers import simulate

QUESTION = Question(np.array([0.15, 0.3, 0.45]), 1.96, (0, 0.2, 0.4, 1), costs=(4, 1))


def rows_of(data, status, weighted=False):
    time = None if status == "y" else data.time.to_numpy()
    weight = data.weight.to_numpy() if weighted else None
    return Rows(data[status].to_numpy(np.int8), {0: data.new.to_numpy()}, time, weight=weight).merged()


def model_of(rows, competing=False):
    sample, risk = Sample(rows, None if rows.time is None else 5), rows.columns[0]
    return Model("new", "risk", sample, replace(QUESTION, competing=competing), risk, risk)


def resampled_and_recomputed(rows, measures, competing):
    model = model_of(rows, competing)
    resampler = Resampler(model.sample, 1)
    block = Block(resampler, 0, 16)
    view = View(model, lambda tally: tally.resampled(resampler)(block))
    again = []
    for count in block.counts.T.astype(float):
        again.append(View(model_of(replace(rows, count=count).take(np.flatnonzero(count)), competing)))
    with np.errstate(all="ignore"):
        for measure in measures:
            if "risk" in measure.kinds and measure.applies(model):
                yield (
                    measure.name,
                    measure.compute(view),
                    np.concatenate([measure.compute(v) for v in again], -1),
                )


def named(*resampling):
    return [measure for measure in MEASURES if measure.resampling in resampling]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("status", "tied"), [("y", False), ("y", True), ("died", True), ("status", True)])
def test_with_few_distinct_times_a_resample_is_exact(status, tied, weighted):
    rows = rows_of(simulate(190, 7, tied=tied), status, weighted)

    for name, resampled, recomputed in resampled_and_recomputed(
        rows, named("bootstrap", "wald_bootstrap", "choice"), False
    ):
        np.testing.assert_allclose(resampled, recomputed, atol=2e-6, rtol=2e-6, err_msg=name)


@pytest.mark.parametrize(
    ("status", "tied", "weighted"),
    [("y", False, True), ("died", False, False), ("died", True, True), ("status", False, True)],
)
def test_coarser_times_and_linearised_fits_follow_the_real_resamples(status, tied, weighted):
    rows = rows_of(simulate(6000, 8, tied=tied), status, weighted)
    measures = [m for m in named("bootstrap", "wald_bootstrap", "linearised_bootstrap") if not m.noise]

    for name, resampled, recomputed in resampled_and_recomputed(rows, measures, status == "status"):
        errors = (resampled - resampled[..., :1]) - (recomputed - recomputed[..., :1])
        assert (errors.std(axis=-1) <= 0.15 * recomputed.std(axis=-1) + 1e-9).all(), name


@pytest.mark.parametrize("count", [1, 7, 10**9])
def test_each_row_is_drawn_as_often_as_a_multinomial_draw_would(count):
    size = 700  # more than one chunk of patients, with a part of one left over
    sample = Sample(Rows(np.zeros(size, np.int8), {}, count=np.full(size, float(count))))

    drawn = Units(sample, 3).draw(0, 2000)[:, 1:].astype(float)

    assert drawn.sum(axis=0) == approx(size * count, rel=1e-7)
    z = (drawn.mean(axis=1) - count) / np.sqrt(count / 1999)
    assert np.abs(z).max() < 4.5
    assert z.std() == approx(1, abs=0.1)
    assert drawn.var(axis=1).mean() == approx(count * (1 - 1 / size), rel=0.01)
    assert np.abs(np.corrcoef(drawn[:50]) - np.eye(50)).max() < 0.11


def test_cases_and_controls_are_drawn_apart_but_a_subgroups_share_of_them_varies():
    rows = rows_of(simulate(400, 9), "y")
    cases = float(rows.status.sum())

    whole = Units(Sample(rows, drawn_apart=(cases, 400 - cases)), 1).draw(0, 1024)
    half = Units(Sample(rows, drawn_apart=(2 * cases, 2 * (400 - cases))), 1).draw(0, 1024)

    assert (whole[rows.status == 1].sum(axis=0) == cases).all()
    assert half[rows.status == 1].sum(axis=0).var() == approx(2 * cases / 4, rel=0.15)
