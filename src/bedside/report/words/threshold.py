"""What happens at a threshold, and how it was chosen."""

from bedside.report import numbers
from bedside.report.case import Case
from bedside.report.cells import Cells, Patients
from bedside.report.numbers import risk
from bedside.report.reading import Reading
from bedside.report.words import terms
from bedside.report.words.terms import joined, listed

_RULES = {
    "youden": "for the highest Youden index",
    "top_left": "as the point nearest the ROC curve's top left",
    "min_errors": "for the fewest errors",
    "max_odds_ratio": "for the highest odds ratio",
    "min_cost": "for the lowest cost",
    "constrained": "to meet the constraints",
    "confident": "to meet the constraints with confidence",
}
_CONSTRAINTS = {
    "min_sensitivity": "sensitivity at least {}",
    "min_specificity": "specificity at least {}",
    "min_ppv": "positive predictive value at least {}",
    "max_flagged": "at most {} flagged",
    "max_false_alarms": "at most {} false alarms a month",
}
NONE_CHOSEN = "No threshold has been chosen."
CENSORED = (
    "Events are estimated from follow-up times, and so can outnumber those seen. Their total can differ a "
    "little between thresholds and models."
)


def _where(case: Case, threshold: float) -> str:
    """Such as "At 10%, Model" or, for a yes/no test, its name alone."""
    return case.brief_name if case.kind == "test" else f"At {risk(threshold)}, {case.brief_name}"


def burden(case: Case, cells: Cells) -> str:
    return f"Of {cells.total} patients like these, expect {terms.event(case)} in {cells.events.words}."


def outcome(case: Case, threshold: float, cells: Cells) -> str:
    return (
        f"{_where(case, threshold)} flags {cells.flagged.words}: it finds {cells.tp.words}, misses "
        f"{cells.fn.words}, and flags {cells.fp.words} without the event."
    )


def finds(case: Case, threshold: float) -> str:
    found = case.value("sensitivity", threshold)
    if not found.known:
        return ""
    total = numbers.denominator(found.estimate)
    low, high = (numbers.number(limit * total, apart_from=[total]) for limit in (found.lower, found.upper))
    limits = f" (plausibly {low} to {high})" if found.has_interval else ""
    return f"Of those with the event, it finds {numbers.frequency(found.estimate)}{limits}."


def false_alarms(case: Case, threshold: float) -> str:
    screened, free = (
        case.value(f"false_alarms_per_1000_{of}", threshold) for of in ("screened", "nonevents")
    )
    if not (screened.known and free.known):
        return ""
    return (
        f"False alarms: {numbers.rough(screened.estimate)} per 1,000 patients screened, which is "
        f"{numbers.rough(free.estimate)} per 1,000 patients without the event."
    )


def mostly_missed(case: Case) -> str:
    for row in case.findings("events", "mostly_unflagged"):
        if case.at is None:
            return f"At thresholds of {risk(row.threshold)} or more, it misses most events."
        at = "" if case.kind == "test" else f" at the {risk(row.threshold)} threshold"
        whom = "calls low risk" if case.kind == "test" or row.threshold <= 0.5 else "does not flag"
        return f"Most events ({numbers.percent(row.estimate, 0)}) fall among those it {whom}{at}."
    return ""


def _weighing(threshold: float) -> str:
    worth = (1 - threshold) / threshold
    if worth < 1:
        return f"one false alarm as {numbers.rough(1 / worth)} missed events"
    return f"one missed event as {numbers.rough(worth)} false alarm{'s' * (numbers.rough(worth) != '1')}"


def exchange_rate(case: Case) -> str:
    point = case.point or 0
    return f"A threshold of {risk(point)} counts {_weighing(point)}." if 0 < point < 1 else ""


def costs_disagree(case: Case) -> str:
    """Where they weigh the two errors differently, the cheapest strategy need not do the most good."""
    implied, point = case.sample.value("cost_threshold").estimate, case.point or 0
    if (
        not (0 < point < 1 and 0 < implied < 1)
        or 0.8 < point * (1 - implied) / (implied * (1 - point)) < 1.25
    ):
        return ""
    return (
        f"The costs count {_weighing(implied)}, but the threshold counts {_weighing(point)}. The verdict "
        "follows the threshold, so the cheapest strategy need not be the one that it favours."
    )


def _more(change: Patients, things: str) -> str:
    one = things.replace("events", "event").replace("alarms", "alarm").replace("patients", "patient")
    if not change.whole:
        return f"{'about ' * change.is_trace}as many {things}"
    return f"{change} {'more' if change.whole > 0 else 'fewer'} {one if abs(change.whole) == 1 else things}"


def trade(case: Case, mine: Cells, theirs: Cells) -> str:
    """Such as "707 fewer patients flagged and 45 more events missed"."""
    # With censoring, only the events found add up with the false alarms to those flagged.
    events = _more(mine.tp.minus(theirs.tp), "events found")
    if case.horizon is None:
        events = _more(mine.fn.minus(theirs.fn), "events missed")
    flagged = _more(mine.flagged.minus(theirs.flagged), "patients flagged")
    return f"{flagged} and {events}"


def _rate(x: float) -> str:
    return numbers.stated(float(f"{x:.2g}"))


