import re
from dataclasses import replace
from html import unescape

import pytest
from matplotlib.figure import Figure

import bedside
from bedside.report.files import report_files
from tests.report.studies import STUDIES, patients, run, study

FORBIDDEN = re.compile(r"validated|\bsafe|\bfair|excellent|prevent|well.calibrated|compliant|\bnan\b|None\b")


def words(html):
    page = re.sub(r"(?s)<(script|style|svg)\b.*?</\1>", "", html.decode())
    return " ".join(unescape(re.sub(r"<[^>]+>", "", page)).split())


def texts(result):
    """The summary and each report, as running text."""
    reports = {name.removesuffix(".html"): words(html) for name, html in report_files(result).items()}
    return reports | {"summary": " ".join(result.summary().split())}


@pytest.fixture(autouse=True)
def _undrawn(monkeypatch):
    """Words do not depend on the drawing, which takes most of the time."""
    monkeypatch.setattr("bedside.report.style.draw_svg", lambda make: b'<svg viewBox="0 0 200 100"></svg>')


@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        ("useful", "good: more good than harm at thresholds of 10% to 40%"),
        ("useless", "flat: no better than treating everyone"),
        ("harmful", "noise: more harm than good at thresholds of 10%"),
        ("small", "good: too few events to tell"),
        ("no range", "good: no verdict without a range of thresholds"),
        ("no resamples", "no verdict without resamples"),
    ],
)
def test_every_reader_gets_the_same_verdict(name, verdict):
    for text in texts(study(name)).values():
        assert verdict in text
        assert name == "useful" or "more good than harm" not in text


def test_a_reversed_model_is_queried_ahead_of_its_verdict():
    for text in texts(study("reversed")).values():
        assert (
            text.lower().index("check the input") < text.index("survival") < text.index("more harm than good")
        )


def test_risks_ten_times_too_low_are_queried():
    frame = patients().assign(good=lambda rows: rows.good / 20)
    assert "predicted risk is 20 times too low" in texts(run(frame))["summary"]


@pytest.mark.parametrize("name", STUDIES)
def test_any_study_is_reported_on_one_screen_and_without_a_forbidden_word(name):
    result = study(name)
    lines = result.summary().splitlines()
    assert len(lines) <= 22
    assert max(map(len, lines)) <= 80
    written = texts(result)
    for text in written.values():
        assert not FORBIDDEN.search(text)
    assert not re.search("(AUC|net benefit|slope|O:E)(?! at least)", written["clinician"])


def counted(tp, fp, fn, tn, **keys):
    rows = {"y": [1, 0, 1, 0], "model": [0.6, 0.6, 0.05, 0.05], "n": [tp, fp, fn, tn]}
    return run(rows, risk="model", count="n", thresholds=[0.1], operating_point=0.1, **keys)


def test_the_clinician_and_the_administrator_get_counts_that_add_up():
    about = {"event": "a malignancy", "action": "a referral"}
    written = texts(counted(414, 164, 20, 296, volume=2000, about=about))

    # Of 894 patients: 434 / 894 = 485 per 1,000, 414 / 894 = 463, and 164 / 894 = 183.
    assert (
        "Of 1,000 patients like these, expect a malignancy in 485. At 10%, model flags 646: it finds 463, "
        "misses 22, and flags 183 without the event."
    ) in written["clinician"]
    assert "it finds 95 in 100 (plausibly 93 to 97)" in written["clinician"]
    assert "expect about 108 (95% CI" in written["administrator"]
    assert "707 fewer patients flagged and 45 more events missed a year" in written["administrator"]
    # (296 / 9 - 20) / 894 = 14 per 1,000.
    assert "net benefit exceeded that of a referral for everyone by 14 (95% CI" in written["technical"]
    assert "183 per 1,000 patients screened, which is 357 per 1,000 patients without" in written["technical"]


def test_reclassification_is_weighed_against_the_thresholds_exchange_rate():
    rows = {
        "y": [1, 0, 1, 0, 1, 0],
        "old": [0.5, 0.5, 0.5, 0.5, 0.1, 0.1],
        "new": [0.5, 0.5, 0.1, 0.1, 0.1, 0.1],
        "n": [100, 100, 10, 90, 20, 680],
    }
    text = texts(run(rows, risk=["old", "new"], count="n", thresholds=[0.2]))["technical"]
    assert "means 100 fewer patients flagged and 10 more events missed per 1,000" in text
    assert "spares 9 false alarms for each further event missed" in text
    assert "counts one event as 4 false alarms. On these estimates the trade favours new." in text


def test_most_events_among_those_called_low_risk_are_pointed_out():
    for text in texts(counted(40, 60, 60, 840)).values():
        assert "Most events (60%) fall among those it calls low risk" in text


def test_the_dense_breasts_are_named_to_every_reader():
    written = texts(bedside.examples.run("mammography", bootstrap=50))
    for text in written.values():
        assert "Breast density D" in text
    assert "The costs imply a threshold of 0.7%; the one in use is 15%." in written["administrator"]
    assert "current practice, as stated, does more good" in written["clinician"]
    assert "At a new site, expect AUC" in written["technical"]


