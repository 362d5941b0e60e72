"""Watching twelve sensors: gaps in the training data, then one dead sensor, then a drifting one."""

import numpy as np

import rankfold as rf

rng = np.random.default_rng(0)
readings = rng.standard_normal((3000, 3)) @ rng.standard_normal((3, 12))
train, live = np.split(readings + 0.1 * rng.standard_normal(readings.shape), [2000])
train[rng.random(train.shape) < 0.05] = np.nan

model = rf.PCA(3, missing="impute").fit(train)
print(f"filled {model.n_imputed_} cells in {model.n_iter_} rounds")

live[:, 4] = np.nan
false_alarms = model.monitor(live).alarm.mean()
print(f"with sensor 4 dead, {false_alarms:.1%} of healthy rows raise an alarm")

live[:, 9] += 1
result = model.monitor(live)
culprit = np.nansum(result.q_contributions, axis=0).argmax()
print(f"after a drift, {result.alarm.mean():.0%} do, and sensor {culprit} contributes most")
assert false_alarms < 0.04
assert culprit == 9
