"""The blocks that every report is written in, once, whatever its format.

Every string is plain text and is never parsed as markup, so users' labels need no escaping. Emphasis is data:
`Paragraph(["It finds ", Strong("95 in 100"), "."])`. Numbers arrive already formatted.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal, TypeAlias

from bedside.report import style

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Drawing

Tone: TypeAlias = Literal["good", "bad", "unsure", "neutral"]
Width: TypeAlias = Literal["full", "half"]


@dataclass(frozen=True)
class Strong:
    """Words in bold."""

    text: str


@dataclass(frozen=True)
class Link:
    """Words that lead to the heading of the same document with this anchor; plain if there is none."""

    text: str
    anchor: str


@dataclass(frozen=True)
class Status:
    """A few words such as "met" or "not shown", in the colour and with the symbol of their tone."""

    text: str
    tone: Tone


Span: TypeAlias = str | Strong | Link | Status
Text: TypeAlias = Span | Sequence[Span]


@dataclass(frozen=True)
class Heading:
    """A section's title. A long document lists those of level 1 in its table of contents."""

    text: str
    level: Literal[1, 2] = 1
    anchor: str = ""


@dataclass(frozen=True)
class Paragraph:
    """Running text, small print (`note`), or words to be said or pasted as they stand (`quote`)."""

    text: Text
    style: Literal["body", "note", "quote"] = "body"


@dataclass(frozen=True)
class Bullets:
    """A list, numbered for references or steps."""

    items: Sequence[Text]
    numbered: bool = False


@dataclass(frozen=True)
class Callout:
    """The verdict or a warning: a headline, and any number of paragraphs under it."""

    title: str
    paragraphs: Sequence[Text] = ()
    tone: Tone = "neutral"


@dataclass(frozen=True)
class KeyFigure:
    """One big number, such as "463", and what it counts."""

    value: str
    caption: str


@dataclass(frozen=True)
class KeyFigures:
    """A row of two to five big numbers."""

    items: Sequence[KeyFigure]


@dataclass(frozen=True)
class Group:
    """A row that spans a table and names the rows under it."""

    label: str


@dataclass(frozen=True)
class Table:
    """A table, numbered if it has a caption.

    `align` has a letter per column, `l` or `r`; by default the first is left and the rest right.
    A `folded` table starts closed on a screen, and is printed in full.
    """

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Text] | Group]
    align: str = ""
    footnote: Text = ""
    folded: bool = False

    def __post_init__(self) -> None:
        widths = {len(row) for row in self.rows if not isinstance(row, Group)} | {
            len(self.align or self.header)
        }
        if widths != {len(self.header)}:
            raise ValueError(
                f"The rows and alignment of table {self.caption!r} must match its header's length."
            )


@dataclass(frozen=True)
class Figure:
    """A figure, numbered if it has a caption. `name` is its file's stem and `alt` says what it shows.

    `make` is called at most once, inside `style.journal()`, and should start from `style.new_figure`. Put the
    same block in several documents to draw it once for them all. Half-width figures that follow one another
    stand side by side. On a phone, a wide figure is drawn by `make_narrow` or, without it, scrolls sideways.
    """

    name: str
    caption: str
    alt: str
    make: Callable[[], Drawing]
    width: Width = "full"
    make_narrow: Callable[[], Drawing] | None = None

    @cached_property
    def svg(self) -> bytes:
        """The one drawing from which every format is made."""
        return style.draw_svg(self.make)

    @cached_property
    def narrow_svg(self) -> bytes:
        """Empty if there is none."""
        return style.draw_svg(self.make_narrow) if self.make_narrow else b""


@dataclass(frozen=True)
class Columns:
    """Runs of blocks side by side, in equal widths; stacked on a phone."""

    columns: Sequence[Sequence[Block]]


@dataclass(frozen=True)
class Interactive:
    """A part that only HTML can show, on a screen and with JavaScript.

    `template` is a Jinja file in `report/render/templates`, which gets `data` and a unique `id`. Its
    script finds its markup in the element with that id, and `data` as JSON in the element `<id>-data`.
    `data` holds no NaN.
    """

    template: str
    data: object


Block: TypeAlias = (
    Heading | Paragraph | Bullets | Callout | KeyFigures | Table | Figure | Columns | Interactive
)


@dataclass(frozen=True)
class Document:
    """A report. `kind` names its audience above the title, as in "Summary for clinicians".

    A `compact` one is set tighter, with no contents and no numbers on its figures and tables. The PDF
    shrinks, as far as stays legible, to fit `page_limit`; nothing is ever cut.
    """

    title: str
    blocks: Sequence[Block]
    subtitle: str = ""
    kind: str = ""
    compact: bool = False
    page_limit: int | None = None
    footer: str = ""

    @property
    def figures(self) -> list[Figure]:
        """Every figure, in reading order."""
        return [block for block in walk(self.blocks) if isinstance(block, Figure)]


def walk(blocks: Sequence[Block]) -> Iterator[Block]:
    """Every block in reading order, with those inside columns."""
    for block in blocks:
        yield block
        if isinstance(block, Columns):
            for column in block.columns:
                yield from walk(column)


def spans(text: Text) -> list[Span]:
    """Any text as a list of its spans."""
    return [text] if isinstance(text, Span) else list(text)


def plain(text: Text) -> str:
    """The words alone."""
    return "".join(span if isinstance(span, str) else span.text for span in spans(text))
