"""A monitor's false alarms and power, over seeded deployments of 400 patients a month at 10% risk.

python validation/monitoring.py [DEPLOYMENTS] [WORD IN A SCENARIO'S NAME]

Fails if false alarms are clearly over 5%, or if under 95% of 1.5-fold rises are caught within a year.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import expit, logit

from bedside.analysis.monitoring.charts import families
from bedside.analysis.monitoring.watched import Watched
from bedside.data.monitoring import load_log
from bedside.stats.intervals import wilson
from bedside.study.monitoring import Monitoring

START, MONTHLY, POINT = np.datetime64("2020-01"), 400, 0.1
CENTRE, SPREAD = -2.564, 1.0
"""Of the risks' logits, which gives a mean risk of 10%."""
QUIET = 6
"""Monitored months before a change."""


@dataclass(frozen=True)
class Scenario:
    name: str
    baseline: int = 0
    """Its months. With one, the model has standing errors, which differ by subgroup."""
    subgroups: bool = False
    treated: bool = False
    floors: bool = False
    odds: float = 1.0
    slope: float = 1.0
    monthly: int = MONTHLY

    @property
    def changes(self) -> bool:
        return (self.odds, self.slope) != (1, 1)


SCENARIOS = [
    Scenario("risks taken as right"),
    Scenario("subgroups", subgroups=True),
    Scenario("treatment", treated=True),
    Scenario("baseline of 12 months", baseline=12),
    Scenario("baseline of 2 months, subgroups", baseline=2, subgroups=True),
    Scenario("baseline, subgroups, treatment", baseline=12, subgroups=True, treated=True),
    Scenario("baseline, subgroups, 40 patients a month", baseline=12, subgroups=True, monthly=40),
    Scenario("subgroups, two floors only just met", subgroups=True, floors=True),
    Scenario("odds x 1.5", odds=1.5),
    Scenario("odds x 1.5, baseline of 12 months", baseline=12, odds=1.5),
    Scenario("odds x 1.5, baseline, subgroups, treatment", 12, True, True, odds=1.5),
    Scenario("odds / 1.5", odds=1 / 1.5),
    Scenario("slope 0.7", slope=0.7),
]


def floors() -> list[str]:
    """The true sensitivity and PPV, by integration."""
    z = np.linspace(-8, 8, 1_000_001)
    density, risk = np.exp(-z * z / 2), expit(CENTRE + SPREAD * z)
    found = density @ (risk * (risk >= POINT))
    return [
        f"sensitivity >= {found / (density @ risk):.5f}",
        f"ppv >= {found / (density @ (risk >= POINT)):.5f}",
    ]


def deployment(scenario: Scenario, rng: np.random.Generator) -> tuple[dict, dict]:
    """A log, and the keys that watch it."""
    months = scenario.baseline + (QUIET + 12 if scenario.changes else 36)
    month = np.repeat(np.arange(months), rng.poisson(scenario.monthly, months))
    n, since = len(month), month - scenario.baseline
    sex, site = rng.integers(0, 2, n), rng.choice(3, n, p=[0.6, 0.3, 0.1])
    site[(since >= 12) & (rng.random(n) < 0.2)] = 3  # a site that joins late
    x = true = rng.normal(CENTRE, SPREAD, n)
    if scenario.baseline:
        true = x + 0.15 - 0.1 * (x - CENTRE)
        if scenario.subgroups:
            true += np.array([-0.15, 0.15])[sex] + np.array([-0.1, 0.1, 0.3, 0.0])[site]
    changed = np.log(scenario.odds) + (scenario.slope - 1) * (true - logit(0.15))
    true = true + (since >= QUIET) * changed
    # Clinicians treat mostly the flagged, and more of them as their trust grows. Treatment works.
    treated = scenario.treated & (rng.random(n) < np.where(x >= logit(0.2), 0.3 + 0.5 * month / months, 0.03))
    log = {
        "day": (START + month).astype("datetime64[D]") + rng.integers(0, 28, n),
        "risk": expit(x),
        "event": rng.random(n) < expit(true - treated),
        "sex": sex,
        "site": site,
        "treated": treated,
    }
    keys = {"outcome": "event", "risk": "risk", "date": "day", "as_of": _last_day(months)}
    keys |= {"baseline_until": _last_day(scenario.baseline)} if scenario.baseline else {}
    keys |= {"by": "sex", "site": "site"} if scenario.subgroups else {}
    keys |= {"treated": "treated"} if scenario.treated else {}
    return log, keys


def _last_day(months: int) -> object:
    return ((START + months).astype("datetime64[D]") - np.timedelta64(1, "D")).item()


def months_to_alarm(scenario: Scenario, require: list[str], number: int) -> float:
    """From the change, or without one from the start; infinite if no alarm comes."""
    log, keys = deployment(scenario, np.random.default_rng([SCENARIOS.index(scenario), number]))
    study = Monitoring.of(keys | {"operating_point": POINT, "require": require, "seed": number})
    # The charts of `bedside.monitor`, without its description of each period.
    with np.errstate(all="ignore"):
        found = families(Watched(study, load_log(study, log), "risk"))
    above = np.any(
        [(family.charts.statistic > family.charts.limit).any(axis=(1, 2)) for family in found], axis=0
    )
    above = above[scenario.baseline + QUIET * scenario.changes :]
    return 1 + above.argmax() if above.any() else np.inf


def main(deployments: str = "1000", word: str = "") -> int:
    failed, size = False, int(deployments)
    with ProcessPoolExecutor() as pool:
        for scenario in (scenario for scenario in SCENARIOS if word in scenario.name):
            run = partial(months_to_alarm, scenario, floors() if scenario.floors else [])
            months = np.array(list(pool.map(run, range(size), chunksize=25)))
            share = np.isfinite(months).mean()
            lower, upper, *_ = wilson(share, size, 1.96)
            what = (
                f"caught in a year, median {np.median(months):g} months"
                if scenario.changes
                else "false alarms"
            )
            print(f"{scenario.name:44} {share:6.1%} ({lower:.1%} to {upper:.1%}) {what}", flush=True)
            failed |= share < 0.95 if scenario.changes else lower > 0.05
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
