"""The one way in which a function or class gets its public path.

A pickle names what it holds by that path, so that private modules are free to move.
"""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import Any, TypeVar

Thing = TypeVar("Thing")
_MODULES = ("rankfold", "rankfold.images")


def public_in(module: str) -> Callable[[Thing], Thing]:
    """A function or an exception takes the module as its own. Any other class keeps its true one,
    by which `inspect` finds its source, and has its instances pickled by the public path."""

    def publish(thing: Any) -> Any:
        if not isinstance(thing, type) or issubclass(thing, BaseException):
            thing.__module__ = module
            return thing

        def __reduce_ex__(self: Any, protocol: int) -> Any:
            if type(self) is not thing:  # a user's subclass has a path of its own
                return object.__reduce_ex__(self, protocol)
            reduced: Any = object.__reduce_ex__(self, 2)
            _, (_, *arguments), *state = reduced
            return _unpickle, (module, thing.__name__, *arguments), *state

        thing.__reduce_ex__ = __reduce_ex__  # type: ignore[method-assign, assignment]
        return thing

    return publish


public = public_in("rankfold")


@public
def _unpickle(module: str, name: str, *arguments: Any) -> Any:
    """Pickles call this as `rankfold._unpickle`, so its name and arguments are kept for good."""
    if module not in _MODULES or name not in import_module(module).__all__:
        raise ValueError(f"This pickle holds a {module}.{name}, which needs a newer rankfold.")
    cls = getattr(import_module(module), name)
    return cls.__new__(cls, *arguments)
