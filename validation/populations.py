"""Studies drawn from one known population, under each design."""

import multiprocessing
import os
from functools import partial

import numpy as np

HORIZON = 5
RISK = 0.22914
"""The population's risk of the binary outcome: the mean of expit(-1.5 + x + u / 2)."""
RARE_RISK = 0.009971
"""The same where events are rare, and the logits are 3.7 lower."""
RARE = {"thresholds": [0.002, 0.01, 0.04], "bands": [0.004, 0.01, 0.03], "cost_missed": 100}
TIMED = {"outcome": "status", "event": 1, "time": "time", "horizon": HORIZON}


def expit(x):
    return 1 / (1 + np.exp(-x))


def predictions(x, u, rare=False):
    """The true risk, and two models: `old` lacks a predictor, and `new` is too low and too extreme."""
    logits = np.array([-1.5 + x + u / 2, -1.2 + 0.8 * x, -1.8 + 1.15 * x + 0.55 * u])
    risk, old, new = expit(logits - 3.7 * rare)
    return risk, {"old": old, "new": new}


def binary(rng, events, rare=False):
    n = round(events / (RARE_RISK if rare else RISK))
    risk, models = predictions(*rng.normal(size=(2, n)), rare)
    return models | {"y": rng.random(n) < risk}, {"outcome": "y"} | (RARE if rare else {})


def follow_up(rng, n, rival_rate, leaving, rare=False):
    """`leaving` turns the true risks into times of censoring."""
    risk, models = predictions(*rng.normal(size=(2, n)), rare)
    event = rng.exponential(-HORIZON / np.log1p(-risk))
    rival = rng.exponential(1 / rival_rate, n) if rival_rate else np.inf
    time = np.minimum(np.minimum(event, rival), leaving(risk))
    return models | {"time": time, "status": np.select([time == event, time == rival], [1, 2], 0)}


def censored(rng, events, rare=False):
    """A third of patients would be lost by the horizon."""
    n = round(events / (0.0084 if rare else 0.192))
    patients = follow_up(rng, n, 0, lambda risk: rng.uniform(0, 15, len(risk)), rare)
    return patients, TIMED | (RARE if rare else {})


def competing(rng, events):
    patients = follow_up(rng, round(events / 0.176), 0.04, lambda risk: rng.uniform(0, 15, len(risk)))
    return patients, TIMED | {"competing": 2}


def case_control(rng, events, rare=False):
    """As many controls as cases."""
    patients, keys = binary(rng, 2 * events + 50, rare)
    rows = np.concatenate([np.flatnonzero(patients["y"] == y)[:events] for y in (1, 0)])
    sampled = {name: values[rows] for name, values in patients.items()}
    return sampled, keys | {"prevalence": RARE_RISK if rare else RISK}


def weighted(rng, events):
    """The chance of being sampled rises with the risk, and doubles with the event."""
    patients, keys = binary(rng, events / 0.6)
    chance = np.where(patients["old"] > 0.3, 0.35, 0.225) * (1 + patients["y"])
    kept = rng.random(len(chance)) < chance
    return {name: values[kept] for name, values in (patients | {"w": 1 / chance}).items()}, keys | {
        "weight": "w"
    }


def clustered(rng, events):
    """One to five rows per patient, with similar risks and outcomes. `events` counts rows."""
    sizes = rng.integers(1, 6, round(events / RISK / 3))
    patient = np.repeat(np.arange(len(sizes)), sizes)
    shared, own = rng.normal(size=(2, len(sizes)))[:, patient], rng.normal(size=(2, len(patient)))
    risk, models = predictions(*(0.8 * shared + 0.6 * own))
    luck = np.where(rng.random(len(patient)) < 0.6, rng.random(len(sizes))[patient], rng.random(len(patient)))
    return models | {"y": luck < risk, "id": patient}, {"outcome": "y", "patient": "id"}


def case_cohort(rng, events, rare):
    """Everyone with the event, and one in fifty of the others."""
    patients, keys = censored(rng, events, rare)
    chance = np.where((patients["status"] == 1) & (patients["time"] <= HORIZON), 1, 0.02)
    kept = rng.random(len(chance)) < chance
    sampled = {name: values[kept] for name, values in (patients | {"w": 1 / chance}).items()}
    return sampled, keys | {"weight": "w"}


DESIGNS = {draw.__name__: draw for draw in (binary, censored, competing, case_control, weighted, clustered)}
RARE_DESIGNS = {
    f"rare {draw.__name__}": partial(draw, rare=True)
    for draw in (binary, censored, case_control, case_cohort)
}


def drawn(design, events, seed):
    """Designs share no random numbers, so that their Monte Carlo errors are independent."""
    designs = DESIGNS | RARE_DESIGNS
    return designs[design](np.random.default_rng([seed, events, list(designs).index(design)]), events)


def each_study(study, studies):
    """`study(seed)` for each seed, on a process per core."""
    # glibc would otherwise hand memory back after each study, and fault it in again for the next.
    os.environ.update(NUMBA_NUM_THREADS="1", MALLOC_TOP_PAD_=str(2**28), MALLOC_MMAP_THRESHOLD_=str(2**25))
    with multiprocessing.get_context("spawn").Pool() as pool:
        return pool.map(study, range(studies), chunksize=10)
