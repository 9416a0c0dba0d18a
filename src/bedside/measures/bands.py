"""Risk groups: predicted against observed risk, band by band."""

from functools import partial

import numpy as np

from bedside.measures.calibration import calibration, calibration_test
from bedside.measures.declaration import NEEDS_SIMPLE, POSITIVE, SHARE, measure
from bedside.measures.model import Model, Resample, Tally, View, bulky
from bedside.measures.sample import risk_interval
from bedside.stats.arrays import Bins, Bools, Floats, lazy, ratio, sums_by
from bedside.stats.groups import groups_of, resampled_groups
from bedside.stats.intervals import Interval, chi_squared_p
from bedside.stats.ranking import bins_of
from bedside.stats.resampling import Block, Resampler

MASS, PREDICTED, OBSERVED = range(3)

per_band = partial(
    measure,
    family="risk groups",
    per="band",
    kinds=("risk", "marker"),
    compared="never",
    undefined="the band is empty",
)
counted = partial(per_band, unit="patients", resampling=None)


class Bands(Tally):
    """Each band's share of the mass, mean predicted risk and observed risk. Resamples keep the edges."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        sample, self.risk, wanted = self.sample, model.risk, model.question.bands
        if isinstance(wanted, int):
            ranking = model.risk_ranking
            inner = ranking.quantiles(sample.mass, sample.n, np.arange(1, wanted) / wanted)
            occupied = np.diff(np.searchsorted(ranking.sorted, [-1, *inner, 2])) > 0
            inner = np.append(0, inner)[occupied][1:]
        else:
            inner = np.array(wanted[1:-1])
        self.edges = np.array([0, *inner, 1])
        self.size = len(inner) + 1
        self.groups = groups_of(sample, self.bins, self.size, sides=False)
        predicted = ratio(self.total(sample.mass * self.risk), self.groups.mass)
        self.value = np.stack([self.groups.mass / sample.n, predicted, self.groups.risk])

    @bulky
    def bins(self) -> Bins:
        return bins_of(self.risk, self.edges[1:-1])

    def total(self, values: Floats | Bools) -> Floats:
        return sums_by(self.bins, values, self.size)

    @lazy
    def patients(self) -> Floats:
        return self.total(self.sample.count)

    def resampled(self, resampler: Resampler) -> Resample:
        patients, risks = (
            resampler.by_step_and_bin(self.bins, self.size, each) for each in (None, self.risk)
        )

        def resample(block: Block) -> Floats:
            cases, _, mass = resampled_groups(block.steps, patients, block.counts, sides=False)
            predicted = risks.sums(block.counts).reshape(-1, *mass.shape).sum(axis=0)
            return np.stack([mass / block.total, ratio(predicted, mass), ratio(cases, mass)])

        return resample


def _over_bands(bands: Floats, values: Floats) -> Floats:
    return np.asarray(np.where(bands[MASS] > 0, bands[MASS] * values, 0).sum(axis=0))


def _ece_noise(view: View) -> Floats:
    gaps = view[Bands][OBSERVED] - view[Bands][PREDICTED]
    return _over_bands(view[Bands], np.abs(gaps - gaps[:, :1]))


@calibration("Expected calibration error", better="lower", bounds=SHARE, noise=_ece_noise)
def ece(view: View) -> Floats:
    """The mean, over the bands by their size, of the distance between observed and predicted risk."""
    bands = view[Bands]
    return _over_bands(bands, np.abs(bands[OBSERVED] - bands[PREDICTED]))


def _hosmer_lemeshow_p(model: Model) -> Interval:
    occupied = int(np.count_nonzero(model[Bands].patients))
    return Interval(np.nan, np.nan, "", chi_squared_p(hosmer_lemeshow(View(model))[0], occupied))


@calibration_test(
    "Hosmer-Lemeshow statistic",
    better="lower",
    closed=_hosmer_lemeshow_p,
    undefined=f"a band's mean risk is 0 or 1; or {NEEDS_SIMPLE}",
)
def hosmer_lemeshow(view: View) -> Floats:
    """The sum over bands of n(O - E)² / (E(1 - E)). It has as many degrees of freedom as occupied bands,
    since nothing was fitted to these patients."""
    sample, (_, predicted, observed) = view.model.sample, view[Bands]
    statistic = sample.n * _over_bands(
        view[Bands], ratio((observed - predicted) ** 2, predicted * (1 - predicted))
    )
    return statistic if sample.design == "simple" else view.fixed(np.nan)


@counted("Patients", name="n")
def band_patients(view: View) -> Floats:
    """The patients in the band."""
    return view.fixed(view.model[Bands].patients)


@counted("Events", name="events")
def band_events(view: View) -> Floats:
    """Those of them who are seen to have the event."""
    sample = view.model.sample
    return view.fixed(view.model[Bands].total(sample.count * sample.case))


@per_band("Mean predicted risk", name="mean_risk", unit="share", bounds=SHARE)
def band_mean_risk(view: View) -> Floats:
    """The mean of the band's predicted risks."""
    return np.asarray(view[Bands][PREDICTED])


def _observed_interval(model: Model) -> Interval:
    groups = model[Bands].groups
    known = model[Bands].total(model.sample.count * ~model.sample.lost)
    return risk_interval(model, groups.risk, groups.standard_error, known)


@per_band("Observed risk", name="observed_risk", unit="share", bounds=SHARE, closed=_observed_interval)
def band_observed_risk(view: View) -> Floats:
    """The band's observed risk, from its own censoring curve."""
    return np.asarray(view[Bands][OBSERVED])


@counted("Predicted events", bounds=POSITIVE)
def predicted_events(view: View) -> Floats:
    """The band's patients times their mean predicted risk."""
    return np.asarray(view.model.sample.n * view[Bands][MASS] * view[Bands][PREDICTED])


@counted("Observed events", bounds=POSITIVE)
def observed_events(view: View) -> Floats:
    """The band's patients times their observed risk: the events, had nobody been censored."""
    return np.asarray(view.model.sample.n * view[Bands][MASS] * view[Bands][OBSERVED])
