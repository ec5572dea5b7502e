"""The outcome of a score test of a model's assumption, for one term or for all."""

from dataclasses import dataclass

from scipy.special import chdtrc


@dataclass(frozen=True)
class ScoreTest:
    statistic: float  # NaN where the rows cannot show a departure
    df: int

    @property
    def p(self) -> float:
        return float(chdtrc(self.df, self.statistic))

    def record(self) -> dict[str, float]:
        return {"statistic": self.statistic, "df": self.df, "p": self.p}
