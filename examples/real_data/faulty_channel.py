"""From a file of spectra to the name of a faulty channel.

    python faulty_channel.py [FILE]

FILE is a CSV with one spectrum per row, under a header of wavenumbers. The default comes with the
package chemotools: 1,629 infrared spectra of one fermentation (Cabaneros Lopez and others).
Those are sound, so one channel is made to read 1% of the signal's range too high in the last rows.
"""

import sys
from importlib import resources

import numpy as np
import pandas as pd

import rankfold as rf


def default_file():
    return resources.files("chemotools.datasets") / "data" / "fermentation_spectra.csv"


spectra = pd.read_csv(sys.argv[1] if len(sys.argv) > 1 else default_file())
healthy, later = spectra.iloc[0::2], spectra.iloc[1::2].copy()
print(f"{len(spectra)} spectra of {spectra.shape[1]} channels")

# Channels at the ends of the range are far noisier than the rest, so each is scaled.
count = rf.choose_rank(healthy, "parallel", scale=True)
model = rf.RobustPCA(count, scale=True).fit(healthy)
print(f"{count} components; {model.outliers_.sum()} of {len(healthy)} training spectra are unusual")
print(model.describe(healthy).importance.head(3).round(3))
print(
    "degrees by which the first axes may turn:",
    np.degrees(rf.stability(model, healthy).angle[:3]).round(1),
)

before = model.monitor(later.iloc[-50:])
faulty = spectra.columns[2 * spectra.shape[1] // 3]
later.loc[later.index[-50:], faulty] += 0.01 * np.ptp(spectra.median())
after = model.monitor(later.iloc[-50:])
print(f"alarms in 50 rows: {before.alarm.sum()} without the fault, {after.alarm.sum()} with it")

named = spectra.columns[after.q_contributions.mean(axis=0).argmax()]
print(f"the residual points to channel {named}; the fault was put into {faulty}")
rf.plot.contributions(model, later.iloc[-50:]).figure.savefig("faulty_channel.png")
assert named == faulty
