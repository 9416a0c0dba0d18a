import pandas as pd
import pytest

from bedside.report.files import report_files
from tests.report.studies import MARKUP, run, study

AUDIENCES = ("technical", "clinician", "administrator")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("results")
    study("useful").save(out, reports=True)
    return out


def figures(page):
    rows = page.locator('.explorer table[aria-label="Figures at this threshold"] tbody tr').all()
    return {row.locator("th").inner_text(): row.locator("td").inner_text() for row in rows}


def check(page, folder, model, threshold):
    table = pd.read_csv(folder / "estimates.csv")
    rows = table[(table.model == model) & table.comparator.isna() & (table.threshold == threshold)]
    saved = rows.set_index("measure").estimate
    assert page.locator(".explorer output").inner_text() == f"{threshold:.0%}"
    # The study has exactly 1,000 patients.
    for cell in ("tp", "fp", "fn", "tn"):
        assert page.locator(f'[data-cell="{cell}"]').inner_text() == f"{saved[cell]:.0f}"
        columns = page.locator(f'[data-squares="{cell}"]').get_attribute("d").split("h1v")[1:]
        assert sum(int(column.partition("h")[0]) for column in columns) == saved[cell]
    shown = figures(page)
    assert shown["Events found"].startswith(f"{saved.sensitivity:.1%} (")
    assert shown["Net benefit per 1,000"].startswith(f"{1000 * saved.net_benefit:.0f} (")
    assert shown["Flags a month"].startswith(f"{200 * saved.flagged:.0f} (")
    assert float(shown["Cost of errors a year"].replace(",", "")) == float(
        f"{2400 * saved.expected_cost:.3g}"
    )


@pytest.mark.parametrize("audience", AUDIENCES)
def test_the_slider_shows_the_numbers_of_the_saved_table(audience, folder, open_page):
    page = open_page((folder / f"{audience}.html").read_bytes())
    check(page, folder, "good", 0.2)

    slider = page.get_by_label("Threshold", exact=True)
    slider.press("ArrowRight")
    check(page, folder, "good", 0.25)

    slider.click(position={"x": slider.bounding_box()["width"] - 2, "y": 16})
    check(page, folder, "good", 0.4)

    page.get_by_label("Model", exact=True).select_option(label="weak")
    check(page, folder, "weak", 0.4)


def test_a_report_reads_without_javascript(folder, open_page):
    page = open_page((folder / "clinician.html").read_bytes(), java_script_enabled=False)
    assert "more good than harm" in page.inner_text("main")
    assert not page.locator(".explorer").is_visible()


def test_an_awkward_study_fits_a_phone_and_its_figures_have_words(open_page):
    for html in report_files(study("awkward")).values():
        page = open_page(html, viewport={"width": 360, "height": 740})
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert page.locator("svg:not([aria-label])").count() == 0


def test_the_authors_markup_stays_text(open_page):
    about = dict.fromkeys(("title", "event", "action", "currency", "funding"), MARKUP)
    result = run(
        risk=["weak", "good"],
        labels={"good": MARKUP},
        about=about,
        measures=["tp", "fp", "fn", "tn", "expected_cost"],
        cost_missed=9,
        cost_false_alarm=1,
    )
    for html in report_files(result).values():
        page = open_page(html)
        assert page.inner_text("h1") == MARKUP
        assert page.locator(".explorer option").first.text_content() == MARKUP


def test_on_a_phone_every_figure_is_read_without_zooming(open_page):
    result = run(by="sex", audience="technical", bootstrap=0)
    page = open_page(report_files(result)["technical.html"], viewport={"width": 360, "height": 700})

    drawings = page.locator("figure svg:visible")
    enlarged = drawings.evaluate_all("all => all.map(one => one.clientWidth / one.viewBox.baseVal.width)")
    assert len(enlarged) == page.locator("figure").count()
    assert min(enlarged) * 7.5 > 9.9  # the figures' type, in pixels
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.get_by_text("Scroll sideways").count() == 2  # the forest plots
