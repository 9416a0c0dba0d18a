import math

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from pytest import approx
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

import bedside

END = "2024-12-31"


def by_month(*events, n=10, risk=0.2):
    rows = [(f"2024-{month:02}-10", int(at < k)) for month, k in enumerate(events, 1) for at in range(n)]
    return pd.DataFrame(rows, columns=["seen", "died"]).assign(risk=risk)


def test_the_statistic_is_pages_recursion_on_the_log_likelihood_ratio(watch):
    charts = watch(by_month(4, 3, 0, 5), as_of=END).charts

    # Odds of 1/4 times 1.5 are a risk of 3/11: an event gives log(15/11), and any other log(10/11).
    step = [k * math.log(15 / 11) + (10 - k) * math.log(10 / 11) for k in (4, 3, 0, 5)]
    assert step[0] + step[1] + step[2] < 0
    expected = [step[0], step[0] + step[1], 0, step[3]]
    assert charts.query("chart == 'too_low'").statistic.tolist() == approx(expected)


def test_the_chart_of_extreme_risks_tries_a_slope_of_seven_tenths(watch, make_log):
    log = make_log(1, error=lambda log: -0.6 * (log.x + 2))
    centre = np.average(log.x, weights=log.risk * (1 - log.risk))
    other = expit(centre + 0.7 * (log.x - centre))
    ratio = np.where(log.died, other / log.risk, (1 - other) / (1 - log.risk))

    charts = watch(log, as_of=END).charts

    assert np.log(ratio).sum() > 0
    assert charts.query("chart == 'too_extreme'").statistic.item() == approx(np.log(ratio).sum())


@pytest.mark.parametrize(
    ("chart", "error", "size"),
    [
        ("too_low", lambda x: math.log(2), 2),
        ("too_high", lambda x: -math.log(2), 0.5),
        ("too_extreme", lambda x: -0.5 * (x + 1.7), 0.5),
    ],
)
def test_each_drift_is_named_dated_and_sized(watch, make_log, chart, error, size):
    result = watch(make_log(monthly=2_000, error=lambda log: (log.month >= 6) * error(log.x)), as_of=END)

    alarm = result.alarms.query("chart == @chart").iloc[0]
    assert (alarm.period, alarm.since, result.status) == ("2024-07", "2024-07", 5)
    assert alarm.lower < size < alarm.upper
    assert (result.alarms.chart == chart).sum() == 1


def test_a_model_that_holds_has_an_empty_frame_of_alarms(watch, make_log):
    result = watch(make_log(), by="sex", site="site")

    assert result.alarms.empty
    assert {"model", "by", "level", "chart", "period", "since"} <= set(result.alarms)
    assert result.status == 0


def test_drift_in_one_site_is_laid_to_that_site(watch, make_log):
    log = make_log(error=lambda log: (log.month >= 4) * (log.site == "C") * 1.0)

    alarms = watch(log, site="site").alarms

    assert set(alarms.level.dropna()) == {"C"}


def test_a_standing_error_alarms_only_without_a_baseline(watch, make_log):
    log = make_log(24, 1_000, error=lambda log: 0.3 + 0.3 * (log.sex == "f"))

    assert watch(log, by="sex").status == 5
    assert watch(log, by="sex", baseline_until=END).status == 0


def test_the_null_is_the_baselines_logistic_recalibration(watch, make_log):
    log = make_log(7, 3_000, error=lambda log: 0.3 - 0.2 * log.x)
    baseline, later = log[log.month < 6], log[log.month == 6]
    fit = LogisticRegression(tol=1e-9).fit(baseline[["x"]], baseline.died, 1e9)  # weights drown the penalty

    charts = watch(log, baseline_until="2024-06-30", as_of=END).charts

    assert charts.expected[0] == approx(fit.predict_proba(later[["x"]])[:, 1].sum(), rel=1e-3)


def test_chance_differences_between_the_baselines_groups_do_not_make_risks_look_too_extreme(watch):
    events = {"A": (30, 20, 20, 20), "B": (10, 20, 20, 20)}
    log = pd.concat([by_month(*monthly, n=100).assign(site=site) for site, monthly in events.items()])

    charts = watch(log, site="site", baseline_until="2024-01-31", as_of=END).charts

    # Everyone has the same risk, so there is no slope that could have fallen.
    assert charts.query("chart == 'too_extreme'").statistic.tolist() == approx([0] * 9, abs=1e-9)


def test_a_fall_in_the_slope_is_measured_against_the_baselines_slope(watch, make_log):
    log = make_log(8, 40_000, error=lambda log: np.where(log.month < 6, -0.4, -0.7) * (log.x + 2))

    alarm = watch(log, by="sex", baseline_until="2024-06-30").alarms.query("chart == 'too_extreme'").iloc[0]

    assert alarm.estimate == approx(0.3 / 0.6, abs=0.08)


def test_a_shorter_baseline_gives_higher_limits(watch, make_log):
    log = make_log(24)

    def last_limit(rows, **keys):
        return watch(rows, **keys).charts.query("chart == 'too_low'").limit.tail(6).mean()

    short, long = (last_limit(log[log.month >= first], baseline_until=END) for first in (11, 0))
    assert short > 2 * long > 2 * last_limit(log[log.month >= 12])


