"""The analyses of the search box: their names, and the models that they set up."""

import numpy as np
import pytest
from scipy import stats

from engine.document.first_model import first_document
from engine.examples import example_titled
from engine.finder.catalogue import ABSENT, ANALYSES, CURVES, analysis_titled
from engine.finder.matching import relevance
from engine.inference.contingency import contingency_table
from engine.problems import Refusal
from engine.report.scene import Scene
from engine.requests import show
from engine.table.importing import open_dataset


@pytest.fixture
def opened(tmp_path):
    def document(**columns):
        rows = [columns, *zip(*columns.values(), strict=True)]
        (path := tmp_path / "data.csv").write_text("\n".join(",".join(map(str, row)) for row in rows))
        return first_document(open_dataset(path))

    return document


@pytest.mark.parametrize("set_up", ANALYSES, ids=lambda each: each.title)
def test_each_analysis_gives_its_view_on_its_example_and_loses_no_model(set_up):
    document = set_up.on_example()
    shown = show(document, thorough=True)
    assert shown.view == set_up.view and shown.page.blocks
    controls = {each.key: each.value for each in shown.page.controls if each.key in set_up.settings}
    assert controls == set_up.settings
    before = [each.model for each in example_titled(set_up.example).analyses]
    assert [each.model for each in document.analyses[: len(before)]] == before
    assert len(set_up.applied_to(document).analyses) == len(document.analyses)


def test_each_library_curve_is_set_up_on_the_columns_in_view():
    document = example_titled("Enzyme inhibition").document()
    for set_up in CURVES:
        formula = set_up.applied_to(document).analysis.model.formula
        assert "rate = " in formula and "substrate" in formula


def test_a_differential_equation_starts_from_one_that_fits(opened):
    t = np.arange(12.0)
    document = opened(**{"Time (h)": t, "Y": 3 + 5 * np.exp(-0.4 * t) + 1e-4 * np.sin(9 * t)})
    estimates = Scene(analysis_titled("Differential equation").applied_to(document)).fit.estimates
    assert dict(zip(estimates.names, estimates.values, strict=True)) == pytest.approx(
        {"k": 0.4, "plateau": 3, "Y0": 8}, rel=1e-3
    )


def test_what_is_absent_has_a_nearest_analysis():
    assert {each.nearest for each in ABSENT} <= {each.title for each in ANALYSES}


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("T-Test", "t test"),
        ("ttest", "t test"),
        ("t test paired", "Paired t test"),
        ("welch t", "Welch's t test"),
        ("anvoa", "One-way ANOVA"),
        ("two way anova", "Two-way ANOVA"),
        ("dunnet", "Dunnett's test"),
        ("IC 50", "IC50 or EC50"),
        ("elisa", "Standard curve"),
        ("michealis menton", "Michaelis-Menten"),
        ("kaplan meyer plot", "Kaplan-Meier"),
        ("logrank", "Log-rank test"),
        ("cox", "Cox regression"),
        ("chi square", "Chi-squared test"),
        ("mann whitney", "Mann-Whitney test"),
    ],
)
def test_names_are_found_despite_their_spelling(query, title):
    best = max(
        (*ANALYSES, *ABSENT), key=lambda each: relevance(query, [each.title, *each.synonyms.split(",")])
    )
    assert best.title == title


def test_other_words_match_nothing():
    assert relevance("zebra", ["t test"]) == relevance("--", ["t test"]) == relevance("test", ["Spline"]) == 0


@pytest.mark.parametrize("slope", [1, -0.7])
def test_the_paired_test_is_scipys_from_two_columns_or_two_rows(opened, slope):
    random = np.random.default_rng(1)
    before = random.normal(50, 8, 12).round(1)
    after = (50 + slope * (before - 50) + random.normal(2, 3, 12)).round(1)
    subjects = [f"s{number}" for number in range(12)]
    wide = opened(subject=subjects, age=before[::-1], **{"day 0": before, "day 7": after})
    long = opened(subject=subjects * 2, when=["pre"] * 12 + ["post"] * 12, score=[*before, *after])
    for row, document in enumerate((wide, long)):
        result = Scene(analysis_titled("Paired t test").applied_to(document)).result
        assert result.parameters().p.iloc[row] == pytest.approx(
            stats.ttest_rel(before, after).pvalue, rel=1e-4
        )


