"""From a plan to the patients and events that each of its criteria needs."""

import math
import textwrap
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from bedside.errors import InputError
from bedside.stats import sample_size as sizes
from bedside.stats.intervals import normal_quantile
from bedside.study.planning import Plan
from bedside.study.values import Requirement

if TYPE_CHECKING:
    from bedside.stats.sample_size_censored import Simulation

MIN_MARGIN = 0.001
MIN_SIMULATED_RISK = 0.002
PREVALENCE_TOLERANCE = 0.05
"""As a share of the rarer outcome: a size is nearly inverse to that, so it moves by as much."""
RATE_TOLERANCE = 0.05

_TITLES = {
    "oe_ratio": "O:E",
    "calibration_slope": "Calibration slope",
    "auc": "AUC",
    "standardized_net_benefit": "Standardized net benefit",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "prevalence": "Prevalence",
}


@dataclass(frozen=True, repr=False, eq=False)
class SampleSize:
    """How many patients a validation needs."""

    criteria: pd.DataFrame
    """A row per criterion: `measure`, `target`, `patients`, `events` and `method`."""
    assumptions: tuple[str, ...]
    """What the sizes rest on, whether stated or worked out."""
    disagreements: tuple[str, ...]
    """Stated figures that the risks' distribution contradicts. Empty if there is none."""

    @property
    def patients(self) -> int:
        """The answer: the most that any criterion needs."""
        return int(self.criteria["patients"].max())

    @property
    def events(self) -> int:
        """The events to expect among them, by the horizon if there is one."""
        return int(self.criteria["events"].max())

    def __repr__(self) -> str:
        names = self.criteria["measure"].map(_TITLES) + ": " + self.criteria["target"]
        pad = max(map(len, names))
        rows = zip(names, self.criteria["patients"], self.criteria["events"], strict=True)
        lines = [
            f"The validation needs {self.patients:,} patients, with about {self.events:,} events.",
            "",
            f"{'Criterion':{pad}}  {'Patients':>11}  {'Events':>9}",
            *(f"{name:{pad}}  {patients:11,}  {events:9,}" for name, patients, events in rows),
        ]
        for title, notes in (("The inputs disagree:", self.disagreements), ("Assumed:", self.assumptions)):
            if notes:
                lines += [
                    "",
                    title,
                    *(textwrap.fill(f"- {note}", 80, subsequent_indent="  ") for note in notes),
                ]
        return "\n".join(lines)


def sample_size(plan: Plan) -> SampleSize:
    planner = _Planner(plan)
    simulated = plan.censoring is not None
    rows = [
        (measure, f"interval {width:g} wide", planner.for_width(measure, width))
        for measure, width in plan.widths.items()
    ] + [
        (
            claim.measure,
            f"at least {claim.bound:g}, with {plan.power * 100:g}% power",
            planner.for_claim(claim),
        )
        for claim in plan.requirements
    ]
    measures, targets, needed = zip(*rows, strict=True)
    if not all(size <= 1e9 for size in needed):
        raise InputError(
            "No study of up to a billion patients meets the plan. Check the risks' distribution and "
            "`threshold`, or allow wider intervals."
        )
    # The rounding keeps 43 events at a prevalence of 0.43 from needing 101 patients.
    patients = [max(1, math.ceil(round(size, 6))) for size in needed]
    share = planner.simulation.seen if simulated else planner.expected("prevalence")
    criteria = pd.DataFrame(
        {
            "measure": measures,
            "target": targets,
            "patients": patients,
            "events": [round(size * share) for size in patients],
            "method": "simulation" if simulated else "formula",
        }
    )
    return SampleSize(criteria, tuple(planner.assumed.values()), planner.disagreements())


