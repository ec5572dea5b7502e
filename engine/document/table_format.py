"""How the numbers of tables are written."""

from dataclasses import dataclass
from typing import Literal

PStyle = Literal["exact", "journal", "apa"]  # 3.1e-5, < 0.001 and < .001


@dataclass(frozen=True)
class TableFormat:
    digits: Literal[0, 1, 2, 3, 4, 5, 6] = 0  # zero leaves them to each table
    decimals: bool = False  # the digits are decimal places, and not significant ones
    p_style: PStyle = "exact"
