"""A model's fitted state: replaced in one step, read as a whole, and true to what users assign."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, cast

import numpy as np

from .._common.errors import not_fitted
from .._storage.state import Stored

if TYPE_CHECKING:
    from typing_extensions import Self

Method = TypeVar("Method", bound=Callable[..., Any])


def on_snapshot(method: Method) -> Method:
    """Runs a method on `_snapshot()`, so that a fit on another thread cannot change it midway."""

    @functools.wraps(method)
    def run(self: Fitted, /, *arguments: Any, **keywords: Any) -> Any:
        return method(self._snapshot(), *arguments, **keywords)

    return cast(Method, run)


def fingerprint(value: Any) -> bytes | None:
    return None if value is None else np.asarray(value).tobytes()


class Fitted(Stored):
    """Some public attributes are held a second time, in a form that is quicker or more accurate.

    Those are `_WATCHED`. If a user assigns one or writes into it, a snapshot finds that its bytes
    have changed, and calls `_follow` to derive the private form from it.
    """

    _WATCHED: ClassVar[tuple[str, ...]] = ()
    _OPTIONAL: ClassVar[tuple[str, ...]] = ()  # attributes that one fit may set and the next not
    _TRANSIENT: ClassVar[tuple[str, ...]] = ("_as_fitted",)

    _as_fitted: tuple[bytes | None, ...]

    def __sklearn_is_fitted__(self) -> bool:
        return "n_features_in_" in self.__dict__

    def _require_fitted(self) -> None:
        if "n_features_in_" not in self.__dict__:
            raise not_fitted(self)

    def _become(self, fitted: dict[str, Any], without: tuple[str, ...] = ()) -> None:
        """Another thread sees either the old attributes or the new ones, never a mixture."""
        state = self.__dict__ | fitted
        if "n_features_in_" in self.__dict__:
            for name in without or self._OPTIONAL:
                if name not in fitted:
                    state.pop(name, None)
        if self._WATCHED and self._WATCHED[0] in fitted:
            state["_as_fitted"] = tuple([fingerprint(fitted[name]) for name in self._WATCHED])
        object.__setattr__(self, "__dict__", state)

    def _become_apart(self, fitted: dict[str, Any]) -> Self:
        """The same, and a snapshot of this very fit, whatever fit another thread makes next."""
        self._become(fitted)
        own = self._copy()
        own._become(fitted)
        return own

    def _snapshot(self) -> Self:
        """A shallow copy of the fitted model, in which every assignment has taken effect."""
        if "n_features_in_" not in self.__dict__:
            raise not_fitted(self)
        return self._current()

    def _copy(self) -> Self:
        view = object.__new__(type(self))
        object.__setattr__(view, "__dict__", self.__dict__.copy())
        return view

    def _current(self) -> Self:
        view = self._copy()
        state = view.__dict__
        for name, as_fitted in zip(self._WATCHED, state.get("_as_fitted", ()), strict=False):
            if fingerprint(state[name]) != as_fitted:
                state.update(view._follow(name))
                state["_as_fitted"] = tuple(fingerprint(state[name]) for name in self._WATCHED)
        return view

    def _follow(self, name: str) -> dict[str, Any]:
        """The attributes that must change with this watched one."""
        raise NotImplementedError

    def _entries(self) -> dict[str, Any]:
        return Stored._entries(self._current())

    def _restore(self, entries: dict[str, Any]) -> None:
        super()._restore(entries)
        self._become(dict(self.__dict__))