def test_treatment_that_works_alarms_unless_it_is_declared(watch, make_log):
    log = make_log(error=lambda log: -2.0 * (log.risk > 0.15))
    log["statin"] = np.where(log.risk > 0.15, "yes", "no")
    log.loc[log.statin.eq("yes") & (log.index % 5 == 0), "died"] = np.nan

    assert "too_high" in set(watch(log, missing="drop").alarms.chart)
    result = watch(log, treated="statin", as_of=END)
    assert result.alarms.empty
    assert result.flow.query("reason == 'treated'").patients.item() == (log.statin == "yes").sum()


def test_a_floor_alarms_when_it_is_broken_even_from_the_baseline_on(watch, make_log):
    keys = {"operating_point": 0.1, "baseline_until": "2024-03-31"}  # sensitivity 0.70, and ppv 0.20

    assert watch(make_log(), require=["sensitivity >= 0.6", "ppv >= 0.15"], **keys).alarms.empty
    alarms = watch(make_log(), require=["sensitivity >= 0.85", "ppv >= 0.3"], **keys).alarms
    assert dict(zip(alarms.chart, alarms.floor, strict=True)) == {"sensitivity": 0.85, "ppv": 0.3}
    assert (alarms.estimate == alarms.observed / alarms.among).all()


def test_many_patients_show_a_small_shortfall_from_a_floor(watch):
    log = by_month(*[2_900] * 6, n=10_000, risk=0.29)

    assert watch(log, operating_point=0.2, require="ppv >= 0.3").alarms.chart.tolist() == ["ppv"]


def test_watching_goes_on_after_duration(watch, make_log):
    alarms = watch(make_log(error=lambda log: 1.0 * (log.month >= 9)), duration=3).alarms

    assert alarms.query("chart == 'too_low'").period.tolist() == ["2024-10"]


def test_a_model_that_breaks_down_into_zeros_alarms(watch, make_log):
    log = make_log()
    log.loc[log.month >= 8, "risk"] = 0

    assert watch(log).alarms.query("chart == 'too_low'").period.tolist() == ["2024-09"]


def test_each_model_has_its_own_charts_and_gaps(watch, make_log):
    log = make_log()
    log["new"] = expit(logit(log.risk) - 1).where(log.month >= 6)

    result = watch(log, risk=["risk", "new"])

    assert set(result.alarms.model) == {"new"}
    assert result.charts.groupby("model").period.min().to_dict() == {"risk": "2024-01", "new": "2024-07"}


FULL = {
    "by": "sex",
    "site": "site",
    "baseline_until": "2024-03-17",
    "outcome_window": 30,
    "operating_point": 0.1,
    "require": "sensitivity >= 0.75",
    "duration": 4,
}


@pytest.mark.parametrize("day", ["2024-05-29", "2024-07-31", "2024-09-14", "2024-10-30"])
def test_a_longer_file_changes_nothing_in_the_past(watch, make_log, day):
    log = make_log(error=lambda log: 0.9 * (log.month >= 4))
    log.loc[(log.month >= 8) & (log.index % 4 == 0), "site"] = "A"
    log.loc[(log.month >= 9) & (log.index % 7 == 0), "sex"] = None
    then = log[log.seen <= day].copy()
    then.loc[(then.seen > then.seen.max() - pd.Timedelta(days=30)) & (then.died == 0), "died"] = np.nan

    earlier, later = watch(then, **FULL), watch(log.sample(frac=1, random_state=1), **FULL)

    last = earlier.charts.period.max()
    assert last < later.charts.period.max()
    assert len(earlier.alarms) or day < "2024-07"
    for table, column in (("charts", "period"), ("alarms", "period"), ("estimates", "level")):
        past = getattr(later, table).query(f"{column} <= @last").reset_index(drop=True)
        assert_frame_equal(getattr(earlier, table), past, rtol=1e-12, atol=1e-14)


def test_a_count_is_as_many_rows(watch, make_log):
    log = make_log().assign(risk=lambda log: log.risk.round(1))[["seen", "risk", "died"]]
    tally = log.value_counts().reset_index()

    assert_frame_equal(watch(tally, count="count").charts, watch(log).charts, check_exact=True)


def test_each_period_is_described_as_a_validation_would(watch, make_log):
    log, measures = make_log(3), ["sensitivity", "ppv", "net_benefit"]
    keys = {"operating_point": 0.1, "bootstrap": 50, "harm": {"risk": 0.01}}
    whole = bedside.validate(
        log[log.month == 1], outcome="died", risk="risk", thresholds=0.1, **keys
    ).estimates

    found = watch(log, **keys).estimates.query("level == '2024-02'").set_index("measure").loc[measures]

    expected = whole.query("model == 'risk'").set_index("measure").loc[measures]
    assert_frame_equal(found[["estimate", "lower", "upper"]], expected[["estimate", "lower", "upper"]])
