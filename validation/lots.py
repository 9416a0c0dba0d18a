"""Do the intervals hold where the bootstrap draws lots of patients?

python validation/lots.py [STUDIES]
"""

import sys

import pandas as pd
from intervals import DISTANCES, coverage, spread

EVENTS = 18_000
"""Enough for over 40,000 rows."""

if __name__ == "__main__":
    studies = int(sys.argv[1]) if sys.argv[1:] else 500
    for design in ("censored", "weighted"):
        cells = pd.concat(coverage(design, studies, [EVENTS]))
        print(design, spread(cells.coverage[~cells.measure.isin(DISTANCES)]))
