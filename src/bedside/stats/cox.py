"""Cox regression on one covariate, with Efron's ties: a step for each patient, of their mean weight."""

import math

import numpy as np

from bedside.stats.arrays import Bins, Bools, Floats, Ints, dot, from_the_end, ratio, sums_by
from bedside.stats.compiled import kernel
from bedside.stats.drawing import Drawn
from bedside.stats.fits import Fit, maximise
from bedside.stats.gathered import Gathered, sum_cells
from bedside.stats.groups import as_sides
from bedside.stats.resampling import Block
from bedside.stats.sample import CASE, Sample


@kernel
def _efron(rest: float, dying: float, patients: float) -> tuple[float, float]:
    """The sums of 1 / s and 1 / s**2, where s goes from `rest + dying` towards `rest` in `patients` steps."""
    share = dying / patients
    first = second = 0.0
    done = 0.0
    while done < patients and (patients - done < 4 or rest < (20 - done) * share):
        done += 1
        inverse = 1 / (rest + done * share)
        first, second = first + inverse, second + inverse * inverse
    if done < patients:  # the rest by the series of the digamma and trigamma functions
        x, y = 1 / (rest / share + done + 1), 1 / (rest / share + patients + 1)
        gap = (patients - done) * x * y
        series = (x * x - y * y) / 12 - (x**4 - y**4) / 120 + (x**6 - y**6) / 252
        first += (math.log1p((patients - done) * x) + gap / 2 + series) / share
        series = (x**3 - y**3) / 6 - (x**5 - y**5) / 30 + (x**7 - y**7) / 42
        second += (gap + gap * (x + y) / 2 + series) / share**2
    return first, second


class Cox:
    """The fit to rows in time order, where events come first at a tied time; or one that is `known`."""

    def __init__(
        self, time: Floats, event: Bools, x: Floats, count: Floats, mass: Floats, known: Fit | None = None
    ) -> None:
        self.time, self.event, self.count, self.mass = time, event, count, mass
        self.centre = dot(x, mass) / mass.sum()
        self.x = x - self.centre
        self.fit = known or Fit.undefined(1)
        if not known and event.any() and x.min() < x.max():
            self.fit = maximise(self._derivatives, np.zeros(1), self.x[None], mass)
        self.coefficient: float = self.fit.coefficients[0]
        self.variance: float = self.fit.inverse_information[0, 0]

    def _hazard(self, coefficient: float) -> Floats:
        """Relative, and scaled so that an outlier overflows nothing."""
        predictor: Floats = coefficient * self.x
        predictor -= max(predictor.max() - 600, 0)
        return np.asarray(np.exp(predictor, out=predictor))

    def _walk(self, hazard: Floats, residuals: Floats) -> tuple[float, float]:
        return _cox_sums(self.time, self.event, self.x, self.count, self.mass, hazard, residuals)

    def _derivatives(self, coefficients: Floats) -> tuple[Floats, Floats]:
        score, information = self._walk(self._hazard(coefficients[0]), np.empty((3, 0)))
        return np.array([score]), np.array([[information]])

    def influence(self) -> Floats:
        """The coefficient's derivative by each row's mass, from the score residuals."""
        if np.isnan(self.coefficient):
            return np.full(len(self.x), np.nan)
        hazard, parts = self._hazard(self.coefficient), np.zeros((3, len(self.x)))
        self._walk(hazard, parts)
        exposure, exposure_x = np.cumsum(parts[1:], axis=1, out=parts[1:])
        exposure_x -= np.multiply(exposure, self.x, out=exposure)
        hazard *= exposure_x
        hazard += parts[0]
        return np.multiply(hazard, self.variance, out=hazard)

    def log_baseline(self, horizon: float) -> float:
        """The log of Breslow's cumulative hazard at the horizon, where the covariate is 0."""
        at_risk = from_the_end(self.mass * np.exp(self.coefficient * self.x))
        events = np.flatnonzero(self.event & (self.time <= horizon))
        hazard = (self.mass[events] / at_risk[np.searchsorted(self.time, self.time[events])]).sum()
        return float(np.log(hazard) - self.coefficient * self.centre)


