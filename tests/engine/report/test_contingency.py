"""The chi-squared view, against SciPy."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from engine.inference.contingency import ContingencyTable, contingency_table, is_contingency
from engine.models.glm.spec import GeneralizedModel
from engine.report.scene import Scene
from engine.requests import show
from tests.engine.helpers import document


def table_of(counts):
    rows, columns = np.shape(counts)
    return ContingencyTable("y", tuple("abcd"[:rows]), tuple("pqrs"[:columns]), np.array(counts, float))


def counted(counts, formula="y ~ g", **options):
    cells = [("abcd"[row], "pqrs"[column], n) for (row, column), n in np.ndenumerate(counts)]
    frame = pd.DataFrame(cells, columns=["g", "y", "n"]).assign(x=np.arange(len(cells)) % 3 + 1.0)
    options.setdefault("family", "binomial" if len(counts[0]) == 2 else "multinomial")
    return document(
        frame, GeneralizedModel(formula=formula, frequencies="n", **options), view="compare.counts"
    )


@pytest.mark.parametrize(
    "counts",
    [[[30, 20], [15, 35]], [[3, 1], [1, 3]], [[0, 7], [5, 2]], [[5, 5], [5, 5]], [[900, 80], [7000, 500]]],
)
def test_two_by_two_tables(counts):
    page = show(counted(counts), thorough=True).page
    reading, tests, observed, _ = page.blocks
    assert not page.notices
    wanted = [
        stats.chi2_contingency(counts, correction=False),
        stats.chi2_contingency(counts),
        stats.chi2_contingency(counts, correction=False, lambda_=0),
        stats.fisher_exact(counts),
    ]
    assert [row[-1].value for row in tests.rows] == pytest.approx([each.pvalue for each in wanted])
    assert [[cell.value for cell in row[1:3]] for row in observed.rows[:2]] == counts
    assert ("Fisher" in reading.text) == (wanted[0].expected_freq.min() < 5)


@pytest.mark.parametrize("options", [{}, {"family": "ordinal", "order": ("p", "q", "r")}])
def test_a_larger_table_with_an_empty_cell(options):
    counts = [[12, 0, 9], [7, 14, 8], [10, 6, 21]]
    table, wanted = (
        contingency_table(Scene(counted(counts, **options)).fit),
        stats.chi2_contingency(counts),
    )
    assert (table.pearson(), table.df) == pytest.approx((wanted.statistic, wanted.dof))
    assert table.cramers_v == pytest.approx(stats.contingency.association(counts))


def test_the_simulated_p_is_that_of_tables_with_the_same_totals():
    table = table_of([[3, 0, 1], [1, 4, 2], [1, 1, 3]])
    drawn = stats.random_table(table.counts.sum(axis=1), table.counts.sum(axis=0)).rvs(50_000, random_state=1)
    statistics = ((drawn - table.expected) ** 2 / table.expected).sum(axis=(1, 2))
    assert table.simulated_p() == pytest.approx(np.mean(statistics >= table.pearson() - 1e-9), abs=0.01)


@pytest.mark.parametrize(
    "options", [{"formula": "y ~ g + x"}, {"formula": "y ~ x"}, {"weights": "x"}, {"offset": "x"}]
)
def test_other_models_are_no_contingency_table(options):
    assert not is_contingency(Scene(counted([[30, 20], [15, 35], [9, 9]], **options)).fit)
