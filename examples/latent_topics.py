"""Latent semantic analysis: documents on one topic come together, even with no word in common."""

from sklearn.feature_extraction.text import CountVectorizer

import rankfold as rf

documents = [
    "boat sail",
    "sail harbour",
    "harbour ferry",
    "flour oven",
    "oven bread",
    "bread oven yeast",
]
counts = CountVectorizer().fit_transform(documents)  # sparse
topics = abs(rf.TruncatedSVD(2).fit_transform(counts)).argmax(axis=1)
for topic, document in zip(topics, documents, strict=True):
    print(f"topic {topic}: {document}")
assert topics[0] == topics[2] != topics[3]
