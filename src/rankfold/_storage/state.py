"""An object's state as flat, named entries: the one form behind both files and pickles."""

from __future__ import annotations

import importlib
from typing import Any, ClassVar

import numpy as np

from .._types import PathLike

_CLASSES = {
    "rankfold": (
        "PCA",
        "IncrementalPCA",
        "TruncatedSVD",
        "KernelPCA",
        "LinearDiscriminantAnalysis",
    ),
    "rankfold.images": ("CompressedImage", "Eigenfaces"),
}
_KINDS = {"float": "f", "int": "iu", "bool": "b", "text": "UO", "any": "biufUO"}


class Stored:
    """A class that lists its state in `_STATE`, by attribute: "kind dimension ...".

    An entry's name is the attribute's without its outer underscores, so neither may change. After
    the kind, "?" allows None and "~" allows the attribute to be absent. A dimension's letter stands
    for one length throughout. "part.field" is a field of an attribute whose class is in `_PARTS`.
    """

    _STATE: ClassVar[dict[str, str]] = {}
    _PARTS: ClassVar[dict[str, Any]] = {}

    def save(self, path: PathLike) -> None:
        """Write this atomically to a versioned, checksummed file, which ``rankfold.load`` reads."""
        from . import archive

        archive.write(path, self._file_entries())

    def __getstate__(self) -> dict[str, Any]:
        from .archive import FORMAT_VERSION

        known = {attribute.partition(".")[0] for attribute in self._STATE} | self._parameter_names()
        other = {name: value for name, value in vars(self).items() if name not in known}
        return {"format": FORMAT_VERSION, "entries": self._entries(), "other": other}

    def __setstate__(self, state: dict[str, Any]) -> None:
        from .archive import require_known_version

        require_known_version(state["format"], "This pickle")
        self._restore(state["entries"])
        vars(self).update(state["other"])

    def _parameter_names(self) -> set[str]:
        return set()

    def _entries(self) -> dict[str, Any]:
        entries = {}
        for attribute in self._STATE:
            owner, _, field = attribute.partition(".")
            if owner in vars(self):
                value = vars(self)[owner]
                entries[_entry_name(attribute)] = getattr(value, field) if field else value
        return entries

    def _restore(self, entries: dict[str, Any]) -> None:
        parts: dict[str, dict[str, Any]] = {}
        for name, value in list(entries.items()):  # a pickle's buffers need not be aligned
            if isinstance(value, np.ndarray) and not value.flags.aligned:
                entries[name] = value.copy()
        for attribute in self._STATE:
            owner, _, field = attribute.partition(".")
            if (name := _entry_name(attribute)) in entries:
                (parts.setdefault(owner, {}) if field else vars(self))[field or owner] = entries[
                    name
                ]
        vars(self).update({owner: self._PARTS[owner](**fields) for owner, fields in parts.items()})

    def _file_entries(self) -> dict[str, Any]:
        public = (name for names in _CLASSES.values() for name in names)
        lineage = [cls.__name__ for cls in type(self).__mro__]
        kind = min((name for name in public if name in lineage), key=lineage.index)
        return self._checked(self._entries()) | {"class": kind}

    @classmethod
    def _schema(cls, entries: dict[str, Any]) -> dict[str, str]:
        return cls._STATE

    @classmethod
    def _checked(cls, entries: dict[str, Any]) -> dict[str, Any]:
        """The entries, if their types and shapes fit together, with None for those that may be."""
        entries = dict(entries)
        counts = {"d": entries.get("n_features_in"), "k": entries.get("n_components")}
        lengths = {letter: count for letter, count in counts.items() if isinstance(count, int)}
        for attribute, description in cls._schema(entries).items():
            name, (kind, *dimensions) = _entry_name(attribute), description.split()
            if entries.get(name) is None:
                if kind[-1] not in "?~":
                    raise ValueError(f"it lacks {name!r}.")
                entries.update({name: None} if kind[-1] == "?" else {})
                continue
            value = np.asarray(entries[name])
            for letter, length in zip(dimensions, value.shape, strict=False):
                if lengths.get(letter) is None:
                    lengths[letter] = length
            shape = tuple(lengths.get(letter) for letter in dimensions)
            if value.dtype.kind not in _KINDS[kind.rstrip("?~")] or value.shape != shape:
                raise ValueError(f"{name!r} has the wrong type or shape.")
            if dimensions:
                entries[name] = value
        return entries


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
    for module, names in _CLASSES.items():
        if kind in names:
            cls = getattr(importlib.import_module(module), kind)
            restored = cls.__new__(cls)
            try:
                restored._restore(cls._checked(entries))
            except ValueError as error:
                raise ValueError(f"{str(path)!r} is malformed: {error}") from None
            return restored
    raise ValueError(f"{str(path)!r} holds a {kind}, which needs a newer rankfold.")


def _entry_name(attribute: str) -> str:
    return ".".join(part.strip("_") for part in attribute.split("."))
