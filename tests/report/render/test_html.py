import json

import jinja2
import pytest

from bedside.report import blocks as b
from bedside.report.render.html import render_html
from tests.report.render.samples import AWKWARD, document, every_block, figure, wide_table

PHONE = {"width": 360, "height": 700}


@pytest.fixture
def explorer(monkeypatch):
    """An interactive block whose template shows its data's label."""
    script = """<output></output><script>document.querySelector("#{{ id }} output").textContent =
        JSON.parse(document.getElementById("{{ id }}-data").textContent).label;</script>"""
    packaged = jinja2.PackageLoader.get_source

    def get_source(loader, environment, name):
        return (script, None, None) if name == "echo.html" else packaged(loader, environment, name)

    monkeypatch.setattr(jinja2.PackageLoader, "get_source", get_source)
    return b.Interactive("echo.html", {"label": AWKWARD})


def test_users_text_stays_text_with_no_error_and_no_request(open_page):
    page = open_page(render_html(every_block(AWKWARD)))

    assert page.locator("body").text_content().count(AWKWARD) == 19
    assert page.title() == AWKWARD
    assert page.get_by_role("img").get_attribute("aria-label") == f"A falling line for {AWKWARD}"


def test_the_same_figure_twice_shares_no_id_and_every_reference_resolves(open_page):
    curve = figure('id="a" url(#b)')
    page = open_page(render_html(document(curve, curve)))

    ids = page.eval_on_selector_all("[id]", "all => all.map(one => one.id)")
    used = page.eval_on_selector_all("use", "all => all.map(one => one.href.baseVal.slice(1))")
    assert len(ids) == len(set(ids))
    assert used
    assert set(used) <= set(ids)
    assert page.get_by_text('id="a" url(#b)').count() == 2


def test_figures_and_tables_are_numbered_apart_in_reading_order(open_page):
    blocks = [figure(), b.Columns([[wide_table(1)], [figure()]]), figure(caption=""), wide_table(1)]
    page = open_page(render_html(document(*blocks)))

    assert page.locator(".number").all_inner_texts() == ["Figure 1.", "Table 1.", "Figure 2.", "Table 2."]


def test_the_contents_lead_to_each_section_even_when_titles_repeat(open_page):
    page = open_page(render_html(document(*[b.Heading("年齢")] * 5)))

    links = page.eval_on_selector_all("nav a", "all => all.map(one => one.hash.slice(1))")
    assert links == page.eval_on_selector_all("h2", "all => all.map(one => one.id)")
    assert len(set(links)) == 5


def test_on_a_phone_a_wide_table_scrolls_and_the_page_does_not(open_page):
    blocks = [wide_table(12), b.Paragraph("x" * 200), figure(width="half"), figure(width="half")]
    page = open_page(render_html(document(*blocks)), viewport=PHONE)

    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert page.locator(".scroll").evaluate("table => table.scrollWidth") > PHONE["width"]


def test_on_a_phone_a_wide_figure_with_no_narrow_drawing_scrolls_and_says_so(open_page):
    page = open_page(render_html(document(figure())), viewport=PHONE)

    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert page.get_by_role("img").bounding_box()["width"] > 600
    assert page.get_by_text("Scroll sideways").is_visible()


@pytest.mark.parametrize("scripts", [True, False])
def test_a_folded_wide_table_is_printed_whole(open_page, pdf_pages, scripts):
    page = open_page(render_html(document(wide_table(14, folded=True))), java_script_enabled=scripts)

    assert not page.get_by_text("Row000").first.is_visible()
    printed = " ".join(pdf_pages(page.pdf(format="A4")))
    assert printed.count("(0.891 to 0.933)") == 14 * 3


def test_an_interactive_block_gets_its_data_unchanged(open_page, explorer):
    page = open_page(render_html(document(explorer)))

    assert page.locator("main").inner_text() == AWKWARD
    assert json.loads(page.locator("#interactive-data").text_content()) == explorer.data


def test_without_javascript_and_in_print_an_interactive_block_is_left_out(open_page, explorer):
    html = render_html(document(explorer, b.Paragraph("Without a script")))
    printed = open_page(html)
    printed.emulate_media(media="print")

    assert printed.locator("main").inner_text() == "Without a script"
    assert open_page(html, java_script_enabled=False).locator("main").inner_text() == "Without a script"
