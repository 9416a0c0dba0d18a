"""Sample sizes, against Riley's example, sums by hand, and studies simulated at the size that is given."""

import math

import numpy as np
import pytest
from scipy import integrate, special, stats

from bedside import InputError, sample_size
from bedside.stats.intervals import wilson

Z = 1.959963984540054
RILEY = {"prevalence": 0.43, "auc": 0.77, "risk_beta": (1.33, 1.75)}
WIDTHS = {"oe_width": 0.22, "slope_width": 0.3, "auc_width": 0.1}
BETA = {"risk_beta": (1.33, 1.75), "threshold": 0.3}


def test_rileys_example_needs_423_949_and_347_patients():
    plan = sample_size(**RILEY, **WIDTHS)

    assert list(plan.criteria["measure"]) == ["oe_ratio", "calibration_slope", "auc"]
    assert list(plan.criteria["patients"]) == [423, 949, 347]
    assert (plan.patients, plan.events, plan.disagreements) == (949, 408, ())
    assert str(plan).startswith("The validation needs 949 patients, with about 408 events.")


@pytest.mark.parametrize(("a", "b"), [(1.33, 1.75), (0.05, 0.05), (0.3, 200), (500, 20)])
def test_the_slopes_integral_is_the_closed_form_of_a_beta_distribution(a, b):
    # Weighted by r(1 - r), the risks are beta(a + 1, b + 1), whose logit's variance is a sum of trigammas.
    information = a * b / ((a + b) * (a + b + 1)) * special.polygamma(1, [a + 1, b + 1]).sum()

    plan = sample_size(risk_beta=(a, b), slope_width=0.1)

    assert plan.patients == pytest.approx((2 * Z / 0.1) ** 2 / information, abs=1)


def test_the_aucs_size_is_the_first_at_which_newcombes_error_is_small_enough():
    def width(n):
        return 2 * Z * math.sqrt(0.09 * (1 + (n / 2 - 1) * (0.1 / 1.1 + 0.9 / 1.9)) / (n * n * 0.05 * 0.95))

    n = sample_size(prevalence=0.05, auc=0.9, auc_width=0.08).patients

    assert width(n) <= 0.08 < width(n - 1)


def test_net_benefit_takes_stated_rates():
    plan = sample_size(prevalence=0.2, threshold=0.2, sensitivity=0.8, specificity=0.6, net_benefit_width=0.2)

    # A false positive trades at 1, so the variance is 0.16 / 0.2 + 0.24 / 0.8 + 0.16 / 0.16.
    assert plan.patients == math.ceil(2.1 * (Z / 0.1) ** 2)


def test_uniform_risks_have_the_rates_and_auc_of_their_triangles():
    stated = {"prevalence": 0.5, "auc": 5 / 6, "sensitivity": 1 - 0.3**2, "specificity": 1 - 0.7**2}
    keys = {"threshold": 0.3, "auc_width": 0.02, "net_benefit_width": 0.02}

    assert list(sample_size(risk_beta=(1, 1), **keys).criteria["patients"]) == pytest.approx(
        list(sample_size(**stated, **keys).criteria["patients"]), abs=1
    )


def test_without_a_distribution_the_slope_takes_the_logit_normal_of_that_prevalence_and_auc():
    logits = np.linspace(-14, 10, 20_001)
    density = stats.norm.pdf(logits, -2, 1.5)
    cases, controls = density * special.expit(logits), density * special.expit(-logits)
    prevalence = integrate.trapezoid(cases, logits)
    below = integrate.cumulative_trapezoid(controls, logits, initial=0)
    auc = integrate.trapezoid(cases * below, logits) / (prevalence * (1 - prevalence))

    matched = sample_size(prevalence=prevalence, auc=auc, slope_width=0.1)

    assert matched.patients == pytest.approx(
        sample_size(logit_normal=(-2, 1.5), slope_width=0.1).patients, abs=1
    )
    assert "mean -2 and SD 1.5" in " ".join(matched.assumptions)


@pytest.mark.parametrize(("key", "value", "implied"), [("prevalence", 0.2, "0.5"), ("auc", 0.7, "0.833")])
def test_a_figure_that_the_distribution_contradicts_is_named(key, value, implied):
    plan = sample_size(risk_beta=(1, 1), oe_width=0.2, **{key: value})

    (disagreement,) = plan.disagreements
    assert f"`{key}` is {value}" in disagreement
    assert f"gives {implied}." in disagreement
    assert "disagree" in str(plan)


@pytest.mark.parametrize(
    ("rate", "bound", "power"), [(0.95, 0.9, 0.8), (0.99, 0.95, 0.9), (0.8, 0.5, 0.8), (0.999, 0.6, 0.5)]
)
def test_a_requirement_keeps_its_power_from_the_given_events_on_and_lacks_it_just_before(rate, bound, power):
    def chance_of_met(events):
        found = np.arange(events + 1)
        return stats.binom.pmf(found, events, rate)[wilson(found / events, events, Z).lower >= bound].sum()

    plan = sample_size(prevalence=0.1, sensitivity=rate, require=f"sensitivity >= {bound}", power=power)

    assert plan.patients == 10 * plan.events
    assert (
        chance_of_met(plan.events - 1) < power <= min(map(chance_of_met, range(plan.events, 3 * plan.events)))
    )