class _Planner:
    """Works out what the plan leaves unsaid, only where a criterion needs it, and records each assumption."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.z = normal_quantile(plan.confidence)
        self.assumed = {"confidence": f"Intervals are two-sided, at {plan.confidence * 100:g}%."}

    @cached_property
    def risks(self) -> sizes.Risks:
        plan = self.plan
        if plan.risk_beta:
            risks = sizes.Risks.beta(*plan.risk_beta)
            words = "risks follow beta({:g}, {:g})".format(*plan.risk_beta)
        elif plan.logit_normal:
            risks = sizes.Risks.logit_normal(*plan.logit_normal)
            words = "risks' logits are normal with mean {:g} and SD {:g}".format(*plan.logit_normal)
        elif plan.prevalence and plan.auc:
            mean, sd = sizes.matching_logit_normal(plan.prevalence, plan.auc)
            risks = sizes.Risks.logit_normal(mean, sd)
            words = (
                f"risks' logits are normal with mean {mean:.3g} and SD {sd:.3g}, which gives the stated "
                "prevalence and AUC"
            )
        else:
            raise InputError(
                "This plan depends on how widely the risks are spread. Give `auc`, or their distribution as "
                "`risk_beta` or `logit_normal`."
            )
        self.assumed["risks"] = f"The model is calibrated, and its {words}."
        return risks

    @cached_property
    def implied(self) -> dict[str, float]:
        rates = self.risks.rates(self.plan.threshold) if self.plan.threshold else {}
        return {"prevalence": self.risks.mean, "auc": self.risks.auc, **rates}

    def expected(self, key: str) -> float:
        """A figure as it is stated or, failing that, as the risks' distribution implies it."""
        stated: float | None = getattr(self.plan, key)
        value = stated or self.implied[key]
        self.assumed[key] = f"{_TITLES[key]} {value:.3g}, {'as stated' if stated else 'from those risks'}."
        return value

    @cached_property
    def simulation(self) -> "Simulation":
        # Only this needs the compiled kernels, whose import is slower than all the formulas together.
        from bedside.stats.sample_size_censored import Simulation

        if not MIN_SIMULATED_RISK <= self.risks.mean <= 1 - MIN_SIMULATED_RISK:
            raise InputError(
                f"The mean risk is {self.risks.mean:.3g}, and a simulation needs one between "
                f"{MIN_SIMULATED_RISK} and {1 - MIN_SIMULATED_RISK}. Leave out `censoring` for a lower bound."
            )
        censoring = self.plan.censoring or 0.0
        simulation = Simulation(self.risks, censoring, self.plan.seed)
        self.assumed["censoring"] = (
            f"The risk by the horizon is {self.risks.mean:.3g}. Hazards are constant. Follow-up ends at "
            f"random, before the horizon for {censoring * 100:g}% were there no event. Sizes come from "
            f"{simulation.size:,} simulated patients (seed {self.plan.seed})."
        )
        return simulation

    def for_width(self, measure: str, width: float) -> float:
        error = sizes.oe_error(width, self.z) if measure == "oe_ratio" else width / (2 * self.z)
        simulated = self.plan.censoring is not None
        figure = (
            (lambda key: self.implied[key]) if simulated else self.expected
        )  # a simulation uses no stated rate
        if measure == "standardized_net_benefit" and figure("sensitivity") < MIN_MARGIN:
            raise InputError(
                f"With these risks, hardly a patient reaches the `threshold` of {self.plan.threshold}, so "
                "there is no net benefit to measure. Check it and the risks' distribution."
            )
        if simulated:
            return self.simulation.variance(measure, self.plan.threshold) / error**2
        if measure == "calibration_slope":
            return sizes.slope_variance(self.risks) / error**2
        prevalence = self.expected("prevalence")
        if measure == "oe_ratio":
            return sizes.oe_variance(prevalence) / error**2
        if measure == "auc":
            return sizes.patients_for_auc(prevalence, self.expected("auc"), error)
        assert self.plan.threshold is not None
        rates = self.expected("sensitivity"), self.expected("specificity")
        return sizes.net_benefit_variance(prevalence, self.plan.threshold, *rates) / error**2

    def for_claim(self, claim: Requirement) -> float:
        rate = self.expected(claim.measure)
        if rate < claim.bound + MIN_MARGIN - 1e-12:
            raise InputError(
                f"The expected {claim.measure} is {rate:.4g}, so no study can count on showing "
                f"{claim.text!r}: it must be at least {MIN_MARGIN} above the bound. Lower the bound, or "
                "choose another threshold."
            )
        trials = sizes.trials_for_power(rate, claim.bound, self.plan.power, self.z)
        if self.plan.censoring is None:
            risk, inflation = self.expected("prevalence"), 1.0
        else:
            # Beyond 0.99, too few simulated patients are on the threshold's wrong side to give a variance.
            threshold = self.risks.threshold(claim.measure, min(rate, 0.99))
            risk, inflation = self.risks.mean, self.simulation.inflation(claim.measure, threshold)
        return trials * inflation / (risk if claim.measure == "sensitivity" else 1 - risk)

    def disagreements(self) -> tuple[str, ...]:
        if not (self.plan.risk_beta or self.plan.logit_normal or "risks" in self.assumed):
            return ()
        rests = "the slope's size rests" if self.plan.censoring is None else "the simulation rests"
        found = []
        for key, implied in self.implied.items():
            stated = getattr(self.plan, key)
            rarer = min(implied, 1 - implied)
            tolerance = PREVALENCE_TOLERANCE * rarer if key == "prevalence" else RATE_TOLERANCE
            if stated and abs(stated - implied) > tolerance:
                found.append(
                    f"`{key}` is {stated:g}, but the risks' distribution, on which {rests}, gives "
                    f"{implied:.3g}. Correct whichever is less sure."
                )
        return tuple(found)
