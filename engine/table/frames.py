"""Tables from pandas."""

from typing import Any

import numpy as np
import pandas as pd

from engine.problems import Refusal
from engine.table.table import Column, Table
from engine.wording import quoted


def table_from_frame(frame: pd.DataFrame) -> Table:
    names = [str(name) for name in frame.columns]
    if len(set(names)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise Refusal(f"Two columns are called {quoted(repeated)}; give each its own name.")
    columns = (_column(name, frame.iloc[:, index].infer_objects()) for index, name in enumerate(names))
    return Table(tuple(columns), len(frame))


def _column(name: str, series: "pd.Series[Any]") -> Column:
    if pd.api.types.is_datetime64_any_dtype(series):
        days = (series.dt.tz_localize(None) - pd.Timestamp(0).as_unit("s")) / pd.Timedelta(days=1)
        return Column.of_numbers(name, days.to_numpy(float, na_value=np.nan), "date")
    if pd.api.types.is_numeric_dtype(series):
        # A copy, so that a later change to the frame cannot reach a fit that was made from it.
        return Column.of_numbers(name, series.to_numpy(float, copy=True, na_value=np.nan))
    if isinstance(series.dtype, pd.CategoricalDtype):  # its own order of levels, as with R's factors
        levels = tuple(map(str, series.cat.categories))
        return Column(name, "category", series.cat.codes.to_numpy(np.int32, copy=True), levels)
    codes, labels = pd.factorize(series)
    return Column.of_codes(name, codes, [str(label) for label in labels])
