"""The patients of the bundled studies that are simulated."""

import numpy as np
import pandas as pd


def mammography() -> pd.DataFrame:
    """50,000 screens with 2,500 cancers. At 0.15 `reader` finds about 95% of them, and flags 12% of the
    others; `rival` finds about 96% at 0.10. Both do worse in the densest breasts."""
    rng, n = np.random.default_rng(8), 50_000
    cancer = rng.permutation(n) < 2_500
    density = rng.choice(list("ABCD"), n, p=[0.1, 0.4, 0.4, 0.1])
    mean = np.where(cancer, np.where(density == "D", -0.28, 0.52), -3.42)
    spread = np.where(cancer, 1.295, 1.445)
    seen = rng.normal(size=n)
    seen_by_rival = 0.8 * seen + 0.6 * rng.normal(size=n)
    return pd.DataFrame(
        {
            "screened": (np.datetime64("2024-01-01") + rng.integers(0, 731, n)).astype(str),
            "centre": rng.choice(["North", "Central", "South"], n),
            "age": rng.integers(40, 75, n),
            "density": density,
            "reader": np.round(1 / (1 + np.exp(-mean - spread * seen)), 5),
            "rival": np.round(1 / (1 + np.exp(0.25 - mean - spread * seen_by_rival)), 5),
            "cancer": cancer.astype(int),
        }
    )


def drift() -> pd.DataFrame:
    """Two and a half years of scans at three hospitals. The risks run a little low throughout. From July 2025
    a new scanner at South lowers its predicted odds to 40%. The last 60 days have no outcome yet."""
    rng, n = np.random.default_rng(3), 36_000
    scanned = np.datetime64("2023-07-01") + np.sort(rng.integers(0, 915, n))
    hospital = rng.choice(["North", "Central", "South"], n, p=[0.4, 0.35, 0.25])
    log_odds = rng.normal(-3.0, 1.5, n)
    cancer = rng.logistic(size=n) < log_odds + 0.1
    log_odds += np.log(0.4) * ((hospital == "South") & (scanned >= np.datetime64("2025-07-01")))
    return pd.DataFrame(
        {
            "scanned": scanned.astype(str),
            "hospital": hospital,
            "sex": rng.choice(["female", "male"], n),
            "risk": np.where(rng.random(n) < 0.01, np.nan, np.round(1 / (1 + np.exp(-log_odds)), 5)),
            "cancer": pd.Series(cancer, dtype="Int8").where(scanned <= scanned[-1] - np.timedelta64(60, "D")),
        }
    )