def test_trials_do_not_count_as_subjects_and_ids_with_letters_are_kept(opened):
    random = np.random.default_rng(2)
    times = (random.normal(500, 60, (12, 1, 1)) + random.normal(0, 30, (12, 2, 1))) + random.normal(
        0, 20, (12, 2, 5)
    )
    ids = np.repeat([*map(str, range(1, 11)), "11a", "11b"], 10)
    document = opened(participant=ids, cue=np.tile(np.repeat(["valid", "invalid"], 5), 12), rt=times.ravel())
    wanted = stats.ttest_rel(*times.mean(axis=2).T).pvalue
    for title in ("t test", "Paired t test", "Repeated measures ANOVA"):
        result = Scene(analysis_titled(title).applied_to(document)).result
        assert result.parameters().p.iloc[1] == pytest.approx(wanted, rel=1e-4)


def test_a_table_of_counts_gives_the_g_test(opened):
    document = opened(smoker=["yes", "yes", "no", "no"], ill=["yes", "no"] * 2, count=[30, 20, 15, 35])
    result = Scene(analysis_titled("Chi-squared test").applied_to(document)).result
    (found,) = result.term_tests.type_2.values()
    expected = stats.chi2_contingency([[30, 20], [15, 35]], correction=False, lambda_=0).statistic
    assert found.test.statistic == pytest.approx(expected)
    slope = Scene(analysis_titled("Odds ratio").applied_to(document)).fit.estimates.values[1]
    assert np.exp(slope) == pytest.approx(30 * 35 / (20 * 15))


def stacked_for(title, document):
    with pytest.raises(Refusal) as refused:
        analysis_titled(title).applied_to(document)
    return refused.value.remedies[0].rearrange(document)


def test_a_column_for_each_group_is_stacked_in_one_step(opened):
    a, b, c = [5.1, 4.8, 5.6, 5.0, 4.4], [6.3, 6.9, 5.9, 7.2, 6.1], [8.0, 7.1, 7.7, 8.4, 7.5]
    wide = opened(control=a, treated=b)
    for document, wanted in (
        (stacked_for("t test", wide), stats.ttest_ind(a, b)),
        (stacked_for("One-way ANOVA", opened(A=a, B=b, C=c)), stats.f_oneway(a, b, c)),
    ):
        (found,) = Scene(document).result.term_tests.type_2.values()
        assert found.test.p_calibrated == pytest.approx(wanted.pvalue)
    paired = Scene(analysis_titled("Paired t test").applied_to(wide)).result
    assert paired.parameters().p.iloc[0] == pytest.approx(stats.ttest_rel(a, b).pvalue)
    repeated = stacked_for("Repeated measures ANOVA", opened(A=a, B=b, C=c))
    assert repeated.analysis.model.formula == "value ~ condition + (1 | subject)"


@pytest.mark.parametrize(("yes", "no"), [([30, 15], [20, 35]), ([3, 1], [1, 3]), ([0, 4, 9], [2, 2, 2])])
def test_a_cross_tabulation_is_stacked_with_its_counts(opened, yes, no):
    document = stacked_for("Chi-squared test", opened(kind=list("abc")[: len(yes)], yes=yes, no=no))
    assert document.analysis.model.formula == "outcome ~ kind"
    wanted = stats.chi2_contingency([yes, no], correction=False).statistic
    assert contingency_table(Scene(document).fit).pearson() == pytest.approx(wanted)


def test_groups_are_compared_with_the_one_named_as_the_control(opened):
    document = opened(arm=["a", "b", "Vehicle"] * 3, size=np.arange(9) ** 1.5)
    assert analysis_titled("Dunnett's test").applied_to(document).analysis.model.labels == {"arm": "Vehicle"}


def test_an_unsuitable_table_is_told_what_it_needs_and_offered_the_example():
    with pytest.raises(Refusal, match="needs a column of times") as refused:
        analysis_titled("Kaplan-Meier").applied_to(example_titled("Tips").document())
    assert refused.value.remedies[0].example().analysis.model.status == "relapsed"


@pytest.mark.parametrize("columns", [{"a": ["x", "y"]}, {"a": [1, 2, 4], "b": [""] * 3}])
def test_a_bare_table_gets_a_model_or_a_refusal(opened, columns):
    document = opened(**columns)
    for set_up in ANALYSES:
        try:
            assert set_up.applied_to(document).view == set_up.view
        except Refusal as refusal:
            assert set_up.needs in refusal.message
