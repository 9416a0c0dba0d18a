"""Would using a model do more good than harm?"""

from collections.abc import Sequence

from bedside.report.blocks import Callout, Tone
from bedside.report.case import Case
from bedside.report.words import benefit, requirements, sample, terms
from bedside.report.words.terms import joined, ranges

ASK_FOR_RANGE = "For a verdict, state the thresholds: the risks at which a reasonable person might act."


_BRIEFS: dict[str, tuple[str, Tone]] = {
    "better": ("better", "good"),
    "worse": ("worse", "bad"),
    "same": ("the same", "neutral"),
    "unsure": ("cannot tell", "unsure"),
    "chance": ("may be chance", "unsure"),
}


def too_few(case: Case) -> str:
    n, events = (case.sample.value(measure).estimate for measure in ("n", "events"))
    return "too few patients without the event to tell" if n - events < events else "too few events to tell"


def _at(span: str, *, terse: bool) -> str:
    return f"at {span}" if terse else f"at {'thresholds' if ' ' in span else 'a threshold'} of {span}"


def headline(case: Case, *, terse: bool = False) -> str:
    """The verdict in a phrase, to follow the model's name and a colon."""
    if case.cohort is None and case.reading.hidden_cohorts:
        return "no verdict, since every cohort is too small to show"
    better, worse = (ranges(case.findings("net_benefit", kind), 2) for kind in ("better", "worse"))
    good, verdict = f"more good than harm {_at(better, terse=terse)}", case.finding("verdict")
    thresholds = case.reading.study.curve_thresholds
    default = "treating " + " or ".join(terms.defaults(case, thresholds[0], thresholds[-1]))
    higher = ranges(case.findings("net_benefit", "higher"), 2)
    return {
        "useful": good,
        "partly_useful": good if terse else f"{good}; no clear gain elsewhere",
        "mixed": f"{good}; harm at {worse}",
        "borderline": f"a gain only at {better}, which may be chance"
        + (f"; harm at {worse}" if worse else ""),
        "harmful": f"more harm than good {_at(worse, terse=terse)}",
        "no_better": f"no better than {default}" + (f", and worse at {worse}" if worse else ""),
        "too_few": too_few(case) + (f"; harm at {worse}" if worse else ""),
        "untested": (f"ahead of {default} at {higher}" if higher else f"not ahead of {default}")
        + "; no verdict without resamples",
        "no_range": "no verdict without a range of thresholds",
        "undefined": "no verdict, since its benefit cannot be estimated",
    }.get(verdict, "no verdict, since the measures that it needs were not computed")


def tone(case: Case) -> Tone:
    """Good only where benefit is shown at the threshold in use, in new patients, and nothing does better."""
    verdict, standing = case.finding("verdict"), "" if case.point is None else standing_at(case, case.point)
    if verdict in ("", "no_range", "untested"):
        return "neutral"
    if verdict == "harmful" or standing == "worse":
        return "bad"
    shown = verdict == "useful" or (verdict == "partly_useful" and standing == "better")
    outdone = benefit.behind_practice(case) or any(
        row.threshold == case.point for row in case.findings("comparison", "worse")
    )
    doubts = outdone or case.findings("slip") or case.in_development or requirements.caveat(case)
    return "good" if shown and standing in ("", "better") and not doubts else "unsure"


def standing_at(case: Case, threshold: float) -> str:
    """Against the better default. Findings cover only the stated thresholds, not one between them."""
    if threshold in case.reading.study.curve_thresholds:
        rows = case.findings("net_benefit")
        return next((str(row.finding) for row in rows if row.low <= threshold <= row.high), "")
    gain = case.value("net_benefit_gain", threshold)
    if not gain.has_interval:
        return ""
    sure = case.finding("verdict") != "too_few"
    return "better" if sure and gain.lower > 0 else "worse" if sure and gain.upper < 0 else "unsure"


def by_chance(case: Case) -> str:
    """Where it is ahead at some thresholds, but not clearly enough for the number that were tried."""
    lucky = case.finding("verdict") in ("borderline", "harmful") and case.findings("net_benefit", "better")
    return "When several thresholds are tried, a gain this slight can arise by chance." if lucky else ""


def out_of_fold(case: Case) -> str:
    return "Its figures are cross-validated, not from new patients." if case.out_of_fold else ""


def flattered(case: Case) -> str:
    if case.in_development:
        return "The model was developed on these patients, so these figures flatter it."
    if case.kind == "marker":
        return f"The risks of {case.name} were fitted to these same patients, so its figures are apparent."
    return ""


def flattered_rivals(cases: Sequence[Case]) -> str:
    """For a table in which markers stand beside the first case, whose own verdict would say so."""
    names = terms.listed(case.brief_name for case in cases[1:] if case.kind == "marker")
    return f"Risks for {names} were fitted to these same patients, which is flattering." if names else ""


def callout(case: Case, paragraphs: Sequence[str]) -> Callout:
    ask = ASK_FOR_RANGE if case.finding("verdict") == "no_range" else ""
    caveats = joined(by_chance(case), requirements.caveat(case), flattered(case), out_of_fold(case), ask)
    texts = [*paragraphs, caveats]
    return Callout(f"{case.title}: {headline(case)}", [text for text in texts if text], tone(case))


def plain_callout(case: Case) -> Callout:
    small = case.finding("verdict") == "too_few"
    rough = f"With {sample.size(case).replace(', ', ' and ')}, the figures below are rough." if small else ""
    behind = benefit.plain_margin(case) and benefit.behind_practice(case)
    practice = "At that threshold, current practice, as stated, does more good." if behind else ""
    return callout(
        case, [joined(benefit.plain_margin(case), benefit.plain_comparison(case), practice, rough)]
    )


def elsewhere(cases: Sequence[Case], most: int) -> list[str]:
    """The first case's model in the other cohorts but the development set, with any harm first."""
    others = [case for case in cases[1:] if case.model == cases[0].model and not case.in_development]
    others.sort(key=lambda case: tone(case) != "bad")
    return [f"In {terms.place(case)}: {headline(case)}." for case in others[:most]]


def brief(case: Case, threshold: float) -> tuple[str, Tone]:
    """How it stands against the better default at one threshold, in a word or two."""
    standing = standing_at(case, threshold)
    lucky = standing == "better" and by_chance(case)
    return _BRIEFS.get("chance" if lucky else standing, ("not judged", "neutral"))
