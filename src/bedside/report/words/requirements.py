"""The study's requirements, and whether they hold."""

from bedside.report import numbers
from bedside.report.blocks import Status
from bedside.report.case import Case, cases_of
from bedside.report.reading import Reading, Row
from bedside.report.words import terms

STATUSES = {
    "not_met": Status("not met", "bad"),
    "inconclusive": Status("not shown", "unsure"),
    "met": Status("met", "good"),
}
MEANING = (
    "A requirement is met, or not met, only if its whole interval says so; otherwise it is not shown. "
    "A subgroup decides only where it fails after Holm's adjustment for the number of subgroups."
)


def _bound(reading: Reading, row: Row) -> tuple[bool, float]:
    claim = next(claim for claim in reading.study.requirements if claim.text == row.requirement)
    return claim.at_least, claim.bound


def claim(reading: Reading, row: Row) -> str:
    """Such as "sensitivity at least 95%"."""
    (at_least, bound), unit = _bound(reading, row), reading.measures[row.measure].unit
    limit = numbers.stated(100 * bound) + "%" if unit == "share" else numbers.stated(bound)
    if unit == "per_patient":
        limit = f"{numbers.stated(1000 * bound)} per 1,000"
    return f"{terms.measure(reading, row.measure)} at {'least' if at_least else 'most'} {limit}"


def figure(reading: Reading, row: Row) -> str:
    """With enough digits to tell each limit from the bound."""
    text = terms.written(reading, row.measure, terms.value_of(row), apart_from=[_bound(reading, row)[1]])
    text += " per 1,000" if reading.measures[row.measure].unit == "per_patient" else ""
    return text + {"out_of_bag": ", out of bag", "apparent": ", apparent"}.get(row.basis, "")


def decisive(reading: Reading) -> list[Row]:
    """The rows that set the status, the worst first."""
    rows = [row for row in reading.requirements if row.decisive]
    return sorted(
        rows, key=lambda row: (list(STATUSES).index(row.status), row.cohort == reading.study.development)
    )


def subjects(reading: Reading, rows: list[Row]) -> list[str]:
    """Whom each row is about: the model and cohort, where there are several, and the subgroup."""
    cases = cases_of(reading)
    names = []
    for row in rows:
        case = next(case for case in cases if case.owns(row))
        whose = case.brief_title if row.model and len(reading.models) > 1 else case.setting
        names.append(", ".join(filter(None, (whose, terms.group(reading, row) if row.by else ""))))
    return names


def outcomes(reading: Reading, most: int) -> dict[str, list[tuple[str, str, str]]]:
    """The worst rows by claim, each as its status, whom it is about, and the evidence."""
    rows = decisive(reading)[:most]
    found: dict[str, list[tuple[str, str, str]]] = {}
    for row, subject in zip(rows, subjects(reading, rows), strict=True):
        value = terms.value_of(row)
        evidence = figure(reading, row) if value.known else "no estimate"
        if value.known and not value.has_interval and row.status == "inconclusive":
            evidence += " and no interval"
        entry = (STATUSES[row.status].text, subject or "all patients", evidence)
        found.setdefault(claim(reading, row), []).append(entry)
    return found


def sentences(reading: Reading, most: int) -> list[str]:
    said = [
        f'Requirement "{name}": '
        + "; ".join(f"{status} for {whom}, with {evidence}" for status, whom, evidence in entries)
        + "."
        for name, entries in outcomes(reading, most).items()
    ]
    return [*said, *filter(None, [others(decisive(reading)[most:])])]


def others(rows: list[Row]) -> str:
    """A count of the rows for which there is no room."""
    # In a count, "not shown" would read as "left out".
    words = {name: status.text for name, status in STATUSES.items()} | {"inconclusive": "inconclusive"}
    counts = {text: sum(row.status == name for row in rows) for name, text in words.items()}
    tally = terms.listed(f"{count:,} {text}" for text, count in counts.items() if count)
    return f"Further checks of requirements: {tally}." if rows else ""


def hidden_failures(reading: Reading) -> str:
    rows = [row for row in reading.hidden_failures if row.status == "not_met"] or reading.hidden_failures
    claims = terms.listed((f'"{claim(reading, row)}"' for row in rows), 2)
    return (
        f"Requirement {claims}: {STATUSES[rows[0].status].text} in a group too small to show." if rows else ""
    )


def caveat(case: Case) -> str:
    """For the verdict, which must not read as a pass where a requirement fails."""
    reading = case.reading
    rows = [row for row in reading.requirements if row.decisive and row.status != "met" and case.owns(row)]
    failed = [row for row in rows if row.status == "not_met"]
    if row := next(iter(failed or rows), None):
        where = f" in {terms.group(reading, row)}" if row.by else ""
        more = f" It fails {numbers.counted(len(failed) - 1, 'other check')}." if len(failed) > 1 else ""
        verb = "does not meet" if failed else "is not shown to meet"
        said = f'It {verb} the requirement "{claim(reading, row)}"{where}.{more}'
    else:
        judged = {row.model for row in reading.requirements} - {""}
        exempt = bool(judged) and case.model not in judged and not case.compared_with
        said = "As the comparator, it is not judged by the requirements." * exempt
    hidden = any(case.owns(row) for row in reading.hidden_failures)
    return terms.joined(said, "It fails a requirement in a group too small to show." * hidden)


def failing_groups(case: Case) -> list[Row]:
    return [row for row in case.reading.requirements if row.by and row.decisive and case.owns(row)]
