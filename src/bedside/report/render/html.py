"""A document as one HTML file that asks for nothing else."""

from __future__ import annotations

import re
from functools import cache

import jinja2
from markupsafe import Markup, escape

from bedside.report import style
from bedside.report.blocks import Document
from bedside.report.render.outline import Node, outline
from bedside.report.render.widths import INTERVAL, LONGEST_WORD, P_VALUE, WORD_PIECE

_TAG = re.compile(r'<[^>]*(?: id="|#)[^>]*>')
_ID = re.compile(r'( id="|href="#|url\(#)')
_UNUSED = re.compile(r'<style.*?</style>|(?<=<g) id="[a-zA-Z0-9.]+_\d+"', re.DOTALL)
_LONG_DECIMALS = re.compile(r"(\.\d\d)\d+")
_WRAPPED = re.compile(rf"({INTERVAL}|[!-~]{{{LONGEST_WORD + 1},}})")
_PATH = re.compile(r'<path d="[^"]*"')


def render_html(document: Document) -> bytes:
    """The document as a page that reads without JavaScript, prints, and fits a phone."""
    template = _environment().get_template("report.html")
    return template.render(
        doc=outline(document, for_phones=True), colors=style.COLORS, tones=style.TONES
    ).encode()


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["inline_svg"] = _inline_svg
    environment.filters["breaks"] = _breaks
    environment.filters["whole_p_values"] = _whole_p_values
    environment.policies["json.dumps_kwargs"] = {"allow_nan": False, "separators": (",", ":")}
    return environment


def _breaks(text: str) -> Markup:
    """A crowded cell's text, which wraps before an interval rather than inside it, and inside a long word."""
    pieces = []
    for index, piece in enumerate(_WRAPPED.split(text)):
        if index % 2 == 0:
            pieces.append(_whole_p_values(piece))
        elif re.fullmatch(INTERVAL, piece):
            pieces.append(Markup('<span class="interval">{}</span>').format(piece))
        else:
            pieces.append(Markup("<wbr>").join(re.findall(WORD_PIECE, piece)))
    return Markup().join(pieces)


def _whole_p_values(text: str) -> Markup:
    pieces = re.split(f"({P_VALUE})", text)
    whole = Markup('<span class="whole">{}</span>')
    return Markup().join(whole.format(piece) if index % 2 else piece for index, piece in enumerate(pieces))


def _inline_svg(figure: Node, drawing: str) -> Markup:
    """A drawing, with ids of its own, no style that would reach the page, and a text alternative."""
    attributes, _, body = figure[drawing].partition("<svg ")[2].partition(">")
    view = attributes.partition('viewBox="')[2].partition('"')[0]
    # Only tags are rewritten: between them stand the users' labels.
    body = _TAG.sub(
        lambda tag: _ID.sub(rf"\g<1>{figure['id']}{'n' * (drawing != 'svg')}.", tag[0]), _UNUSED.sub("", body)
    )
    body = _PATH.sub(lambda path: _LONG_DECIMALS.sub(r"\1", path[0]), body)
    return Markup(f'<svg viewBox="{view}" role="img" aria-label="{escape(figure["alt"])}">{body}')
