"""A model's net benefit against its rivals: where it is higher, and by how much."""

from collections.abc import Sequence
from typing import NamedTuple

from bedside.report import numbers
from bedside.report.case import CURRENT_PRACTICE, Case
from bedside.report.reading import Row
from bedside.report.words import terms
from bedside.report.words.terms import ranges

MEANING = "Net benefit is the events found, less the false alarms weighted by the odds of the threshold."
POINTWISE = (
    "Intervals are {} confidence intervals. Each holds at one threshold (pointwise), not over a whole range."
)


_PLAIN = {
    "better": "does more good than",
    "worse": "does less good than",
    "same": "does as much good as",
    "unsure": "cannot be told from",
}


_STANDINGS = {
    "better": "higher at {}",
    "worse": "lower at {}",
    "higher": "higher at {}",
    "lower": "lower at {}",
    "same": "the same at {}",
    "undefined": "undefined at {}",
    "unsure": "too close to tell at {}",
}


class Margin(NamedTuple):
    """A difference in net benefit that is worth giving."""

    at: str
    value: numbers.Value
    rival: str


def _standings(rows: Sequence[Row]) -> str:
    kinds = {kind: found for kind in _STANDINGS if (found := [row for row in rows if row.finding == kind])}
    # What cannot be told comes last, and is not worth a list of its stretches.
    scattered = len(kinds.get("unsure", ())) > 1
    return "; ".join(
        "too close to tell elsewhere"
        if scattered and kind == "unsure"
        else _STANDINGS[kind].format(ranges(found))
        for kind, found in kinds.items()
    )


def against_defaults(case: Case) -> str:
    rows = case.findings("net_benefit")
    if not rows:
        return ""
    whom = terms.defaults(case, rows[0].low, rows[-1].high)
    rival = terms.strategy(case.reading, whom[0])
    if len(whom) > 1:
        rival = "the better of treating everyone and treating no one"
    return f"Against {rival}, net benefit is {_standings(rows)}."


def against_comparator(case: Case) -> str:
    rows = case.findings("comparison")
    if not rows or case.comparator is None:
        return ""
    return f"Against {case.comparator.brief_name}, net benefit is {_standings(rows)}."


def _quotable(case: Case) -> bool:
    """Is `case.middle` the study's own choice, or at least the middle of a range that it states?"""
    return case.point is not None or bool(case.reading.study.thresholds)


def _margin(case: Case, found: Margin) -> str:
    _, value, rival = found
    if not value.estimate and not value.has_interval:
        return f"equalled that of {rival}"
    if value.lower <= 0 <= value.upper:
        difference = numbers.per_1000(value, terms.ci(case.reading))
        return f"could not be told from that of {rival}: a difference of {difference} per 1,000"
    verb, sign = ("exceeded", 1) if value.estimate >= 0 else ("fell short of", -1)
    return (
        f"{verb} that of {rival} by {numbers.per_1000(value.times(sign), terms.ci(case.reading))} per 1,000"
    )


def _overstates(case: Case, value: numbers.Value) -> bool:
    """An interval from a handful of events can look decisive, and is not."""
    return case.finding("verdict") == "too_few" and not value.lower <= 0 <= value.upper


def _gain(case: Case, threshold: float) -> Margin | None:
    """Over the better default."""
    gain = case.value("net_benefit_gain", threshold)
    if not gain.known or not case.finding("verdict") or _overstates(case, gain):
        return None
    rival = terms.strategy(case.reading, terms.defaults(case, threshold)[0])
    return Margin(numbers.risk(threshold), gain, rival)


def _lead(case: Case, threshold: float) -> Margin | None:
    """Over the comparator."""
    other, difference = case.comparator, case.difference("net_benefit", threshold)
    if other is None or not difference.known or _overstates(case, difference):
        return None
    if threshold == case.point and other.point not in (None, threshold):
        return None  # two net benefits at two exchange rates do not subtract
    return Margin(numbers.risk(threshold), difference, other.brief_name)


def margin(case: Case) -> str:
    found = _gain(case, case.middle) if _quotable(case) else None
    return f"At the {found.at} threshold, net benefit {_margin(case, found)}." if found else ""


def margin_over_comparator(case: Case) -> str:
    found = _lead(case, case.middle) if _quotable(case) else None
    return f"At {found.at}, net benefit {_margin(case, found)}." if found else ""


def _signed(value: numbers.Value) -> str:
    return "+" * (value.estimate > 0) + numbers.per_1000(value)


def brief_margin(case: Case, *, over_comparator: bool = False) -> str:
    """At the operating point: "At 10%, +14 (4 to 25) per 1,000 against treating everyone"."""
    found = None if case.point is None else (_lead if over_comparator else _gain)(case, case.point)
    return f"At {found.at}, {_signed(found.value)} per 1,000 against {found.rival}." if found else ""


def brief_gain(case: Case, threshold: float) -> str:
    """For a table's cell."""
    found = _gain(case, threshold)
    return _signed(found.value) if found else numbers.EMPTY


def _beside_practice(case: Case) -> list[numbers.Value]:
    return [one.value("net_benefit", case.middle) for one in (case, case.of(CURRENT_PRACTICE))]


def behind_practice(case: Case) -> bool:
    own, theirs = _beside_practice(case)
    return theirs.estimate > (own.upper if own.has_interval else own.estimate)


def against_practice(case: Case) -> str:
    """Current practice is an outside figure with no interval, so the two are set side by side."""
    own, theirs = _beside_practice(case)
    if not (own.known and theirs.known and _quotable(case)):
        return ""
    below = theirs.estimate < (own.lower if own.has_interval else own.estimate)
    standing = "does better" if behind_practice(case) else "does worse" if below else "is close"
    return (
        f"At {numbers.risk(case.middle)}, current practice, as stated, {standing}: its net benefit is "
        f"{numbers.per_1000(theirs)} per 1,000, against {numbers.per_1000(own)}."
    )


def plain_margin(case: Case) -> str:
    """The same for readers who do not know net benefit."""
    found = _gain(case, case.middle)
    if not found or case.finding("verdict") in ("no_range", "too_few"):
        return ""
    at, gain, rival = found
    at += ", for example" * (case.point is None and len(case.reading.study.curve_thresholds) > 1)
    if not gain.estimate and not gain.has_interval:
        return f"At {at}, using it is no different from {rival}."
    if gain.lower <= 0 <= gain.upper:
        loss, most = numbers.rough(-1000 * gain.lower), numbers.rough(1000 * gain.upper)
        return (
            f"At {at}, the data cannot tell it from {rival}: after allowing for false alarms, it may be "
            f"better by up to {most} events per 1,000 patients, or worse by up to {loss}."
        )
    size = numbers.per_1000(gain.times(1 if gain.estimate > 0 else -1), "plausibly")
    return (
        f"At {at}, after allowing for false alarms, using it in place of {rival} is like "
        f"{'finding' if gain.estimate > 0 else 'missing'} {size} more events per 1,000 patients."
    )


def plain_comparison(case: Case) -> str:
    threshold, other = case.middle, case.comparator
    if other is None or case.finding("verdict") in ("no_range", "too_few") or other.point != case.point:
        return ""
    rows = (row for row in case.findings("comparison") if row.low <= threshold <= row.high)
    standing = next((_PLAIN.get(row.finding) for row in rows), None)
    return f"At that threshold, it {standing} {other.brief_name}." if standing and plain_margin(case) else ""