def test_a_specificity_requirement_counts_patients_without_the_event():
    by_cases = sample_size(prevalence=0.2, sensitivity=0.9, require="sensitivity >= 0.8")
    by_controls = sample_size(prevalence=0.8, specificity=0.9, require="specificity >= 0.8")

    assert by_controls.patients == by_cases.patients


def test_without_loss_the_simulation_agrees_with_the_formulas():
    keys = {**BETA, "oe_width": 0.1, "net_benefit_width": 0.1, "require": "sensitivity >= 0.8"}

    simulated, exact = (list(sample_size(**keys, censoring=c).criteria["patients"]) for c in (0, None))

    assert simulated == pytest.approx(exact, rel=0.02)


def kaplan_meier(event, included):
    """The risk by the last time in each row, whose patients are in time order."""
    at_risk = np.cumsum(included[:, ::-1], axis=1)[:, ::-1]
    return 1 - np.prod(1 - (event & included) / np.maximum(at_risk, 1), axis=1)


@pytest.mark.parametrize("key", ["oe_width", "net_benefit_width"])
def test_censored_studies_of_the_given_size_scatter_as_widely_as_was_asked(key):
    plan = sample_size(**BETA, censoring=0.5, **{key: 0.2})
    random, shape = np.random.default_rng(7), (2000, plan.patients)
    risk = random.beta(1.33, 1.75, shape)
    onset = random.exponential(size=shape) / -np.log1p(-risk)
    time = np.minimum(onset, np.minimum(random.exponential(size=shape) / math.log(2), 1))
    risk, event = (np.take_along_axis(x, time.argsort(axis=1), 1) for x in (risk, onset == time))

    observed, ppv = kaplan_meier(event, risk >= 0), kaplan_meier(event, risk >= 0.3)
    benefit = (risk >= 0.3).mean(axis=1) * (ppv - (1 - ppv) * 0.3 / 0.7)
    estimates = np.log(observed) if key == "oe_width" else benefit / observed

    assert 2 * Z * estimates.std() == pytest.approx(0.2, rel=0.06)
    assert event.sum(axis=1).mean() == pytest.approx(plan.events, rel=0.02)


def test_a_seed_fixes_the_simulation_and_censoring_costs_patients():
    def patients(censoring, seed):
        return sample_size(**RILEY, **WIDTHS, censoring=censoring, seed=seed).criteria["patients"]

    assert patients(0.4, 1).equals(patients(0.4, 1))
    assert list(patients(0.4, 2)) == pytest.approx(list(patients(0.4, 1)), rel=0.03)
    assert (patients(0.4, 1) > 1.1 * patients(0, 1)).all()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"prevalence": 0.2}, "how precise"),
        ({"oe_width": 0.2}, "Give `prevalence`"),
        ({"prevalence": 43, "oe_width": 0.2}, "write 0.43"),
        ({"prevalence": 0.2, "slope_width": 0.3}, "Give `auc`"),
        ({"prevalence": 0.2, "net_benefit_width": 0.2}, "needs `threshold`"),
        ({**RILEY, "logit_normal": (0, 1), "oe_width": 0.2}, "only one"),
        ({"risk_beta": 2, "oe_width": 0.2}, "two numbers"),
        ({"risk_beta": [2], "oe_width": 0.2}, "two numbers"),
        ({**RILEY, "require": "auc >= 0.7"}, "sensitivity or specificity"),
        ({**RILEY, "require": "sensitivity >= 0.9"}, "that you expect"),
        ({**BETA, "require": "sensitivity >= 0.9"}, "expected sensitivity is 0.86"),
        ({"risk_beta": (1, 200), "threshold": 0.5, "net_benefit_width": 0.2}, "hardly a patient"),
        ({"logit_normal": (-25, 1), "oe_width": 0.2}, "billion"),
        ({"logit_normal": (-9, 1), "oe_width": 0.2, "censoring": 0.1}, "simulation needs"),
    ],
)
def test_a_plan_that_cannot_be_worked_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        sample_size(**keys)


def test_a_simulated_net_benefit_rests_on_the_risks_and_not_on_a_stated_sensitivity():
    plan = {"prevalence": 0.3, "auc": 0.6, "net_benefit_width": 0.2, "sensitivity": 0.9, "censoring": 0.2}

    assert not any("Sensitivity" in line for line in sample_size(**plan, threshold=0.3).assumptions)
    with pytest.raises(InputError, match="hardly a patient reaches"):
        sample_size(**plan, threshold=0.95)
