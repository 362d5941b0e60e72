"""The F distribution's upper quantile, which NumPy lacks."""

from __future__ import annotations

import functools
import math


@functools.lru_cache(maxsize=4096)
def f_quantile(tail: float, numerator: float, denominator: float) -> float:
    """The value that F with these degrees of freedom exceeds with probability `tail`."""
    a, b = min(denominator, 1e8) / 2, numerator / 2
    low, high = -100.0, 100.0
    for _ in range(50):
        middle = (low + high) / 2
        odds = math.exp(middle) * b / a
        if _beta_share(a, b, 1 / (1 + odds), odds / (1 + odds)) > tail:
            low = middle
        else:
            high = middle
    return math.exp(low)


def _beta_share(a: float, b: float, x: float, rest: float) -> float:
    """The regularised incomplete beta function at x = 1 - rest, by its continued fraction."""
    if x * (b + 1) > rest * (a + 1):  # it converges only on this side of the mean
        return 1 - _beta_share(b, a, rest, x)
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    front = math.exp(a * math.log(x) + b * math.log(rest) - log_beta) / a
    # 1 + t1 / (1 + t2 / (1 + ...)), as a product of ratios of successive convergents.
    fraction, upper, lower = 1.0, 1.0, math.inf
    for step in range(1, 100_000):
        m = step // 2
        term = (
            x
            * (-(a + m) * (a + b + m) if step % 2 else m * (b - m))
            / ((a + step - 1) * (a + step))
        )
        upper, lower = 1 + term / upper or 1e-300, 1 + term / lower or 1e-300
        fraction *= upper / lower
        if step % 2 and abs(upper / lower - 1) < 1e-15:
            break
    return front / fraction
