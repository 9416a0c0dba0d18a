"""Can the predicted risks be believed?"""

from bedside.report import numbers
from bedside.report.case import Case
from bedside.report.reading import Reading
from bedside.report.words.terms import joined, listed, ranges

_LEVELS = {"too_low": "Its risks run low", "too_high": "Its risks run high"}
_SPREADS = {
    "too_extreme": "Its risks are too extreme: they differ between patients more than outcomes do.",
    "too_timid": "Its risks are too alike: outcomes differ between patients more than the risks say.",
}


def level(case: Case) -> tuple[str, str]:
    """A lead such as "Its risks run low:", and the figures that follow it."""
    predicted, observed = case.value("mean_risk").estimate, case.sample.value("observed_risk").estimate
    if case.kind != "risk" or not predicted + observed >= 0:
        return "", ""
    lead = next((_LEVELS[row.finding] for row in case.findings("calibration", *_LEVELS)), "")
    total = numbers.denominator(predicted, observed)
    if lead and round(predicted * total) == round(observed * total):
        total *= 10
    seen = "an estimated " * bool(case.horizon) + numbers.frequency(observed, total)
    figures = f"predicted {numbers.frequency(predicted, total)}, and {seen} occurred."
    return f"{lead}:" if lead else "On average", f"it {figures}"


def fault(case: Case) -> str:
    """The same in one sentence, only where the risks run high or low."""
    lead, figures = level(case)
    return f"{lead} {figures}" if lead.endswith(":") else ""


def spread(case: Case) -> str:
    rows = case.findings("calibration", *_SPREADS)
    return next((_SPREADS[row.finding] for row in rows if row.estimate > 0), "")


def loose_up_to(reading: Reading) -> float:
    """A stretch that ends by this risk is not called reliable: the default margin is half of it or more."""
    return -1 if reading.study.calibration_margin else 0.1


def reliable_range(case: Case) -> str:
    rows, passed = case.findings("reliability"), case.findings("reliability", "reliable")
    if not rows:
        return ""
    if all(row.finding == "unsure" for row in rows):
        return "There are too few data to tell at which risks it is reliable."
    loose = [row for row in passed if row.high <= loose_up_to(case.reading)]
    reliable = [row for row in passed if row not in loose]
    if reliable == rows:
        return f"Its risks are reliable over the whole range seen, {ranges(rows)}."
    if reliable == rows[:1] and reliable[0].low < reliable[0].high:
        parts = [f"reliable up to about {numbers.risk(reliable[0].high)}"]
    else:
        wide = [row for row in reliable if row.low < row.high] or reliable
        parts = [f"reliable at about {ranges(wide)}"] if reliable else []
    for kind in ("too_high", "too_low"):
        if found := case.findings("reliability", kind):
            parts.append(f"{kind.replace('_', ' ')} at {ranges(found, 2)}")
    claims = "; ".join(parts) if len(parts) > 2 else listed(parts, word="but" if reliable else "and")
    return joined(
        f"Its risks are {claims}." * bool(parts),
        f"At {ranges(loose)}, risks are within 5 percentage points of what occurred, which says little "
        "when they are so low." * bool(loose),
        f"Elsewhere the data cannot tell{' how far off they are' * (not reliable)}."
        * bool(case.findings("reliability", "unsure")),
    )


def margin(reading: Reading) -> str:
    """What "reliable" means."""
    given = reading.study.calibration_margin
    points = f"{numbers.stated(100 * (given or 0.05))} percentage points"
    wider = (
        "" if given else ", or within a quarter of the risk (above 50%, of its complement) if that is more"
    )
    return f"Reliable means that the observed risk is shown to lie within {points} of the prediction{wider}."
