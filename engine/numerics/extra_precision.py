"""Matrix-vector products to about 30 digits from doubles alone, as long double is not portable."""

import numpy as np

from engine.arrays import Floats

# A number as the sum of a double and the far smaller rest.
Pair = tuple[Floats, Floats]


def two_sum(a: Floats, b: Floats) -> Pair:
    total = a + b
    from_b = total - a
    return total, (a - (total - from_b)) + (b - from_b)


def _halves(values: Floats) -> Pair:
    """Two parts of 26 bits, whose products are exact."""
    scaled = values * (2.0**27 + 1)
    high = scaled - (scaled - values)
    return high, values - high


def two_product(a: Floats, b: Floats) -> Pair:
    product = a * b
    (a_high, a_low), (b_high, b_low) = _halves(a), _halves(b)
    return product, ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low


def exact_times(matrix: Floats, vector: Pair) -> Pair:
    """matrix @ vector."""
    products, errors = two_product(matrix, vector[0])
    # Rounded to a grid so coarse that no sum of them needs more than 53 bits, the products add exactly.
    ceiling = np.ldexp(2.0, np.frexp(np.abs(products).sum(axis=1, keepdims=True))[1])
    coarse = (products + ceiling) - ceiling
    return two_sum(coarse.sum(axis=1), ((products - coarse) + errors).sum(axis=1) + matrix @ vector[1])
