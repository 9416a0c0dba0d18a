import re
from itertools import combinations

import pytest

from bedside.report import style
from bedside.report.figures import Figures
from bedside.report.reading import Reading
from tests.helpers import simulate
from tests.report.plots.studies import STUDIES, patients, study, validate, word_boxes


def figures_of(result):
    return Figures(Reading(result))


@pytest.mark.parametrize("name", STUDIES)
def test_no_words_overlap_or_leave_a_figure(name):
    every = figures_of(study(name)).every()
    # One of each kind is enough, where each of six models has its own.
    kinds = {figure.name.split("-m")[0]: figure for figure in every}.values()
    for figure, make in ((one, make) for one in kinds for make in (one.make, one.make_narrow) if make):
        with style.journal():
            drawing = make()
            drawing.set_dpi(144)
            boxes = [(words, box.padded(-1.5)) for words, box in word_boxes(drawing)]

        outside = [words for words, box in boxes if drawing.bbox.count_contains(box.corners()) < 4]
        clashes = [(one, other) for (one, a), (other, b) in combinations(boxes, 2) if a.overlaps(b)]
        assert (figure.name, outside, clashes) == (figure.name, [], [])
        assert not re.search(r"\b(nan|None|False)\b", " ".join([figure.caption, figure.alt, *dict(boxes)]))
    assert len({figure.name for figure in every}) == len(every) > 0


def test_a_figure_is_made_once_for_all_reports():
    figures = figures_of(study())

    assert figures.patients("new", None) is figures.patients("new", None)
    assert any(figure is figures.calibration("new", None) for figure in figures.every())


def test_what_a_result_lacks_has_no_figure():
    figures = figures_of(study("rare"))

    assert figures.incidence("new", None) is figures.patients("new", None) is None
    assert figures.differences(None) == figures.forests(None) == figures.trends(None) == []


def test_each_horizon_has_a_decision_curve_of_its_own():
    captions = [figure.caption for figure in figures_of(study("horizons")).decision_curves(None)]

    assert [caption.split(".")[0] for caption in captions] == [
        "Decision curve of new at 5 years",
        "Decision curve of soon at 2 years",
    ]


def test_names_are_safe_for_files_and_differ_where_the_models_names_differ_only_in_symbols():
    data = patients().rename(columns={"old": "../Ü x", "new": "X?"})
    figures = figures_of(validate(data, risk=["../Ü x", "X?"], bootstrap=0))

    assert [figures.risks(model, None).name for model in ("../Ü x", "X?")] == ["risks-x", "risks-x-2"]


def test_a_group_under_min_cell_is_in_no_forest_plot_and_the_caption_says_so():
    figure = figures_of(study()).forests(None)[0]

    assert b"no events" in figure.svg
    assert b"tiny" not in figure.svg
    assert "Groups of fewer than 11 patients are not shown." in figure.caption


def test_a_caption_explains_only_the_marks_that_are_drawn():
    data = patients(1200)
    data["ward"] = ((data.y == 0) & (data.index < 200)).map({True: "no events", False: "rest"})
    auc, ratio = figures_of(validate(data, by="ward", bootstrap=0)).forests(None)

    # Without events there is no AUC, and the O:E ratio is 0, beyond any logarithmic axis.
    assert ["arrow" in figure.caption for figure in (auc, ratio)] == [False, True]
    assert "hollow" not in auc.caption + ratio.caption
    assert b"Too few to tell" not in ratio.svg


def test_many_subgroups_are_split_into_forest_plots_that_each_fit_a_page():
    data = patients(1200)
    groups = {f"g{step}": data.index // step % 12 for step in range(1, 5)}
    figures = figures_of(validate(data.assign(**groups), by=list(groups), measures=["auc"], bootstrap=0))

    with style.journal():
        heights = [figure.make().get_figheight() for figure in figures.forests(None)]
    assert len(heights) > 1
    assert max(heights) < 8.5


def test_a_figures_size_grows_neither_with_the_patients_nor_with_the_thresholds():
    result = validate(simulate(50_000), risk="new", thresholds="0.0005:0.9:0.0005", bootstrap=0)

    assert max(len(figure.svg) for figure in figures_of(result).every()) < 100_000