def reclassification(case: Case) -> str:
    """The trade against the comparator, beside the exchange rate that the threshold implies."""
    other, threshold = case.comparator, case.middle
    if other is None:
        return ""
    own = threshold if case.point is None or other.point is None else other.point
    # Among a handful of events, the rounded counts would not bear out the rate that follows them.
    total = case.crowd * (10 if case.sample.value("observed_risk").estimate * case.crowd < 50 else 1)
    mine, theirs = case.cells(threshold, total), other.cells(own, total)
    if mine is None or theirs is None:
        return ""
    at = f" at its own {risk(own)}" if own != threshold else ""
    opening = (
        f"Using {case.brief_name} at {risk(threshold)} in place of {other.brief_name}{at} means "
        f"{trade(case, mine, theirs)} per {mine.total}."
    )
    found, alarms = mine.tp.exact - theirs.tp.exact, mine.fp.exact - theirs.fp.exact
    if found * alarms < 1e-9 or not 0 < threshold < 1:
        return opening
    rate = _rate(alarms / found)
    price = f"adds {rate} false alarms for each further event found"
    if found < 0:
        price = f"spares {rate} false alarms for each further event missed"
    balance = found - alarms * threshold / (1 - threshold)
    side = "is even" if abs(balance) < 1e-9 else f"favours {(case if balance > 0 else other).brief_name}"
    before = ", before the harm of testing" if case.harm != other.harm else ""
    worth = _rate((1 - threshold) / threshold)
    return (
        f"{opening} That {price}, where the threshold counts one event as {worth} false alarms. "
        f"On these estimates the trade {side}{before}."
    )


def constraints(reading: Reading) -> str:
    return listed(
        _CONSTRAINTS[key].format(numbers.stated(bound) if key == "max_false_alarms" else risk(bound))
        for key, bound in reading.study.constraints.items()
    )


def rule(case: Case) -> str:
    """How a rule chose the operating point; empty if the study states it."""
    point = case.reading.study.operating_point
    return _RULES.get(str(point.get(case.model or "") if isinstance(point, dict) else point), "")


def unreachable(case: Case) -> str:
    if not case.findings("threshold", "unreachable", "comparator_short"):
        return ""
    sure = " with confidence" if case.value("cutoff_constrained").known else ""
    return f"No threshold of {case.title} meets the constraints{sure} ({constraints(case.reading)})."


def first_cohort(reading: Reading) -> str:
    return "earlier cohort" if reading.study.split_date else "development set"


def none_chosen(case: Case) -> str:
    """A rule that found no threshold has its own sentence."""
    return NONE_CHOSEN if case.point is None and case.finding("threshold") != "not_chosen" else ""


def choice(case: Case, *, plain: bool = False) -> str:
    """How a rule chose the threshold, and what to expect of it in other patients."""
    standing = case.finding("threshold")
    if standing == "not_chosen":
        return "The rule for choosing a threshold found none."
    if case.point is None or not standing.startswith("chosen"):
        return ""
    chosen = joined(f"The threshold of {risk(case.point)} was chosen", "" if plain else rule(case))
    if standing == "chosen_in_development":
        return f"{chosen} in the {first_cohort(case.reading)}."
    opening = f"{chosen} on these same patients, so its figures are {'flattering' if plain else 'apparent'}."
    found, cleared = (case.value(f"out_of_bag_{name}", case.point) for name in ("sensitivity", "specificity"))
    if not found.known:
        return opening
    if plain:
        return f"{opening} In new patients, expect it to find {numbers.frequency(found.estimate)} events."
    return (
        f"{opening} Out of bag, the rule's mean sensitivity is {numbers.share(found, terms.ci(case.reading))}"
        + (f" and specificity {numbers.share(cleared)}." if cleared.known else ".")
    )


def cutoff(case: Case, x: float) -> str:
    """A marker's cut-offs are on its own scale."""
    return numbers.stated(float(f"{x:.4g}")) if case.kind == "marker" else risk(x)


def confident_cutoff(case: Case) -> str:
    met, sure = case.value("cutoff_constrained"), case.value("cutoff_confident")
    if not met.known or "cutoff_confident" not in case.reading.measures:
        return ""
    confidence = f"with {terms.level(case.reading)} confidence"
    held = f"{cutoff(case, sure.estimate) if sure.known else 'no cut-off'} does so {confidence}"
    return (
        f"A cut-off of {cutoff(case, met.estimate)} meets the constraints ({constraints(case.reading)}) in "
        f"these patients; {held}."
    )


def implied_by_costs(case: Case) -> str:
    implied = case.sample.value("cost_threshold")
    if not implied.known:
        return ""
    in_use = "" if case.point is None else f"; the one in use is {risk(case.point)}"
    return f"The costs imply a threshold of {risk(float(f'{implied.estimate:.2g}'))}{in_use}."


def cheapest(case: Case) -> str:
    """Where risks are off, the implied threshold is not the cheapest one."""
    found = case.value("cutoff_min_cost")
    if not found.known or case.kind != "risk":
        return ""
    return (
        "The implied threshold holds for risks that are right: in these patients, the cheapest cut-off for "
        f"{case.name} was {cutoff(case, found.estimate)}."
    )
