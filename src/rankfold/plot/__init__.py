"""Pictures of a fitted PCA. Each function takes an optional matplotlib Axes, and returns the Axes.

Components are numbered from 0 in arguments, and from PC1 in the pictures.
"""

from .._common.extras import extra

with extra("plot"):
    from ._components import correlation_circle, loadings, montage, scree
    from ._monitoring import contributions, control_chart, outlier_map
    from ._rows import biplot, residuals, scores

__all__ = [
    "biplot",
    "contributions",
    "control_chart",
    "correlation_circle",
    "loadings",
    "montage",
    "outlier_map",
    "residuals",
    "scores",
    "scree",
]
