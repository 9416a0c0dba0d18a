"""The author's names for things, and the pieces that sentences are made of."""

import re
from collections.abc import Iterable, Sequence

from bedside.report import numbers
from bedside.report.case import Case, cohort_title, short
from bedside.report.numbers import Value
from bedside.report.reading import Reading, Row

_LONGEST_PHRASE = 80
_THREE_DECIMALS = ("auc", "harrell_c", "uno_c", "brier", "log_loss", "average_precision", "idi", "ici")
_ERRORS = ("e50", "e90", "emax", "ece")


def about(reading: Reading, key: str, default: str = "") -> str:
    return short(reading.study.about.get(key, ""), _LONGEST_PHRASE) or default


def event(case: Case) -> str:
    """Such as "relapse within 5 years"."""
    name = about(case.reading, "event", "the event")
    return (
        name if case.horizon is None or "within" in name else f"{name} within {case.duration(case.horizon)}"
    )


def place(case: Case) -> str:
    """Its setting, for the middle of a sentence: "the Oxford cohort"."""
    named = case.cohort and cohort_title(case.reading, case.cohort).endswith("cohort")
    return "the " * bool(named and not case.setting.lower().startswith("the ")) + case.setting


def strategy(reading: Reading, whom: str) -> str:
    """Such as "treating no one" or "a biopsy for everyone"."""
    action = about(reading, "action")
    return f"{action} for {whom}" if action and whom == "everyone" else f"treating {whom}"


def defaults(case: Case, *thresholds: float) -> list[str]:
    """Whom it is best to treat without a model, at these thresholds: "everyone", "no one", or both."""
    treat_all = case.of("treat_all")
    pays = {treat_all.value("net_benefit", threshold).estimate > 0 for threshold in thresholds}
    return [whom for whom, paying in (("everyone", True), ("no one", False)) if paying in pays]


def level(reading: Reading) -> str:
    return numbers.risk(reading.study.confidence)


def ci(reading: Reading) -> str:
    return f"{level(reading)} CI"


def variable(reading: Reading, by: str) -> str:
    """The name of a column that splits the patients; for the date, that of its periods."""
    study = reading.study
    return study.period if study.period and by == study.date else short(reading.label(by), 40)


def group(reading: Reading, row: Row) -> str:
    """Such as: Breast density D; age under 50; ward "Day unit"."""
    name = short(row.level, 50)
    plain = len(name) < 3 or row.by in reading.study.cuts or name[0].isdigit() or name[0] == "("
    return f"{variable(reading, row.by)} " + (name if plain else f'"{name}"')


def measure(reading: Reading, name: str) -> str:
    """A measure's label, for the middle of a sentence."""
    label = str(reading.measures[name].label)
    proper = label[1].isupper() or not label[1].isalpha()
    named = label.startswith(("Brier", "Youden", "Matthews", "Harrell", "Uno", "Hosmer", "Spiegelhalter"))
    return label if proper or named else label[0].lower() + label[1:]


def in_prose(reading: Reading, text: str) -> str:
    """A note or a definition, in which a measure's name in backticks becomes its label."""
    return re.sub(
        r"`([^`]*)`", lambda name: measure(reading, name[1]) if name[1] in reading.measures else name[1], text
    )


def written(
    reading: Reading, name: str, value: Value, lead: str = "", *, apart_from: Sequence[float] = ()
) -> str:
    """A measure's value in its own unit, with its interval. What is per patient is written per 1,000."""
    unit = reading.measures[name].unit if name in reading.measures else ""
    if unit == "share":
        return numbers.share(value, lead, apart_from=apart_from)
    if unit == "per_patient":
        return numbers.per_1000(value, lead)
    if unit == "patients" and value.estimate % 1 == 0:
        return numbers.decimal(value, 0, lead)
    if unit == "patients" or "per_1000" in name or name.endswith("expected_cost"):
        return numbers.amount(value, lead)
    fine = name.endswith(_THREE_DECIMALS) or name in _ERRORS
    return numbers.decimal(value, 3 if fine else 2, lead, apart_from=[*apart_from, *[1] * fine])


def value_of(row: Row) -> Value:
    return Value(row.estimate, row.lower, row.upper)


def listed(items: Iterable[str], most: int = 6, word: str = "and") -> str:
    """Such as "a, b and c", or "a, b and 4 more"."""
    names = list(dict.fromkeys(items))
    if len(names) > most:
        names = [*names[:most], f"{len(names) - most:,} more"]
    comma = "; " if any(", " in name for name in names) else ", "
    return f" {word} ".join(filter(None, (comma.join(names[:-1]), *names[-1:])))


def ranges(rows: Sequence[Row], most: int = 3) -> str:
    """The stretches of risk in these findings; the widest, if there are too many."""
    widest = sorted(sorted(rows, key=lambda row: row.low - row.high)[:most], key=lambda row: row.low)
    others = [numbers.counted(len(rows) - most, "shorter stretch", "shorter stretches")] * (len(rows) > most)
    return listed([*(numbers.risks(row.low, row.high) for row in widest), *others], most + 1)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
