import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pandas.testing import assert_frame_equal
from pytest import approx
from scipy import sparse
from scipy.special import expit
from sklearn import model_selection as ms
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.metrics import brier_score_loss, make_scorer, roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import bedside
from bedside import InputError, metrics

RNG, N = np.random.default_rng(2), 300
X = pd.DataFrame({"a": RNG.normal(size=N), "b": RNG.normal(size=N), "sex": RNG.integers(0, 2, N)})
Y = (RNG.random(N) < expit(1.5 * X.a - 1)).to_numpy(int)
ID = RNG.integers(0, 120, N)
FOLDS = ms.StratifiedKFold(10, shuffle=True, random_state=1)
MODEL = LogisticRegression()


def run(estimator=MODEL, X=X, y=Y, **keys):
    return bedside.cross_validate(estimator, X, y, **{"bootstrap": 0, "thresholds": [0.2, 0.4]} | keys)


def overall(result, measure):
    rows = result.estimates
    return rows[(rows.measure == measure) & rows.by.isna() & rows.band.isna() & rows.comparator.isna()]


def value(result, measure):
    return overall(result, measure).estimate.item()


def out_of_fold(X=X, cv=FOLDS, **keys):
    return ms.cross_val_predict(MODEL, X, Y, cv=cv, method="predict_proba", **keys)[:, 1]


@pytest.fixture(scope="module")
def plain():
    return run()


def test_the_default_is_ten_stratified_folds_shuffled_by_the_seed(plain):
    assert value(plain, "brier") == approx(brier_score_loss(Y, out_of_fold()))
    assert value(run(seed=2**40), "brier") != approx(value(plain, "brier"))
    assert not hasattr(MODEL, "coef_")


def test_the_spread_over_folds_is_that_of_scikit_learns_scores(plain):
    scores = ms.cross_val_score(MODEL, X, Y, cv=FOLDS, scoring="roc_auc")
    rows = plain.estimates.query("by == 'fold'").set_index("measure").estimate

    assert rows["auc"].tolist() == approx(scores)
    assert [rows["fold_mean_auc"], rows["fold_sd_auc"]] == approx([scores.mean(), scores.std(ddof=1)])
    assert set(plain.estimates.measure) <= set(plain.measures.measure)


def test_folds_decide_no_requirement_and_make_no_finding():
    result = run(require="auc >= 0.7", by="sex")

    assert result.requirements.by.dropna().unique().tolist() == ["sex"]
    assert result.requirements.basis.eq("cross_validated").all()
    assert "fold" not in set(result.findings.by)


def test_folds_too_small_to_list_still_have_their_spread():
    rows = run(X=X[:40], y=Y[:40], cv=ms.LeaveOneOut()).estimates.query("by == 'fold'")

    assert rows.level.isna().all()
    assert rows.query("measure == 'fold_sd_auc'").note.item() == "Undefined in 40 of 40 folds."
    assert rows.query("measure == 'fold_sd_brier'").estimate.item() > 0


def test_a_threshold_chosen_on_the_out_of_fold_risks_stays_apparent():
    result = run(operating_point="youden")
    sensitivity = overall(result, "sensitivity").set_index("threshold").basis

    assert sensitivity.pop(value(result, "operating_point")) == "apparent"
    assert set(sensitivity) == {"cross_validated"}
    assert overall(result, "cutoff_youden").basis.item() == "apparent"


def test_selecting_among_noise_inside_the_pipeline_finds_nothing():
    noise = np.random.default_rng(0).normal(size=(N, 2000))
    leaked = SelectKBest(k=20).fit_transform(noise, Y)

    assert value(run(X=leaked), "auc") > 0.7
    assert value(run(make_pipeline(SelectKBest(k=20), MODEL), noise), "auc") == approx(0.5, abs=0.1)


@pytest.mark.parametrize(
    ("labels", "keys"),
    [
        (["survived", "died"], {"event": "died"}),
        ([2, 1], {"event": 1}),
        (["No", "Yes"], {}),
        ([False, True], {}),
    ],
)
@pytest.mark.parametrize("estimator", [MODEL, RidgeClassifier()])
def test_the_event_is_predicted_whatever_its_label(estimator, labels, keys):
    relabelled = run(estimator, y=[labels[y] for y in Y], **keys)

    assert value(relabelled, "auc") == approx(value(run(estimator), "auc"), abs=1e-4)


def test_a_classifier_without_probabilities_is_a_marker():
    scores = ms.cross_val_predict(RidgeClassifier(), X, Y, cv=FOLDS, method="decision_function")
    result = run(RidgeClassifier())

    assert result.models.kind.item() == "marker"
    assert value(result, "auc") == approx(roc_auc_score(Y, scores))


@pytest.mark.parametrize(
    "form",
    [
        {"X": X.to_numpy()},
        {"X": X.to_numpy().tolist()},
        {"X": sparse.csr_matrix(X)},
        {"X": X.to_dict("list")},
        {"X": pl.from_pandas(X.assign(died=Y)), "y": "died"},
        {"X": X.assign(died=Y).set_axis(ID), "y": "Died"},
        {"X": X.set_axis(range(3), axis=1), "y": pd.Series(Y, ID)},
        {"cv": list(FOLDS.split(X, Y))},
        {"n_jobs": 2},
    ],
)
def test_every_form_of_the_input_gives_the_same_result(plain, form):
    assert value(run(**form), "brier") == approx(value(plain, "brier"), abs=1e-5)


