"""An object's state as flat, named entries: the one form behind both files and pickles."""

from __future__ import annotations

import importlib
from typing import Any, ClassVar

import numpy as np

from .._common.public import public
from .._common.types import PathLike
from . import labels
from .schema import DTYPE_KINDS, SCHEMAS, Schema


class Stored:
    """A class whose state is the entries of `SCHEMAS[_KIND]`. A subclass is filed as that kind.

    `_HOLDERS` names the attribute that holds each entry. An attribute whose class is in `_RECORDS`
    holds several: its field `f` is the entry "name.f".
    """

    _KIND: ClassVar[str]
    _HOLDERS: ClassVar[dict[str, str]] = {}
    _RECORDS: ClassVar[dict[str, Any]] = {}
    _TRANSIENT: ClassVar[tuple[str, ...]] = ()  # attributes that are made anew, and never stored

    def save(self, path: PathLike) -> None:
        """Write this atomically to a versioned, checksummed file, which ``rankfold.load`` reads."""
        from . import archive

        archive.write(path, self._file_entries())

    def __getstate__(self) -> dict[str, Any]:
        from .archive import FORMAT_VERSION

        known = {*self._HOLDERS.values(), *self._TRANSIENT, *SCHEMAS[self._KIND].parameters}
        other = {name: value for name, value in vars(self).items() if name not in known}
        return {"format": FORMAT_VERSION, "entries": self._entries(), "other": other}

    def __setstate__(self, state: dict[str, Any]) -> None:
        from .archive import require_known_version

        require_known_version(state["format"], "This pickle")
        self._restore(state["entries"])
        vars(self).update(state["other"])

    def _entries(self) -> dict[str, Any]:
        held, schema = vars(self), SCHEMAS[self._KIND]
        entries = {f"param.{name}": held[name] for name in schema.parameters if name in held}
        for entry in schema.entries:
            name, _, field = entry.partition(".")
            if (attribute := self._HOLDERS[name]) not in held:
                continue
            if name in self._RECORDS:
                entries[entry] = getattr(held[attribute], field)
            elif not field:
                entries[entry] = held[attribute]
        return entries

    def _restore(self, entries: dict[str, Any]) -> None:
        records: dict[str, dict[str, Any]] = {}
        for entry in filter(entries.__contains__, SCHEMAS[self._KIND].entries):
            value, (name, _, field) = entries[entry], entry.partition(".")
            if isinstance(value, np.ndarray) and not value.flags.aligned:
                value = value.copy()  # a pickle's buffers need not be aligned
            if name in self._RECORDS:
                records.setdefault(name, {})[field] = value
            elif not field:
                vars(self)[self._HOLDERS[name]] = value
        for name, fields in records.items():
            vars(self)[self._HOLDERS[name]] = self._RECORDS[name](**fields)

    def _file_entries(self) -> dict[str, Any]:
        schema = SCHEMAS[self._KIND]
        entries = _checked(self._entries(), schema) | {"class": self._KIND}
        for name in schema.label_entries:
            entries |= labels.encoded(name, entries.pop(name))
        return entries


@public
def load(path: PathLike) -> Any:
    """Read what ``save`` wrote. The file holds only data, and loading it runs none of it.

    A file that is truncated, oversized, altered or of a newer format raises a ``ValueError`` that
    says which.

    Examples
    --------
    >>> rf.PCA(1).fit([[0, 0], [3, 4]]).save("model.rankfold")
    >>> rf.load("model.rankfold").components_
    array([[0.6, 0.8]])
    """
    from . import archive

    entries = archive.read(path)
    kind = str(entries.get("class"))
    if kind not in SCHEMAS:
        raise ValueError(f"{str(path)!r} holds a {kind}, which needs a newer rankfold.")
    cls = getattr(importlib.import_module(SCHEMAS[kind].module), kind)
    restored = cls.__new__(cls)
    try:
        entries |= {name: labels.decoded(name, entries) for name in SCHEMAS[kind].label_entries}
        restored._restore(_checked(entries, SCHEMAS[kind]))
    except ValueError as error:
        raise ValueError(f"{str(path)!r} is malformed: {error}") from None
    return restored


def _checked(entries: dict[str, Any], schema: Schema) -> dict[str, Any]:
    """The entries, if their types and shapes fit together, with None for those that may be."""
    entries, group = dict(entries), schema.optional_group
    left_out = group if group and group[0] not in entries else ()
    counts = {"d": entries.get("n_features_in"), "k": entries.get("n_components")}
    lengths = {letter: count for letter, count in counts.items() if isinstance(count, int)}
    for name, description in schema.entries.items():
        kind, *dimensions = description.split()
        if name in left_out:
            entries.pop(name, None)
        elif entries.get(name) is not None:
            value = np.asarray(entries[name])
            for letter, length in zip(dimensions, value.shape, strict=False):
                lengths.setdefault(letter, length)
            shape = tuple(lengths.get(letter) for letter in dimensions)
            if value.dtype.kind not in DTYPE_KINDS[kind.rstrip("?~")] or value.shape != shape:
                raise ValueError(f"{name!r} has the wrong type or shape.")
            if dimensions:
                entries[name] = value
        elif kind.endswith("?"):
            entries[name] = None
        elif not kind.endswith("~"):
            raise ValueError(f"it lacks {name!r}.")
    return entries
