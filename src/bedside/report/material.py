"""What a validation's three reports share, made once for them all."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from bedside.report.blocks import Block, Bullets, Document, Heading, Paragraph, Strong, Table, Text
from bedside.report.case import Case, cases_of, short
from bedside.report.explorer import explorer
from bedside.report.figures import MOST_TOGETHER, Figures
from bedside.report.reading import Reading
from bedside.report.words import sample, terms

_MOST_CASES = 12


class Material:
    def __init__(self, reading: Reading) -> None:
        self.reading, self.study, self.figures = reading, reading.study, Figures(reading)
        self.every = cases_of(reading)
        self.lead = self.every[0]
        """The model under study, in the main cohort."""
        self.main = [case for case in self.every if case.cohort == self.lead.cohort][:MOST_TOGETHER]
        """The models that are set out in detail, in that cohort."""
        models = {case.model for case in self.main}
        self.cases = [case for case in self.every if case.model in models][:_MOST_CASES]
        """Those models in as many cohorts as keep a report readable."""

    @cached_property
    def explorer(self) -> list[Block]:
        return explorer(self.cases)

    @property
    def intended_use(self) -> Paragraph:
        """For the short reports."""
        use = short(self.study.about.get("intended_use", ""), 240)
        return Paragraph([Strong("Intended use. "), use] if use else "")

    def document(self, kind: str, blocks: Iterable[Block | None], page_limit: int | None = None) -> Document:
        reading, count = self.reading, len(self.reading.models)
        names = terms.listed(case.name for case in self.main) if count < 3 else f"{count} prediction models"
        title = reading.study.about.get("title", "").strip() or f"Evaluation of {names}"
        population, version = terms.about(reading, "population"), terms.about(reading, "model_version")
        size = sample.size(self.lead)
        if len(reading.cohorts) > 1:
            size = (
                f"{self.lead.setting}: {size}"
                if page_limit and "n" in reading.measures
                else sample.total(reading)
            )
        parts = (terms.capital(population), size, version and f"Model version {version}")
        return Document(
            short(title, 140) if page_limit else title,
            _shown(blocks),
            subtitle=" · ".join(filter(None, parts)),
            kind=kind,
            compact=page_limit is not None,
            page_limit=page_limit,
            footer=f"Made with bedside {reading.tables.version} from data {reading.tables.data_sha256[:12]}.",
        )


def _shown(blocks: Iterable[Block | None]) -> list[Block]:
    return [block for block in blocks if block is not None and not _is_blank(block)]


def _is_blank(block: Block) -> bool:
    if isinstance(block, Paragraph):
        return not block.text
    return (isinstance(block, Table) and not block.rows) or (isinstance(block, Bullets) and not block.items)


def section(title: str, blocks: Iterable[Block | None], anchor: str = "") -> list[Block]:
    """A heading and its blocks; nothing if they have nothing to show."""
    shown = _shown(blocks)
    return [Heading(title, anchor=anchor), *shown] if shown else []


def paragraph(*sentences: str) -> Paragraph:
    return Paragraph(terms.joined(*sentences))


def note(*sentences: str) -> Paragraph:
    return Paragraph(terms.joined(*sentences), "note")


def said_of(cases: Sequence[Case], case: Case, *sentences: str) -> Paragraph:
    """Sentences about one case, under its name where there are others."""
    text = terms.joined(*sentences)
    return Paragraph([Strong(f"{case.title}. "), text] if text and len(cases) > 1 else text)


def bullets(items: Iterable[Text]) -> Bullets:
    return Bullets([item for item in items if item])