@kernel
def _cox_sums(
    time: Floats, event: Bools, x: Floats, count: Floats, mass: Floats, hazard: Floats, parts: Floats
) -> tuple[float, float]:
    """The score and the information. Unless `parts` is empty it gets, for the residuals: each event's own
    term, and at each event time's first row the steps in the cumulative hazard and in its product with x."""
    score = information = 0.0
    rest = rest_x = rest_xx = 0.0
    row = len(time) - 1
    while row >= 0:
        last, dying, dying_x, dying_xx, patients, event_mass = row, 0.0, 0.0, 0.0, 0.0, 0.0
        while row == last or (row >= 0 and event[last] and time[row] == time[last]):
            amount = mass[row] * hazard[row]
            dying, dying_x, dying_xx = (
                dying + amount,
                dying_x + amount * x[row],
                dying_xx + amount * x[row] ** 2,
            )
            patients, event_mass = patients + count[row], event_mass + mass[row]
            score += mass[row] * x[row] * event[last]
            row -= 1
        if event[last]:
            # Sums are taken as shares of the total hazard, so that none overflows.
            total, each, mean, square = rest + dying, event_mass / patients, dying_x / dying, dying_xx / dying
            others, gone = rest / total, dying / total
            first, second = _efron(others, gone, patients)
            lean = (
                rest_x / total - mean * others
            )  # at a step with s at risk, the mean of x is mean + lean / s
            spread = (rest_xx / total - square * others - 2 * mean * lean) * first - lean * lean * second
            score -= each * (patients * mean + lean * first)
            information += each * (patients * (square - mean * mean) + spread)
            if parts.shape[1]:
                whole, whole_x = each * first / total, each * (mean * first + lean * second) / total
                parts[1, row + 1], parts[2, row + 1] = whole, whole_x
                # Those with the event are at risk for only a part of their own time's steps.
                part = each * (patients - others * first) / dying
                part_x = mean * part + each * lean * (first - others * second) / dying
                for own in range(row + 1, last + 1):
                    spared = hazard[own] * (x[own] * (whole - part) - (whole_x - part_x))
                    parts[0, own] = x[own] - mean - lean * first / patients + spared
        rest, rest_x, rest_xx = rest + dying, rest_x + dying_x, rest_xx + dying_xx
    return score, information


def log_hazard_ratios(sample: Sample, bins: Bins, cuts: int) -> tuple[Floats, Floats]:
    """At each cut, those who reach it against the rest: the log hazard ratio and its variance."""
    time = sample.rows.time
    assert time is not None
    first_event, last_seen = np.full(cuts + 1, np.inf), np.full(cuts + 1, -np.inf)
    np.minimum.at(first_event, bins[sample.case], time[sample.case])
    np.maximum.at(last_seen, bins, time)
    # The ratio is finite if each side has an event while the other is still at risk.
    finite = np.minimum.accumulate(first_event)[:-1] <= np.maximum.accumulate(last_seen[::-1])[-2::-1]
    finite &= np.minimum.accumulate(first_event[::-1])[-2::-1] <= np.maximum.accumulate(last_seen)[:-1]
    bins = np.append(0, np.cumsum(finite)).astype(np.int32)[bins]
    size = int(np.count_nonzero(finite))
    # The ratio of the two sides' crude rates is a close start.
    exposure = sample.mass * np.minimum(time, time[max(sample.ended - 1, 0)])
    rates = ratio(
        *(as_sides(sums_by(bins, part, size + 1)) for part in (sample.mass * sample.case, exposure))
    )
    logs, sums = np.nan_to_num(np.log(rates[size:] / rates[:size])).clip(-5, 5), np.ones((2, size))
    for _ in range(100 if size else 0):
        sums[:] = 0
        _two_groups(time, sample.case, bins, sample.count, sample.mass, np.exp(logs), sums[0], sums[1])
        step = np.clip(sums[0] / sums[1], -1.5, 1.5)  # no step this short loses likelihood
        logs += step
        if np.abs(step).max() < 1e-9:
            break
    found = np.full((2, cuts), np.nan)
    found[:, finite] = logs, 1 / sums[1]
    return found[0], found[1]


