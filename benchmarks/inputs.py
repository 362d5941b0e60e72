"""The benchmarks' data."""

import numpy as np


def decaying_table(rows, columns, dtype=np.float64):
    """Variances fall as 1/j along random axes, as in many real tables; the mean is not 0."""
    rng = np.random.default_rng(1)
    rank = min(rows, columns)
    axes = np.linalg.qr(rng.standard_normal((columns, rank)))[0].T
    axes *= np.arange(1, rank + 1)[:, None] ** -0.5
    table = rng.standard_normal((rows, rank)) @ axes
    table += rng.standard_normal(columns)
    return table.astype(dtype, copy=False)


def noise(*shape):
    return np.random.default_rng(2).standard_normal(shape)


def gpt2_embeddings():
    """The 50257 x 768 token vectors of distilbert/distilgpt2 (Apache-2.0), downloaded once."""
    from huggingface_hub import hf_hub_download
    from safetensors import safe_open

    with safe_open(hf_hub_download("distilbert/distilgpt2", "model.safetensors"), "numpy") as file:
        return np.array(file.get_tensor("transformer.wte.weight"))


LAYOUTS = {
    "rows": np.ascontiguousarray,
    "columns": np.asfortranarray,
    "odd": lambda table: table[..., :-1].copy(),
}