def test_a_chosen_threshold_is_called_apparent_and_judged_out_of_bag():
    written = texts(study("chosen"))
    for text in (written["summary"], written["technical"]):
        assert "so its figures are apparent. Out of bag, the rule's mean sensitivity is" in text
        assert "does so with 95% confidence" in text


def test_without_an_operating_point_several_thresholds_are_shown_and_none_is_chosen():
    written = texts(study("no point"))
    for audience in ("clinician", "administrator"):
        assert "No threshold has been chosen." in written[audience]
        assert all(f"{threshold}%" in written[audience] for threshold in (10, 20, 30, 40))


def test_the_development_set_is_marked_and_does_not_lead():
    written = texts(study("cohorts"))
    assert written["summary"].startswith("good, Oxford cohort:")
    assert "Derivation (development set)" in written["technical"]
    assert "These figures are for the Oxford cohort alone." in written["clinician"]


def test_the_methods_say_only_what_was_done():
    binary, competing, bare = (texts(study(n))["technical"] for n in ("useful", "competing", "auc alone"))
    assert "DeLong's method for AUC" in binary
    assert "is the Aalen-Johansen estimate" in competing
    assert "the influence function for AUC" in competing
    assert "Risks for score come from a logistic regression" in competing
    assert "bootstrap" not in bare
    assert "Clinical value" not in bare


def test_an_empty_cell_has_its_reason():
    assert "Undefined because nobody has the event." in texts(study("awkward"))["technical"]


def test_a_gain_that_may_be_chance_is_not_sold_to_any_reader():
    result = study("useful")
    lucky = result.findings.finding.mask(result.findings.topic == "verdict", "borderline")
    written = texts(replace(result, findings=result.findings.assign(finding=lucky)))
    for text in written.values():
        assert "which may be chance" in text
        assert "more good than harm" not in text
    assert "has not been shown to help" in written["clinician"]
    assert "✓" not in written["clinician"]


def test_low_risks_are_not_called_reliable_for_being_within_five_points():
    frame = patients(6000, level=-5.7).assign(good=lambda rows: (2 * rows.good).clip(upper=1))
    text = texts(run(frame, thresholds=[0.02], operating_point=0.02, bootstrap=0))["clinician"]
    assert "Its risks run high" in text
    assert "within 5 percentage points of what occurred, which says little" in text
    assert "reliable" not in text


def test_a_cross_validation_says_so_and_shows_its_folds():
    linear = pytest.importorskip("sklearn.linear_model")
    frame = patients(500)
    result = bedside.cross_validate(
        {"fit": linear.LogisticRegression()}, frame[["score"]], frame.y, cv=5, thresholds=[0.2], bootstrap=50
    )
    aucs = result.estimates.query("measure == 'auc' and by == 'fold'").estimate
    written = texts(result)
    assert written["summary"].startswith("fit (cross-validated): ")
    assert f"Over 5 folds, the mean AUC is {aucs.mean():.3f} (SD {aucs.std():.3f})." in written["summary"]
    assert all("cross-validated" in text for text in written.values())
    ax = result.plot.forest(by="fold", ax=Figure().add_subplot())
    assert {"1", "5", "fold"} <= {text.get_text() for text in ax.texts}


def test_the_methods_say_when_an_engine_tallied_the_patients():
    lazy = pytest.importorskip("polars").from_pandas(patients(60000)[["y", "good"]]).lazy()
    assert "returned a tally" in texts(run(lazy, bootstrap=0))["technical"]
    assert "tally" not in texts(study("useful"))["technical"]


def test_the_summary_names_a_requirement_once_and_cohorts_in_full():
    summary = run(by="sex", require="sensitivity >= 0.99", bootstrap=0).summary()
    assert summary.count("sensitivity at least 99%") == 1
    assert summary.count("Not met") == 1
    frame = patients().assign(source=["University Hospital North", "University Hospital South"] * 500)
    rows = [line.split("  ")[0] for line in run(frame, cohort="source", bootstrap=0).summary().splitlines()]
    assert set(frame.source) <= set(rows)


def test_a_comparator_does_not_pass_for_meeting_requirements_that_it_is_spared():
    text = texts(run(risk=["weak", "good"], require="auc >= 0.95", bootstrap=50))["technical"]
    assert text.count("As the comparator, it is not judged by the requirements.") == 1


def test_without_an_operating_point_the_summary_quotes_every_model_at_the_same_thresholds():
    result = run(risk=["weak", "good"], thresholds="0.3:0.7:0.1", operating_point=None)
    written = texts(result)
    gains = result.estimates.query("measure == 'net_benefit_gain' and comparator.isna()")
    assert "mostly_unflagged" in set(result.findings.finding)
    assert "At 30% At 50% At 70%" in written["summary"]
    for model in ("weak", "good"):
        first = gains[gains.model == model].estimate.iloc[0]
        assert f"{model} +{1000 * first:.0f} (" in written["summary"]
    assert "No threshold has been chosen." in written["summary"]
    assert all("Most events" not in text for text in written.values())
    assert "or more, it misses most events" in written["administrator"]
    assert "At 50%, for example," in written["clinician"]
    assert set(re.findall(r"At the (\S+) threshold", written["technical"])) == {"50%"}


