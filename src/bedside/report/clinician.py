"""One page for a clinician: what happens to 1,000 patients, and whether to believe the number."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from bedside.report import numbers
from bedside.report.blocks import Block, Columns, Document, Paragraph, Status, Strong, Table, Text
from bedside.report.case import CURRENT_PRACTICE, Case, short
from bedside.report.material import Material, bullets, note, paragraph, section
from bedside.report.words import (
    calibration,
    groups,
    requirements,
    sample,
    slips,
    terms,
    threshold,
    verdict,
)

_COUNTS = ("Flags", "Finds", "Misses", "False alarms")


def clinician_report(material: Material) -> Document:
    lead, reading = material.lead, material.reading
    trust, where = section("Can the number be believed?", _trust(lead)), _groups(lead)
    blocks = [
        *slips.callout(material.main, plain=True),
        verdict.plain_callout(lead),
        paragraph(*verdict.elsewhere(material.every, 2)),
        material.intended_use,
        *section(f"What happens to {lead.crowd:,} patients", _patients(material)),
        *([Columns([trust, where])] if trust and where else trust + where),
        *section("Beside the alternatives", _alternatives(material.main)),
        *section("What to say to a patient", [Paragraph(_to_a_patient(lead), "quote")]),
        note(
            sample.meanings(lead),
            "A threshold is the risk at which it is worth acting: patients at or above it are flagged.",
            threshold.exchange_rate(lead),
            f'"Plausibly" gives the {terms.level(reading)} confidence interval.',
            groups.unexamined(lead),
            sample.other_cohorts(lead),
            sample.weighted(lead),
            sample.left_out(reading),
            threshold.CENSORED if lead.horizon else "",
            "The effect of using the model on patients was not measured.",
        ),
        *material.explorer,
    ]
    return material.document("Summary for clinicians", blocks, page_limit=1)


def _counts(case: Case, at: float | None, total: int) -> list[str]:
    cells = case.cells(at, total)
    return [*map(str, (cells.flagged, cells.tp, cells.fn, cells.fp))] if cells else []


def _patients(material: Material) -> Iterator[Block]:
    case = material.lead
    cells = case.cells(case.middle)
    if cells is None:
        return
    if case.at is None:
        yield paragraph(
            threshold.burden(case, cells),
            threshold.unreachable(case),
            threshold.NONE_CHOSEN,
            f"The table shows what {case.name} would do at a few.",
        )
        rows = [[numbers.risk(at), *_counts(case, at, case.crowd)] for at in case.thresholds(5)]
        yield Table("", ["Threshold", *_COUNTS], [row for row in rows if row[1:]])
        return
    words: list[Block] = [
        paragraph(threshold.burden(case, cells), threshold.outcome(case, case.at, cells)),
        paragraph(
            threshold.finds(case, case.at), threshold.mostly_missed(case), threshold.choice(case, plain=True)
        ),
    ]
    picture = material.figures.patients(str(case.model), case.cohort) if case.crowd == 1000 else None
    yield from [Columns([[replace(picture, caption="")], words])] if picture else words


def _trust(case: Case) -> Iterator[Block]:
    if case.kind != "risk":
        gives = "a yes or a no" if case.kind == "test" else "a score"
        yield Paragraph(f"It gives {gives}, so there is no predicted risk to check.")
        return
    if case.findings("slip"):
        yield Paragraph("Not until the input has been checked.")
        return
    lead, figures = calibration.level(case)
    if lead:
        yield Paragraph(
            [
                Strong(lead) if lead.endswith(":") else lead,
                " ",
                terms.joined(figures, calibration.spread(case)),
            ]
        )
    yield paragraph(
        calibration.reliable_range(case), sample.followed(case) if case.findings("follow_up") else ""
    )


def _groups(case: Case) -> list[Block]:
    said = [
        *groups.falls_short(case, 3),
        groups.too_few(case, most=2),
        terms.joined(groups.hidden(case.reading), requirements.hidden_failures(case.reading)),
    ]
    return section("In whom does it fall short?", [bullets(said)])


def _alternatives(cases: Sequence[Case]) -> Iterator[Block]:
    lead = cases[0]
    practice = lead.of(CURRENT_PRACTICE)
    rows: list[list[Text]] = []
    for case in cases:
        at = lead.middle if case.at is None else case.at
        name = short(case.name, 36) + (
            "" if case.horizon == lead.horizon else f" ({case.duration(case.horizon or 0)})"
        )
        counts = _counts(case, at, lead.crowd) or [numbers.EMPTY] * 4
        standing = Status(*verdict.brief(case, at))
        rows.append([name, numbers.EMPTY if case.kind == "test" else numbers.risk(at), *counts, standing])
    if counts := _counts(practice, lead.middle, lead.crowd):
        rows.append([f"{practice.name}, as stated", numbers.EMPTY, *counts, "not judged"])
    if len(rows) > 1 and lead.cells(lead.middle):
        others = len(lead.reading.models) - len(cases)
        more = f"The technical report has {numbers.counted(others, 'more model')}." if others else ""
        header = [f"Per {lead.crowd:,}", "At", *_COUNTS, "Against treating all or none"]
        yield Table("", header, rows, "lrrrrrl", terms.joined(verdict.flattered_rivals(cases), more))


def _to_a_patient(case: Case) -> str:
    if not case.finding("verdict"):
        return ""
    if (
        case.findings("slip")
        or verdict.tone(case) == "bad"
        or case.finding("verdict") in ("no_better", "too_few", "borderline", "undefined")
    ):
        return (
            "“This tool has not been shown to help with the choice that we face. "
            "We will decide from your history, your examination and what matters to you.”"
        )
    flagged, clear = (case.value(name, case.at).estimate for name in ("ppv", "npv"))
    observed, event = case.sample.value("observed_risk").estimate, terms.event(case)
    if flagged + clear >= 0:
        total = numbers.denominator(flagged, 1 - clear)  # one denominator, so that the two compare
        chances = (
            f"Among people like you whom this tool flags, we expect {event} for about "
            f"{numbers.frequency(flagged, total)}; among the others, for about "
            f"{numbers.frequency(1 - clear, total)}."
        )
    elif observed >= 0:
        chances = f"Among people like you, we expect {event} for about {numbers.frequency(observed)}."
    else:
        return ""
    return f"“{chances} The tool cannot say what will happen to you, so we will decide together.”"
