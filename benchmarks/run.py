"""Print the table of docs/performance.md:  python benchmarks/run.py [TEXT ...]

With TEXT, only the cases whose names hold one of the texts are timed.
"""

import sys

import numpy as np

import blocks
import checking
import drawing
import fitting
import priors
import regression
from timing import HEADER, report

SUITES = (
    fitting.ungrouped,
    fitting.grouped,
    fitting.nested,
    regression.families,
    regression.regression,
    regression.search,
    priors.t_tests,
    priors.pooling,
    checking.decisions,
    checking.leave_one_out,
    drawing.predictive,
    blocks.samplers,
    blocks.laws,
    blocks.estimators,
)

if __name__ == "__main__":
    print(HEADER)
    for suite in SUITES:
        for case in suite(np.random.default_rng(0)):
            if any(text in case.name for text in sys.argv[1:] or [""]):
                print(report(case), flush=True)