@kernel
def _two_groups(
    time: Floats,
    case: Bools,
    bins: Bins,
    count: Floats,
    mass: Floats,
    ratios: Floats,
    score: Floats,
    information: Floats,
) -> None:
    cuts = len(ratios)
    waiting, dying = np.zeros(cuts + 1), np.zeros(cuts + 1)  # by bin
    above = np.zeros(cuts)  # at risk on the upper side of each cut
    at_risk = patients = event_mass = 0.0
    pending = 0
    for row in range(len(time) - 1, -1, -1):
        own, amount = np.uint64(bins[row]), mass[row]
        at_risk += amount
        pending += 1
        if pending > 8 or (case[row] and patients):  # a long run is cheaper by bin
            waiting[own] += amount
        else:
            for cut in range(np.uint64(0), own):
                above[cut] += amount
        if not case[row]:
            continue
        tied = patients > 0 or count[row] > 1
        patients, event_mass = patients + count[row], event_mass + amount
        dying[own] += amount
        if row and time[row - 1] == time[row]:
            continue
        if tied or pending > 8:
            late = events = 0.0
            for cut in range(cuts - 1, -1, -1):
                late, events = late + waiting[cut + 1], events + dying[cut + 1]
                waiting[cut + 1] = dying[cut + 1] = 0.0
                above[cut] += late
                rest_up = max(above[cut] - events, 0.0) * ratios[cut]
                rest = rest_up + max(at_risk - above[cut] - (event_mass - events), 0.0)
                gone = events * ratios[cut] + (event_mass - events)
                mean = events * ratios[cut] / gone
                lean = rest_up - mean * rest
                first, second = _efron(rest, gone, patients)
                spread = patients * mean * (1 - mean) + lean * first * (1 - 2 * mean) - lean * lean * second
                score[cut] += events - event_mass / patients * (patients * mean + lean * first)
                information[cut] += event_mass / patients * spread
        else:  # one patient: Efron's sums have a single step, and the loop vectorises
            dying[own] = 0.0
            for cut in range(cuts):
                mean = above[cut] * ratios[cut] / (above[cut] * (ratios[cut] - 1) + at_risk)
                score[cut] += amount * ((cut < bins[row]) - mean)
                information[cut] += amount * mean * (1 - mean)
        patients = event_mass = 0.0
        pending = 0


def resampled_hazard_ratios(block: Block, by_bin: Gathered, ratios: Floats) -> Floats:
    """One step from the sample's ratios towards each resample's, in Mantel and Haenszel's form."""
    sums = np.zeros((2, len(ratios), block.counts.shape[1]))
    _one_step(block.steps.kind, by_bin, block.counts, ratios, sums)
    return ratio(np.where(sums[0] > 0, sums[0], np.nan), sums[1])


@kernel
def _one_step(kind: Ints, by_bin: Gathered, counts: Drawn, ratios: Floats, sums: Floats) -> None:
    cuts, lanes = len(ratios), counts.shape[1]
    per_bin, above = np.empty((cuts + 1, lanes)), np.zeros((cuts + 1, lanes))
    later, below = np.zeros((2, cuts, lanes)), np.empty(lanes)
    for step in range(len(kind) - 1, -1, -1):
        starts = by_bin.starts[step * (cuts + 1) : (step + 1) * (cuts + 1) + 1]
        per_bin[:], below[:] = 0.0, 0.0
        sum_cells(starts, by_bin.units, by_bin.amounts, counts, per_bin)
        for cut in range(cuts - 1, -1, -1):
            for lane in range(lanes):
                above[cut, lane] = above[cut + 1, lane] + per_bin[cut + 1, lane]
        for cut in range(cuts):
            for lane in range(lanes):
                below[lane] += per_bin[cut, lane]
                later[0, cut, lane] += below[lane]
                later[1, cut, lane] += above[cut, lane]
            for lane in range(lanes if kind[step] == CASE else 0):
                lower = later[0, cut, lane] - below[lane] / 2
                upper = later[1, cut, lane] - above[cut, lane] / 2
                share = 1 / (upper * ratios[cut] + lower + 1e-300)
                sums[0, cut, lane] += above[cut, lane] * lower * share
                sums[1, cut, lane] += below[lane] * upper * share
