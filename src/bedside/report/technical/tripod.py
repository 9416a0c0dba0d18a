"""Where the report answers each item of TRIPOD+AI. The topics are paraphrased."""

from collections.abc import Iterator

from bedside.report.blocks import Block, Link, Span, Table, Text
from bedside.study import Study

BY_AUTHOR = "To be provided by the author"
# Number, topic, and what answers it: sections, or `about.KEY`. With "+", the author has more to add.
_ITEMS = (
    ("1", "Title", "about.title"),
    ("2", "Abstract", ""),
    ("3a", "Clinical context and rationale", ""),
    ("3b", "Target population and intended purpose", "about.intended_use"),
    ("3c", "Known health inequalities", ""),
    ("4", "Objectives", ""),
    ("5a", "Sources of data", "about.data +"),
    ("5b", "Dates of the data", ""),
    ("6a", "Setting and centres", "sites +"),
    ("6b", "Eligibility", ""),
    ("6c", "Treatments received", ""),
    ("7", "Preparation of the data", ""),
    ("8a", "Outcome and horizon", "about.event +"),
    ("8b", "Assessors of the outcome", ""),
    ("8c", "Blinding of the outcome's assessment", ""),
    ("9b", "Definition of the predictors", ""),
    ("9c", "Assessors of the predictors", ""),
    ("10", "Sample size", ""),
    ("11", "Missing data", "patients"),
    ("12d", "Methods for heterogeneity across clusters", "methods"),
    ("12e", "Measures of performance", "methods"),
    ("12f", "Methods of model updating", ""),
    ("12g", "How predictions were calculated", ""),
    ("13", "Class imbalance", ""),
    ("14", "Equity between groups", "subgroups +"),
    ("16", "Differences between development and evaluation data", ""),
    ("17", "Ethical approval", ""),
    ("18a", "Funding", ""),
    ("18b", "Conflicts of interest", ""),
    ("18c", "Protocol", ""),
    ("18d", "Registration", ""),
    ("18e", "Data sharing", ""),
    ("18f", "Code sharing", "record +"),
    ("19", "Patient and public involvement", ""),
    ("20a", "Flow of participants", "patients"),
    ("20b", "Characteristics of participants", "characteristics"),
    ("20c", "Comparison with the development data", "characteristics"),
    ("21", "Participants and events in each analysis", "patients"),
    ("23a", "Performance, with intervals", "value calibration discrimination subgroups"),
    ("23b", "Heterogeneity across clusters", "sites"),
    ("24", "Results of model updating", ""),
    ("25", "Interpretation", "verdict +"),
    ("26", "Limitations", ""),
    ("27c", "Next steps", ""),
)


def checklist(study: Study, sections: dict[str, str]) -> Iterator[Block]:
    """`sections` are the titles of those that the report has, by anchor."""
    places: dict[str, Span] = {anchor: Link(title, anchor) for anchor, title in sections.items()}
    places |= {f"about.{key}": places.get("use", "") for key, text in study.about.items() if text}
    if study.about.get("title"):
        places["about.title"] = "Title"
    applies = {"12d": "sites" in sections, "20c": bool(study.development)}
    rows: list[list[Text]] = []
    for item, topic, answers in _ITEMS:
        found = [places[name] for name in answers.split() if name in places and applies.get(item, True)]
        where = [part for place in found for part in (", ", place)][1:]
        rest = [f"; the rest {BY_AUTHOR.lower()}"] if "+" in answers else []
        rows.append([item, topic, [*where, *rest] if found else BY_AUTHOR])
    source = (
        "This table points to what the report can supply for each item of TRIPOD+AI (Collins et al., BMJ "
        "2024;385:e078378). It is an aid to writing, and no claim that the guideline is met. Items for model "
        "development alone (9a, 12a to 12c, 15, 22, 27a and 27b) are left out."
    )
    yield Table("", ["Item", "Topic", "Where"], rows, "lll", source)
