"""What the user chose for the report. The same choices serve every format."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class ReportOptions:
    title: str = ""  # empty for one made of the names of the model and the data
    notes: str = ""
    sections: Mapping[str, bool] = field(default_factory=dict)  # by id; one not named follows its default
