"""Seeded tables and one-line fits for the engine's tests."""

import numpy as np
import pandas as pd

import engine
from engine.document import Analysis, Document
from engine.models.censoring import censored_column
from engine.table.dataset import Dataset


def table(frame=None, **columns):
    """A column such as `y_below` marks the cells of `y` that are detection limits."""
    frame = pd.DataFrame(columns) if frame is None else frame
    found = engine.Table.from_frame(frame)
    for name in (name for name in found.names if f"{name}_below" in found):
        y = found[name].values
        limits = np.where(found[f"{name}_below"].values, y, -np.inf)
        found = found.with_column(censored_column(name, y, limits, np.inf))
    return found


def fit(frame, text, **options):
    return engine.fit(table(pd.DataFrame(frame)), engine.parse_model(text, **options))


def document(frame, *models, **fields):
    models = [engine.parse_model(model) if isinstance(model, str) else model for model in models]
    analyses = tuple(Analysis(f"Model {number}", model) for number, model in enumerate(models, 1))
    return Document(Dataset.from_table("data", table(pd.DataFrame(frame))), analyses, **fields)


def codes(result):
    return {notice.code for notice in result.notices}


def block(page, id):
    return next(each for each in page.blocks if each.id == id)


def blocks(page, kind):
    return [block for block in page.blocks if isinstance(block, kind)]


def cells(table):
    return {column.name: [column.text(row) for row in range(table.n_rows)] for column in table.columns}


def warnings(document):
    return " ".join(note.text for note in document.data.notes if note.serious)


def survey(n=120, seed=1):
    """Numbers, categories, weights and a response for every family."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "x": rng.uniform(1, 5, n),
            "z": rng.normal(10, 2, n),
            "g": rng.permutation(np.resize(list("abc"), n)),
            "h": rng.permutation(np.resize(list("pqrstuv"), n)),
            "w": rng.uniform(0.5, 3, n),
            "m": rng.integers(5, 20, n),
        }
    )
    mean = np.exp(0.5 + 0.25 * frame.x + 0.3 * (frame.g == "b"))
    chance = 0.1 + 0.08 * frame.x + 0.1 * (frame.g == "b")
    return frame.assign(
        y=2 + 1.5 * frame.x - 0.4 * frame.z + (frame.g == "b") + rng.normal(0, 1, n),
        count=rng.poisson(mean),
        clumped=rng.negative_binomial(2, 2 / (2 + mean)),
        size=rng.gamma(12, mean / 12),
        hit=rng.binomial(1, chance),
        hits=rng.binomial(frame.m, chance),
    )


def rare_outcomes():
    """A yes/no response that never occurs in level c, with ties in x."""
    random = np.random.default_rng(1)
    x, z, g = random.normal(size=60).round(1), random.normal(size=60).round(2), np.tile(list("abc"), 20)
    y = (random.random(60) < 1 / (1 + np.exp(0.7 - 1.3 * x))) & (g != "c")
    return pd.DataFrame({"x": x, "z": z, "g": g, "y": y.astype(int)})
