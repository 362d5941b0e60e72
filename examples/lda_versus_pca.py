"""PCA keeps the direction that varies most, and LDA the one that tells the classes apart."""

import numpy as np

import rankfold as rf

rng = np.random.default_rng(0)
y = np.arange(600) % 2
X = rng.standard_normal((600, 2)) * [10, 0.3] + np.outer(y, [0, 2])  # two long, parallel clouds

accuracies = {}
for name, reducer in [("PCA", rf.PCA(1)), ("LDA", rf.LinearDiscriminantAnalysis())]:
    scores = reducer.fit(X[:400], y[:400]).transform(X)
    classifier = rf.LinearDiscriminantAnalysis().fit(scores[:400], y[:400])
    accuracies[name] = classifier.score(scores[400:], y[400:])
    print(f"{name}'s one dimension classifies {accuracies[name]:.0%} of new rows")
assert accuracies["PCA"] < 0.6 < 0.99 < accuracies["LDA"]
