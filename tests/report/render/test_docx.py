import io

import docx

from bedside.report import blocks as b
from bedside.report.render.docx import render_docx
from tests.report.render.samples import AWKWARD, INTERVAL, document, every_block, figure, wide_table


def reopened(report):
    return docx.Document(io.BytesIO(render_docx(report)))


def test_users_text_stays_text():
    word = reopened(every_block(AWKWARD))

    assert "".join(word.element.xpath("//w:t/text()")).count(AWKWARD) == 17
    assert word.sections[0].footer.paragraphs[0].text.startswith(AWKWARD)


def test_headings_lists_and_captions_have_words_own_styles():
    word = reopened(document(b.Heading("A"), b.Heading("B", 2), b.Bullets(["C"]), figure()))

    assert [(p.style.name, p.text) for p in word.paragraphs if p.text] == [
        ("Title", "Report"),
        ("Heading 1", "A"),
        ("Heading 2", "B"),
        ("List Bullet", "C"),
        ("Caption", "Figure 1. Decision curve"),
    ]


def test_a_table_is_a_real_table_whose_header_repeats():
    [table] = reopened(document(wide_table(1, rows=1))).tables

    assert [[cell.text for cell in row.cells] for row in table.rows] == [
        ["Measure", "Model00"],
        ["Row000", INTERVAL],
    ]
    assert [bool(row._tr.xpath("w:trPr/w:tblHeader")) for row in table.rows] == [True, False]


def test_a_picture_has_its_text_alternative():
    assert reopened(document(figure())).element.xpath("//wp:docPr/@descr") == ["A falling line for PSA"]


def test_every_cell_ends_in_a_paragraph_as_word_demands():
    word = reopened(document(b.Columns([[wide_table(1)], [], [b.KeyFigures([b.KeyFigure("1", "one")])]])))

    assert word.element.xpath("//w:tc")
    assert word.element.xpath("//w:tc[not(*[last()][self::w:p])]") == []


def test_in_a_table_too_wide_for_one_line_every_interval_stands_under_its_estimate():
    rows = [["Long", *[INTERVAL] * 6], ["Short", *["1 (0 to 2)"] * 6]]
    [table] = reopened(document(b.Table("", [*"abcdefg"], rows))).tables

    assert {cell.text.count("\n(") for row in table.rows[1:] for cell in row.cells[1:]} == {1}


def test_a_table_that_is_scaled_to_fit_is_not_also_continued():
    for digits in range(1, 9):
        rows = [["A label that is long enough to wrap", "9" * digits, *[INTERVAL] * 5]]
        assert len(reopened(document(b.Table("", [*"abcdefg"], rows))).tables) == 1


def test_a_page_breaks_between_a_long_tables_groups():
    rows = [row for name in "abcdef" for row in (b.Group(name), ["x", "1"], ["y", "2"])]
    [table] = reopened(document(b.Table("", ["", "n"], rows))).tables

    kept = [bool(row._tr.xpath(".//w:keepNext")) for row in table.rows[1:]]
    assert kept == [True, True, False] * 6
