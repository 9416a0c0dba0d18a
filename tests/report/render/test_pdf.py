from bedside.report import blocks as b
from bedside.report.render.pdf import render_pdf
from tests.report.render.samples import AWKWARD, document, every_block, figure, wide_table


def lines(count):
    return [b.Paragraph(f"Line {number}.") for number in range(count)]


def test_users_text_stays_text(pdf_pages):
    [page] = pdf_pages(render_pdf(every_block(AWKWARD)))

    assert page.replace(" ", "").count(AWKWARD.replace(" ", "")) == 19


def test_a_document_shrinks_to_its_page_limit(pdf_pages):
    assert len(pdf_pages(render_pdf(document(*lines(55), compact=True)))) == 2

    [page] = pdf_pages(render_pdf(document(*lines(55), compact=True, page_limit=1)))
    assert "Line 54." in page


def test_what_cannot_fit_legibly_runs_over_and_loses_nothing(pdf_pages):
    pages = pdf_pages(render_pdf(document(*lines(120), compact=True, page_limit=1)))

    assert len(pages) > 1
    assert " ".join(pages).count("Line ") == 120


def test_a_long_table_repeats_its_header_on_numbered_pages(pdf_pages):
    pages = pdf_pages(render_pdf(document(wide_table(2, rows=100))))

    assert len(pages) == 3
    for number, page in enumerate(pages, 1):
        assert "Measure Model00 Model01" in page
        assert page.replace(" ", "").endswith(f"{number}/3")


def test_a_table_too_wide_continues_with_its_first_column(pdf_pages):
    [page] = pdf_pages(render_pdf(document(wide_table(14))))

    assert page.count("(0.891 to 0.933)") == 14 * 3
    assert page.count("Row000") == page.count("Continued") + 1 > 1


def test_a_figure_taller_than_the_page_shrinks_to_fit_it(pdf_pages):
    [page] = pdf_pages(render_pdf(document(figure(height=16))))

    assert "PSA" in page
    assert "Figure 1. Decision curve" in page


def test_a_character_that_no_font_has_leaves_the_rest_of_a_label_readable():
    assert b"LastResort" not in render_pdf(document(figure("PSA 한국어 \U00013000")))


def test_an_interactive_block_is_left_out():
    assert render_pdf(document(b.Interactive("unused.html", {}))) == render_pdf(document())
