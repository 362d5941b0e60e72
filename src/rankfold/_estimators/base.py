"""scikit-learn's estimator protocol, without importing scikit-learn."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from .._common.arguments import INTEGERS, choice
from .._common.arrays import as_table
from .._common.foreign import column_labels
from .._common.types import Array
from .._storage.schema import SCHEMAS
from .features import Header, header_of
from .fitted import Fitted, on_snapshot

if TYPE_CHECKING:
    from typing_extensions import Self


class Estimator(Fitted):
    """Parameters are the constructor's arguments, stored as given and checked by ``fit``."""

    n_features_in_: int
    feature_names_in_: Array
    _HOLDERS: ClassVar = {
        "n_features_in": "n_features_in_",
        "feature_names_in": "feature_names_in_",
        "column_labels": "_column_labels",
    }
    _OPTIONAL: ClassVar[tuple[str, ...]] = ("feature_names_in_", "_column_labels")
    # Objects here only steered the fit, and a model file holds None in their place.
    _FIT_ONLY_OBJECTS: ClassVar = ("random_state", "covariance_estimator")
    # The methods that take weights, and what metadata routing does until it is told. False ignores
    # weights meant for another step, as scikit-learn's class does by having no such argument.
    _WEIGHT_REQUESTS: ClassVar[dict[str, bool | None]] = {}
    _metadata_request: Any  # the name under which `clone` carries it over

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        parameters = inspect.signature(cls).parameters.values()
        return {
            p.name: p.default for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
        }

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments by name; with `deep`, those of estimators among them too."""
        params = {name: getattr(self, name) for name in sorted(self._defaults())}
        for name, value in list(params.items()) if deep else []:
            if hasattr(value, "get_params") and not isinstance(value, type):
                params |= {f"{name}__{key}": inner for key, inner in value.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Change constructor arguments, and return the estimator."""
        known = self._defaults()
        for name in {key.partition("__")[0] for key in params} - known.keys():
            raise ValueError(
                f"Invalid parameter {name!r} for {type(self).__name__}. It has {', '.join(known)}."
            )
        for key, value in sorted(params.items()):
            name, nested, inner = key.partition("__")
            if nested:
                getattr(self, name).set_params(**{inner: value})
            else:
                setattr(self, name, value)
        return self

    def __repr__(self) -> str:
        changed = (
            f"{name}={getattr(self, name)!r}"
            for name, default in self._defaults().items()
            if repr(getattr(self, name)) != repr(default)
        )
        return f"{type(self).__name__}({', '.join(changed)})"

    def _repr_html_(self) -> str:
        from .summary import as_html

        return as_html(self._current())

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=False))

    def get_metadata_routing(self) -> Any:
        """What scikit-learn's meta-estimators may pass on, as ``set_fit_request`` has set it."""
        from sklearn.utils.metadata_routing import MetadataRequest, get_routing_for_object

        if "_metadata_request" in self.__dict__:
            return get_routing_for_object(self._metadata_request)
        request = MetadataRequest(owner=type(self).__name__)
        for method, default in self._WEIGHT_REQUESTS.items():
            getattr(request, method).add_request(param="sample_weight", alias=default)
        return request

    def _request_weights(self, method: str, alias: bool | str | None) -> Self:
        request = self.get_metadata_routing()
        getattr(request, method).add_request(param="sample_weight", alias=alias)
        self._metadata_request = request
        return self

    def _restore(self, entries: dict[str, Any]) -> None:
        vars(self).update(self._defaults())
        for name in {*self._defaults(), *SCHEMAS[self._KIND].parameters}:
            if f"param.{name}" in entries:
                vars(self)[name] = entries[f"param.{name}"]
        if "output" in entries:
            vars(self)["_sklearn_output_config"] = {"transform": entries["output"]}
        super()._restore(entries)

    def _file_entries(self) -> dict[str, Any]:
        self._require_fitted()
        try:
            entries = super()._file_entries()
        except ValueError as error:
            raise ValueError(f"This {type(self).__name__} cannot be saved: {error}") from None
        for name in self._FIT_ONLY_OBJECTS:
            if not isinstance(entries.get(f"param.{name}", 0), INTEGERS):
                entries[f"param.{name}"] = None
        if output := vars(self).get("_sklearn_output_config"):
            entries["output"] = output["transform"]
        return entries

    def _matching_table(self, X: Any) -> Array:
        """X as an array, if its columns are those of the fit."""
        return np.asarray(self._matching(X, as_table))

    def _matching(self, X: Any, read: Callable[..., Any], *more: Any) -> Any:
        """`read(X, *more)`, if its columns are those of the fit."""
        has_labels = (
            type(X) is not np.ndarray and column_labels(X) is not None
        ) or "feature_names_in_" in self.__dict__
        if has_labels:
            fitted, given = Header.fitted(self.__dict__), header_of(X)
            fitted.require_same(given)
        table = read(X, *more)
        self._require_width(table.shape[1], "X")
        if has_labels:
            fitted.warn_if_unchecked(given, type(self).__name__)
        return table

    def _require_width(self, width: int, name: str) -> None:
        if width != self.n_features_in_:
            raise ValueError(
                f"{name} has {width} features, but {type(self).__name__} is expecting"
                f" {self.n_features_in_} features as input."
            )


class Transformer(Estimator):
    """An estimator whose output columns are named after it, and may come as a data frame."""

    _CONTAINERS: ClassVar = ("default", "pandas", "polars")
    _sklearn_output_config: dict[str, str]  # the name under which `clone` carries it over

    @property
    def _output_width(self) -> int:
        raise NotImplementedError

    @on_snapshot
    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Names of the output columns. ``input_features``, if given, must match the fit."""
        if input_features is not None:
            given = np.asarray(input_features, dtype=object)
            if not np.array_equal(self.__dict__.get("feature_names_in_", given), given):
                raise ValueError("input_features is not equal to feature_names_in_.")
            if len(given) != self.n_features_in_:
                raise ValueError(
                    "input_features should have length equal to number of features"
                    f" ({self.n_features_in_}), not {len(given)}."
                )
        prefix = type(self).__name__.lower()
        return np.array([f"{prefix}{i}" for i in range(self._output_width)], dtype=object)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Have ``transform`` return an array ("default"), or a "pandas" or "polars" frame."""
        if transform is not None:
            container = choice("transform", transform, self._CONTAINERS)
            self._sklearn_output_config = {"transform": container}
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import TransformerTags

        tags = super().__sklearn_tags__()
        tags.transformer_tags = TransformerTags(preserves_dtype=["float64", "float32"])
        return tags

    def _in_container(self, output: Any, X: Any) -> Any:
        container = self.__dict__.get("_sklearn_output_config", {}).get("transform")
        if container is None and (sklearn := sys.modules.get("sklearn")):
            container = sklearn.get_config()["transform_output"]
        if not isinstance(output, np.ndarray):  # it is lazy
            return output
        if container == "pandas":
            import pandas as pd

            index = X.index if isinstance(X, pd.DataFrame) else None
            return pd.DataFrame(output, index, self.get_feature_names_out(), copy=False)
        if container == "polars":
            import polars as pl

            return pl.DataFrame(output, self.get_feature_names_out().tolist(), orient="row")
        return output
