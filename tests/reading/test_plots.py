import io
import itertools

import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from sklearn.datasets import load_wine

import rankfold as rf
from rankfold import plot

AWKWARD = [r"$\frac$", "US$ to CA$", "_hidden", "x" * 300]
DRAWINGS = {
    "scree": lambda m, X, ax: plot.scree(m, ax),
    "loadings": lambda m, X, ax: plot.loadings(m, 1, ax),
    "circle": lambda m, X, ax: plot.correlation_circle(m, ax),
    "scores": lambda m, X, ax: plot.scores(m, X, ax, labels=AWKWARD * 10, names=AWKWARD * 10),
    "biplot": lambda m, X, ax: plot.biplot(m, X, ax, labels=AWKWARD * 10),
    "chart": lambda m, X, ax: plot.control_chart(m, X, ax),
    "residuals": lambda m, X, ax: plot.residuals(rf.PCA(1).fit(X.iloc[:, :2]), X.iloc[:, :2], ax),
    "montage": lambda m, X, ax: plot.montage(X.to_numpy().reshape(4, 5, 8), ax, titles=AWKWARD),
}


@pytest.fixture
def ax():
    return Figure(layout="constrained").subplots()


@pytest.mark.parametrize("name", DRAWINGS)
def test_each_returns_its_axes_and_draws_any_name_as_text(name, ax, rng):
    X = pd.DataFrame(rng.standard_normal((40, 4)), columns=AWKWARD)
    assert DRAWINGS[name](rf.PCA(2).fit(X), X, ax) is ax
    ax.figure.savefig(io.BytesIO(), format="png")  # a name read as a formula would fail here


def test_scores_are_drawn_where_they_are_and_the_axes_state_their_shares(ax):
    X, y = load_wine(return_X_y=True)
    model = rf.PCA(3, scale=True).fit(X)
    plot.scores(model, X, ax, labels=y, components=(2, 0))
    assert (ax.get_xlabel(), ax.get_ylabel()) == (
        "PC3 (11.1% of variance)",
        "PC1 (36.2% of variance)",
    )
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["0", "1", "2"]
    assert_allclose(ax.lines[-1].get_xydata(), model.transform(X)[y == 0][:, [2, 0]])
    with pytest.raises(ValueError, match="no component 3"):
        plot.scores(model, X, ax, components=(0, 3))


def test_the_names_of_parallel_arrows_do_not_overlap(ax, rng):
    X = rng.standard_normal((50, 1)) + 0.01 * rng.standard_normal((50, 30))
    plot.correlation_circle(rf.PCA(2).fit(X), ax).figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in ax.texts if text.get_text()]
    assert len(boxes) == 14
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


def test_a_million_points_make_a_small_file(ax, rng):
    X, svg = rng.standard_normal((1_000_000, 2)), io.BytesIO()
    plot.scores(rf.PCA().fit(X), X, ax, labels=X[:, 0] > 0).figure.savefig(svg, format="svg")
    assert len(svg.getvalue()) < 1_000_000