@pytest.mark.parametrize("cv", [10, ms.GroupKFold(5), ms.StratifiedGroupKFold(5)])
def test_a_patient_cannot_be_recognised_from_their_other_rows(cv):
    rows, died = X[["b"]].iloc[ID], Y[ID]
    nearest = KNeighborsClassifier(1)

    assert value(run(nearest, rows, died), "auc") > 0.85
    assert value(run(nearest, rows, died, patient=ID, cv=cv), "auc") == approx(0.5, abs=0.12)


@pytest.mark.parametrize(
    "form",
    [
        {"X": X.assign(id=[f"P{i:03}" for i in ID]), "patient": "id"},
        {"X": X.assign(id=ID), "patient": ID},
        {"X": np.c_[ID, X], "patient": ID},
        {"X": pl.from_pandas(X.assign(id=ID)), "patient": "id"},
        {"data": {"id": ID}, "patient": "id"},
        {"X": X.assign(id=ID), "groups": "id"},
    ],
)
def test_the_identifier_is_no_predictor(form):
    risks = out_of_fold(cv=ms.GroupKFold(4), groups=ID)

    assert value(run(cv=ms.GroupKFold(4), **form), "brier") == approx(brier_score_loss(Y, risks))


def test_weights_judge_the_risks_and_params_reach_the_fit():
    weight = 1.0 + 3 * (Y == 0)
    risks = out_of_fold(params={"sample_weight": weight})

    result = run(X=X.assign(w=weight), weight="w", params={"sample_weight": weight})

    assert value(result, "brier") == approx(brier_score_loss(Y, risks, sample_weight=weight))


def test_estimators_are_compared_with_the_users_own_model():
    estimators = {"plain": MODEL, "through 0": LogisticRegression(fit_intercept=False)}

    result = run(estimators, data={"old": 100 * expit(X.a)}, risk="old", risk_scale="percent")

    assert overall(result, "auc").basis.fillna("").tolist() == ["", "cross_validated", "cross_validated"]
    assert result.models.comparator.tolist()[1:] == ["old", "old"]
    assert run(marker="a").models.comparator.tolist()[0] == "a"


def test_rows_in_no_test_fold_and_rows_without_an_outcome_are_accounted_for():
    y = np.where(np.arange(N) % 100 == 0, np.nan, Y)

    flow = run(y=y, cv=ms.TimeSeriesSplit(4), missing="drop").flow

    assert flow.reason.dropna().tolist() == ["missing outcome", "in no test fold"]
    assert flow.patients.tolist() == [300, 3, 59, 238]


def test_a_saved_result_loads_with_its_folds(plain, tmp_path):
    plain.save(tmp_path)

    assert_frame_equal(bedside.load(tmp_path).estimates, plain.estimates)
    assert "LogisticRegression" in plain.summary()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"patient": ID, "cv": FOLDS}, "patients on both sides"),
        ({"patient": ID, "cv": list(FOLDS.split(X, Y))}, "patients on both sides"),
        ({"patient": ID, "groups": np.arange(N) % 4, "cv": 4}, "hold whole patients"),
        ({"groups": ID, "cv": FOLDS}, "groups on both sides"),
        ({"cv": ms.RepeatedStratifiedKFold()}, "a second time"),
        ({"cv": ms.GroupKFold()}, "Give `patient` or `groups`"),
        ({"cv": [(range(200), range(199, 300))]}, "rows that it trains on"),
        ({"cv": [(range(200), [300])]}, "row positions"),
        ({"cv": np.arange(N) % 5}, "PredefinedSplit"),
        ({"cv": [(Y == 0, Y == 1)]}, "only one of the two outcomes"),
        ({"cv": iter([])}, "tests no row"),
        ({"cv": 200}, "Give from 2 to"),
        ({"cv": 0.2}, "a number of folds"),
        ({"y": Y + 1}, "Give that value as `event`"),
        ({"y": Y[1:]}, "300 rows, but `outcome` has 299"),
        ({"y": np.where(ID[0] == ID, np.nan, Y)}, "is missing in"),
        ({"X": X.assign(died=Y)}, "'died' of `X` is the outcome itself"),
        ({"X": X.to_numpy(), "patient": "id"}, "no column names"),
        ({"estimator": LinearRegression()}, "not a classifier"),
        ({"estimator": LogisticRegression}, "not a classifier"),
        ({"by": "sez"}, "Did you mean 'sex'"),
        ({"cohort": "sex"}, "never pooled"),
        ({"time": "a"}, "censoring"),
    ],
)
def test_what_would_mislead_is_refused_with_the_cause(keys, message):
    with pytest.raises(InputError, match=message):
        run(**keys)


def test_a_pickled_scorer_scores_in_other_processes():
    scorer = pickle.loads(pickle.dumps(make_scorer(metrics.auc, response_method="predict_proba")))

    scores = ms.cross_val_score(MODEL, X, Y, scoring=scorer, n_jobs=2)

    assert scores == approx(ms.cross_val_score(MODEL, X, Y, scoring="roc_auc"))


def test_a_threshold_is_tuned_by_net_benefit():
    def by_hand(y, flagged):
        return np.mean(flagged * (y - (1 - y) * 0.2 / 0.8))

    def tuned(scorer):
        return ms.TunedThresholdClassifierCV(MODEL, scoring=scorer, cv=3, n_jobs=2).fit(X, Y)

    ours = pickle.loads(pickle.dumps(tuned(make_scorer(metrics.net_benefit, threshold=0.2))))
    expected = tuned(make_scorer(by_hand))

    assert (ours.best_threshold_, ours.best_score_) == approx(
        (expected.best_threshold_, expected.best_score_)
    )


def test_a_dicts_series_are_matched_by_position_like_the_outcome():
    columns = {"a": X.a.set_axis(X.index[::-1]), "b": X.b}

    assert value(run(X=columns), "auc") == value(run(X=X[["a", "b"]]), "auc")
