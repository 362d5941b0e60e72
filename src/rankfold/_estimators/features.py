"""Column names, as scikit-learn's protocol has them."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._common.types import Array

_MOST_LISTED = 5


def names_of(labels: Any) -> Array | None:
    """The labels as feature names, if there are any and they are text."""
    if labels is None:
        return None
    labels = list(labels)
    textual = sum(isinstance(label, str) for label in labels)
    if 0 < textual < len(labels):
        raise TypeError(
            "Column names must be all text or none of it. Use X.columns = X.columns.astype(str)."
        )
    return np.array(labels, dtype=object) if textual else None


def require_same_names(fitted: Array, given: Array) -> None:
    """The headings are those that scikit-learn's conformance checks look for."""
    if np.array_equal(fitted, given):
        return
    lines = ["The feature names should match those that were passed during fit."]
    for heading, names in [
        ("Feature names unseen at fit time:", set(given) - set(fitted)),
        ("Feature names seen at fit time, yet now missing:", set(fitted) - set(given)),
    ]:
        if names:
            lines += [heading, *(f"- {name}" for name in sorted(names)[:_MOST_LISTED])]
            lines += ["- ..."] * (len(names) > _MOST_LISTED)
    if len(lines) == 1:
        lines.append("Feature names must be in the same order as they were in fit.")
        moved = [i for i, (a, b) in enumerate(zip(fitted, given, strict=False)) if a != b]
        lines += [f"Column {i} is {given[i]!r}, but was {fitted[i]!r}." for i in moved[:1]]
    raise ValueError("\n".join(lines) + "\n")