def test_without_a_range_no_threshold_is_quoted():
    summary = run(risk=["weak", "good"], thresholds=None, operating_point=None, bootstrap=20).summary()
    assert "per 1,000" not in summary


def test_net_benefit_is_not_passed_off_as_events_found_without_false_alarms():
    text = texts(counted(414, 164, 20, 296))["clinician"]
    assert (
        "after allowing for false alarms, using it in place of treating everyone is like finding 14" in text
    )
    # Nothing finds more events than treating everyone does.
    unsure = texts(counted(900, 700, 40, 360))["clinician"]
    assert "cannot tell it from treating everyone" in unsure
    assert "it may be better by up to" in unsure


def test_with_censoring_what_occurred_is_called_an_estimate():
    assert re.search(r"and an estimated \d+ in 100 occurred", texts(study("competing"))["clinician"])
    assert "can outnumber those seen" in texts(study("competing"))["administrator"]
    assert "an estimated" not in texts(study("useful"))["clinician"]


def test_a_marker_beside_the_model_is_called_flattered_in_the_short_reports():
    written = texts(study("competing"))
    for audience in ("clinician", "administrator"):
        assert "Risks for score were fitted to these same patients" in written[audience]
    assert "A marker's is on its own scale" in written["technical"]
    assert "marker's" not in texts(study("useful"))["technical"]


@pytest.mark.parametrize(("missed", "said"), [(9000, False), (50000, True)])
def test_costs_that_weigh_errors_unlike_the_threshold_are_pointed_out(missed, said):
    text = texts(counted(414, 164, 20, 296, cost_missed=missed, cost_false_alarm=1000))["administrator"]
    clash = "as 50 false alarms, but the threshold counts one missed event as 9 false alarms"
    assert (clash in text, "The verdict follows the threshold" in text) == (said, said)


@pytest.mark.parametrize(("capacity", "over"), [(0.5, True), (0.8, False)])
def test_a_workload_over_capacity_is_an_open_risk(capacity, over):
    text = texts(counted(414, 164, 20, 296, max_flagged=capacity))["administrator"]  # 65% are flagged
    assert ("over the stated capacity" in text.partition("Open risks")[2]) == over


def test_a_clinician_is_told_that_no_subgroup_was_examined():
    assert "subgroups was not examined" in texts(study("useful"))["clinician"]
    assert "not examined" not in texts(study("awkward"))["clinician"]


def test_a_rare_events_trade_is_counted_among_enough_patients_to_bear_out_its_rate():
    text = texts(study("awkward"))["technical"]
    trades = re.findall(
        r"([\d,]+) more patients flagged and (\d+) fewer events missed.*?adds (\d+) false", text
    )
    assert len(trades) == 5
    for flagged, found, rate in trades:
        assert int(flagged.replace(",", "")) / int(found) - 1 == pytest.approx(int(rate), rel=0.1)


def test_a_subgroup_that_differs_is_set_against_the_others_average():
    result = bedside.examples.run("mammography", bootstrap=0)
    assert re.search(r"sensitivity, at 86.*? is lower than the others' average", texts(result)["technical"])


def test_the_technical_report_says_nothing_that_its_tables_belie():
    written = texts(study("awkward"))
    text = written["technical"]
    assert re.search(r"and reviews\*\s?349.*?\* Too few events, or non-events", text)
    assert "belongs to the higher group" in text
    assert "Further checks of requirements: 2 inconclusive and 5 met." in text
    assert "cannot tell how far off they are" in text
    assert "version m0; Gradient" in text
    assert "The difference in discrimination slope." in text
    assert re.search(r"Current practice, as stated[—\d]+not judged", written["clinician"])


def test_the_methods_name_the_threshold_current_practice_and_the_development_set():
    text = texts(study("awkward"))["technical"]
    assert "The threshold in use was set at 2%." in text
    assert "a sensitivity of 50% and a specificity of 90%" in text
    assert "The cohort Derivation is the development set." in texts(study("cohorts"))["technical"]


def test_the_short_reports_give_the_intended_use_and_how_the_threshold_weighs_errors():
    written = texts(counted(414, 164, 20, 296, about={"intended_use": "For triage only."}))
    for audience in ("clinician", "administrator"):
        assert "Intended use. For triage only." in written[audience]
        assert "A threshold of 10% counts one missed event as 9 false alarms." in written[audience]


def test_estimated_counts_are_said_to_be_rounded_and_evpi_names_its_strategies():
    estimated, exact = (texts(study(name))["technical"] for name in ("competing", "awkward"))
    assert "Rounded so as to add up" in estimated
    assert "Rounded so as to add up" not in exact
    assert "choosing among the models, treating all and treating none" in exact  # not current practice
