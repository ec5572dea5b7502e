"""Order statistics by selection, which needs no full sort."""

import numpy as np

from engine.arrays import Floats


def median(x: Floats) -> float:
    """Partitioning at one place is several times faster than at the two that NumPy's median asks for."""
    half = len(x) // 2
    parts = np.partition(x, half)
    return float(parts[half] if len(x) % 2 else (parts[:half].max() + parts[half]) / 2)
