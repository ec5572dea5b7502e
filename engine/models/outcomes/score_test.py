"""The outcome of a score test of a model's assumption, for one term or for all."""

from dataclasses import dataclass

from scipy.special import chdtrc


@dataclass(frozen=True)
class ScoreTest:
    statistic: float  # NaN where the rows cannot show a departure
    df: int
    bartlett: float = 1.0  # how many times too large the statistic is with so few rows

    @property
    def p(self) -> float:
        return float(chdtrc(self.df, self.statistic / self.bartlett))

    def record(self) -> dict[str, float]:
        """As in a comparison of models, `p` is the textbook's."""
        textbook = float(chdtrc(self.df, self.statistic))
        return {"statistic": self.statistic, "df": self.df, "p": textbook, "p_calibrated": self.p}
