"""From embeddings to a smaller map in onnxruntime, and the neighbours that each size keeps.

    python embeddings_to_onnx.py [FILE]

FILE is a .npy array with one vector per row. The default is downloaded: the 50,257 token vectors of
distilbert/distilgpt2 (Apache-2.0). That needs huggingface_hub and safetensors.
"""

import sys

import numpy as np
import onnxruntime

import rankfold as rf

NEIGHBOURS, QUERIES = 10, 300


def token_vectors():
    from huggingface_hub import hf_hub_download
    from safetensors import safe_open

    with safe_open(hf_hub_download("distilbert/distilgpt2", "model.safetensors"), "np") as weights:
        return weights.get_tensor("transformer.wte.weight")


def neighbours(vectors, queries):
    """By cosine. The nearest is the query itself."""
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    nearest = np.argpartition(-units[queries] @ units.T, NEIGHBOURS, axis=1)[:, : NEIGHBOURS + 1]
    return [set(row) - {query} for row, query in zip(nearest.tolist(), queries, strict=True)]


vectors = np.load(sys.argv[1]) if len(sys.argv) > 1 else token_vectors()
model = rf.PCA().fit(vectors)
queries = np.random.default_rng(0).integers(len(vectors), size=QUERIES)
# PCA centres the vectors, so it is the neighbours among the centred ones that it can keep.
wanted = neighbours(vectors - model.mean_, queries)

print("    k  variance  neighbours kept  onnxruntime's error")
for k in (model.n_components_ // part for part in (12, 6, 3, 2, 1)):
    smaller = model.truncate(k)
    session = onnxruntime.InferenceSession(smaller.to_onnx().SerializeToString())
    (served,) = session.run(None, {"X": vectors})
    found = neighbours(served, queries)
    kept = np.mean([len(a & b) / len(a) for a, b in zip(wanted, found, strict=True)])
    error = np.abs(served - smaller.transform(vectors)).max() / np.abs(served).max()
    print(f"{k:5}  {smaller.explained_variance_ratio_.sum():8.0%}  {kept:15.0%}  {error:19.0e}")
assert kept > 0.99
