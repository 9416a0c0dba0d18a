"""The verdict, the author's statements and the requirements."""

from collections.abc import Iterator

from bedside.report import numbers
from bedside.report.blocks import Block, Callout, Paragraph, Status, Strong, Table
from bedside.report.case import Case
from bedside.report.material import Material, bullets, note, said_of
from bedside.report.numbers import Value
from bedside.report.reading import Reading, Row
from bedside.report.technical.tables import Rows, Sheet
from bedside.report.words import (
    benefit,
    calibration,
    groups,
    requirements,
    sample,
    slips,
    terms,
    threshold,
    verdict,
)

_MOST_CALLOUTS = 3
_MOST_ROWS = 150
_MOST_GROUPS = 40
_STATEMENTS = {"intended_use": "Purpose", "data": "Source of the data", "action": "Action on a flag"}


def verdicts(material: Material) -> Iterator[Block]:
    reading, lead, every = material.reading, material.lead, material.every
    yield from slips.callout(every)
    for case in every if len(every) <= _MOST_CALLOUTS else [lead]:
        defaults = terms.joined(benefit.against_defaults(case), benefit.margin(case))
        rival = terms.joined(benefit.against_comparator(case), benefit.margin_over_comparator(case))
        yield verdict.callout(case, [defaults, rival, benefit.against_practice(case)])
    if len(every) > _MOST_CALLOUTS:
        rows: Rows = [
            [case.title, [Status("", verdict.tone(case)), _phrase(case)]] for case in every[:_MOST_ROWS]
        ]
        yield Table("The verdict on each model", ["Model", "Verdict"], rows, "ll")
    own = terms.joined(
        calibration.fault(lead),
        calibration.reliable_range(lead),
        threshold.mostly_missed(lead),
        groups.short_in(lead, 4),
        groups.over_folds(lead),
    )
    yield bullets(
        [
            *requirements.sentences(reading, 3),
            requirements.hidden_failures(reading),
            *map(threshold.unreachable, material.cases),
            said_of(every, lead, own).text,
            threshold.choice(lead),
            threshold.none_chosen(lead) * bool(benefit.margin(lead)),
            sample.followed(lead) if lead.findings("follow_up") else "",
        ]
    )
    cut = f"Only {len(material.cases)} of the {len(every):,} analyses are set out; the saved tables hold all."
    yield note(
        sample.meanings(lead),
        benefit.MEANING if "net_benefit" in reading.measures else "",
        benefit.POINTWISE.format(terms.level(reading)),
        cut if len(every) > len(material.cases) else "",
        groups.hidden(reading),
    )


def _phrase(case: Case) -> str:
    apparent = " (apparent)" if verdict.flattered(case) else ""
    return terms.joined(f"{terms.capital(verdict.headline(case))}{apparent}.", requirements.caveat(case))


def intended_use(material: Material) -> Iterator[Block]:
    about = {
        key: text for key, text in material.study.about.items() if key not in ("title", "currency") and text
    }
    for key in sorted(about, key=lambda key: key != "intended_use"):
        name = _STATEMENTS.get(key, terms.capital(key.replace("_", " ")))
        yield Paragraph([Strong(f"{name}: "), about[key]])
    if about:
        yield note("These are the author's statements.")


def requirements_met(material: Material) -> Iterator[Block]:
    reading = material.reading
    if failure := requirements.hidden_failures(reading):
        yield Callout(failure, tone="bad")
    yield _judged(reading, "Requirements", requirements.decisive(reading), _MOST_ROWS, requirements.MEANING)
    others = [row for row in reading.requirements if not row.decisive]
    most = len(others)
    if most > _MOST_GROUPS:  # pages of them would bury the few that are not met
        others.sort(key=lambda row: row.status != "not_met")
        most = min(_MOST_GROUPS, sum(row.status == "not_met" for row in others))
    chance = "These do not decide the status: no failure among them is shown after adjustment."
    yield _judged(reading, "Requirements in the other groups", others, most, chance, folded=True)
    if others and not most:
        yield note(requirements.others(others))


def _judged(
    reading: Reading, caption: str, rows: list[Row], most: int, *notes: str, folded: bool = False
) -> Table:
    sheet, shown = Sheet(reading), rows[:most]
    tested = any(row.p_adjusted >= 0 for row in shown)
    subjects = requirements.subjects(reading, shown)
    for requirement in dict.fromkeys(row.requirement for row in shown):
        own = [
            (row, name) for row, name in zip(shown, subjects, strict=True) if row.requirement == requirement
        ]
        sheet.add(
            (
                [
                    name or "All patients",
                    requirements.STATUSES[row.status],
                    requirements.figure(reading, row) + sheet.marks(Value(note=row.note)),
                    *[numbers.p_value(row.p_adjusted)] * tested,
                ]
                for row, name in own
            ),
            terms.capital(requirements.claim(reading, own[0][0])),
        )
    header = ["For", "Status", f"Estimate ({terms.ci(reading)})", *["Adjusted p"] * tested]
    align = "llrr"[: len(header)]
    return sheet.table(caption, header, requirements.others(rows[most:]), *notes, align=align, folded=folded)
