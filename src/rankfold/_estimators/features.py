"""A table's column labels, and the check that another table has the same."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from .._common.errors import warn
from .._common.foreign import column_labels
from .._common.types import Array

_MOST_LISTED = 5


class Header(NamedTuple):
    """Labels that are text are names, as scikit-learn's protocol has them. Others, such as
    wavelengths or dates, are checked in the same way but are not `feature_names_in_`."""

    names: Array | None = None
    labels: Array | None = None

    @classmethod
    def of(cls, columns: Any) -> Header:
        if columns is None:
            return _NO_HEADER
        if getattr(getattr(columns, "dtype", None), "kind", "O") in "iuf":
            return cls(labels=np.array(columns, getattr(columns.dtype, "numpy_dtype", None)))
        columns = list(columns)
        textual = sum(isinstance(label, str) for label in columns)
        if 0 < textual < len(columns):
            raise TypeError(
                "Column names must be all text or none of it."
                " Use X.columns = X.columns.astype(str)."
            )
        if textual:
            return cls(names=np.array(columns, dtype=object))
        if all(isinstance(label, int | float | np.integer | np.floating) for label in columns):
            return cls(labels=np.array(columns))
        return cls(labels=np.array([str(label) for label in columns], dtype=object))

    @classmethod
    def fitted(cls, state: Mapping[str, Any]) -> Header:
        return cls(state.get("feature_names_in_"), state.get("_column_labels"))

    @property
    def any_labels(self) -> Array | None:
        return self.labels if self.names is None else self.names

    @property
    def is_numbering(self) -> bool:
        return self.labels is not None and _is_numbering(self.labels)

    def attributes(self, width: int) -> dict[str, Any]:
        attributes: dict[str, Any] = {"n_features_in_": width}
        if self.names is not None:
            attributes["feature_names_in_"] = self.names
        if self.labels is not None:
            attributes["_column_labels"] = self.labels
        return attributes

    def require_same(self, given: Header) -> None:
        if self.names is not None and given.names is not None:
            _require_same(self.names, given.names)
        elif self.labels is not None and given.labels is not None:
            # pandas numbers the columns that have no labels, so such numbers only fix an order.
            unlabelled = _is_numbering(self.labels) or _is_numbering(given.labels)
            if not unlabelled or set(self.labels.tolist()) == set(given.labels.tolist()):
                _require_same(self.labels, given.labels)

    def warn_if_unchecked(self, given: Header, owner: str) -> None:
        """An array is taken on trust after numeric labels, since those may be mere numbering."""
        if self.labels is not None and given.labels is not None:
            had, has, kind = (
                not _is_numbering(self.labels),
                not _is_numbering(given.labels),
                "labels",
            )
        else:
            had, has, kind = self.names is not None, given.names is not None, "names"
        if had and not has:
            warn(
                f"X has no column {kind}, but {owner} was fitted with some. Their order is assumed."
            )
        elif has and not had:
            warn(f"X has column {kind}, but {owner} was fitted without. Their order is assumed.")


_NO_HEADER = Header()


def header_of(X: Any) -> Header:
    return _NO_HEADER if type(X) is np.ndarray else Header.of(column_labels(X))


def _is_numbering(labels: Array) -> bool:
    return labels.dtype.kind in "iu" and np.array_equal(labels, np.arange(len(labels)))


def _require_same(fitted: Array, given: Array) -> None:
    """The headings are those that scikit-learn's conformance checks look for."""
    if np.array_equal(fitted, given, equal_nan=fitted.dtype.kind == given.dtype.kind == "f"):
        return
    before, now = fitted.tolist(), given.tolist()
    lines = ["The feature names should match those that were passed during fit."]
    for heading, names in [
        ("Feature names unseen at fit time:", set(now) - set(before)),
        ("Feature names seen at fit time, yet now missing:", set(before) - set(now)),
    ]:
        if names:
            lines += [heading, *(f"- {name}" for name in sorted(names)[:_MOST_LISTED])]
            lines += ["- ..."] * (len(names) > _MOST_LISTED)
    if len(lines) == 1:
        lines.append("Feature names must be in the same order as they were in fit.")
        moved = [i for i, (a, b) in enumerate(zip(before, now, strict=False)) if a != b]
        lines += [f"Column {i} is {now[i]!r}, but was {before[i]!r}." for i in moved[:1]]
    raise ValueError("\n".join(lines) + "\n")
