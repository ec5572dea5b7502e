import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.optimize import curve_fit, least_squares

from engine.formula.parser import parse_expression
from engine.inference.profile import profile_interval
from engine.models.curves.derived import DerivedQuantity
from engine.problems import Refusal
from engine.progress import Cancelled, Token
from tests.engine.curves.data import errors, fitted, noisy, table_of, values
from tests.engine.helpers import codes

X = np.linspace(0.5, 10, 30)
Y = noisy(2 + 7 * np.exp(-0.4 * X), 0.1)
SD = 0.05 + X / 80
TABLE = table_of(x=X, y=Y, sd=SD, w=1 / SD**2)
DECAY = "y = a*exp(-k*x) + c"


def decay(x, a, k, c):
    return a * np.exp(-k * x) + c


@pytest.mark.parametrize(
    ("options", "theirs"),
    [
        ({}, {}),
        ({"weights": "w"}, {"sigma": SD}),
        ({"weights": "sd", "weighting": "sd"}, {"sigma": SD, "absolute_sigma": True}),
    ],
)
def test_estimates_and_errors_agree_with_scipy(options, theirs):
    fit = fitted(TABLE, DECAY, **options)
    expected, covariance = curve_fit(decay, X, Y, [7, 0.4, 2], xtol=1e-14, ftol=1e-14, **theirs)
    np.testing.assert_allclose(fit.estimates.values, expected, rtol=1e-7)
    np.testing.assert_allclose(errors(fit), np.sqrt(covariance.diagonal()), rtol=1e-5)
    assert not fit.notices


def test_known_deviations_give_their_own_likelihood():
    fit = fitted(TABLE, DECAY, weights="sd", weighting="sd")
    assert fit.likelihood.maximum == pytest.approx(stats.norm.logpdf(Y, fit.mean.fitted, SD).sum())
    assert (fit.likelihood.n_parameters, fit.estimates.df) == (3, np.inf)
    assert "overdispersion" in codes(
        fitted(table_of(x=X, y=Y, sd=SD / 5), DECAY, weights="sd", weighting="sd")
    )


@pytest.mark.parametrize(
    ("weighting", "family"), [("1/y", sm.families.Poisson), ("1/y^2", sm.families.Gamma)]
)
def test_weights_of_the_fitted_values_are_quasi_likelihood(weighting, family):
    fit = fitted(TABLE, "y = exp(a + b*x)", weighting=weighting)
    expected = sm.GLM(Y, sm.add_constant(X), family(sm.families.links.Log())).fit(scale="X2", tol=1e-14)
    np.testing.assert_allclose(fit.estimates.values, expected.params, rtol=1e-7)
    np.testing.assert_allclose(errors(fit), expected.bse, rtol=1e-6)
    assert fit.likelihood.deviance == pytest.approx(expected.deviance)


def test_many_rows_give_the_answer_of_all_of_them():
    x = np.random.default_rng(1).uniform(0, 10, 150_000)
    y = noisy(decay(x, 7, 0.4, 2), 1)
    fit = fitted(table_of(x=x, y=y), DECAY)
    expected, covariance = curve_fit(decay, x, y, [7, 0.4, 2], xtol=1e-14, ftol=1e-14)
    np.testing.assert_allclose(fit.estimates.values, expected, rtol=1e-7)
    np.testing.assert_allclose(errors(fit), np.sqrt(covariance.diagonal()), rtol=1e-5)


@pytest.mark.parametrize(
    ("name", "side", "bound"), [("c", "lower", 2.4), ("k", "upper", 0.3), ("a", "upper", 6)]
)
def test_a_bound_that_binds_is_met_exactly_and_named(name, side, bound):
    fit, index = fitted(TABLE, DECAY, {name: {side: bound}}), "akc".index(name)
    limits = {"lower": np.full(3, -np.inf), "upper": np.full(3, np.inf)}
    limits[side][index] = bound
    expected = least_squares(
        lambda v: decay(X, *v) - Y, [5, 0.2, 3], bounds=tuple(limits.values()), ftol=1e-14
    )
    np.testing.assert_allclose(fit.estimates.values, expected.x, rtol=1e-6)
    assert values(fit)[name] == bound
    assert (codes(fit), fit.estimates.remarks) == ({"at-bound"}, {index: "at its bound"})
    assert np.isnan(errors(fit)[index])
    assert fit.notices[0].remedies[0].model.parameters == ()


def test_fixing_and_holding_agree_with_writing_the_number():
    written, fixed = (
        fitted(TABLE, "y = a*exp(-k*x) + 1.5"),
        fitted(TABLE, DECAY, {"c": {"start": 1.5, "fixed": True}}),
    )
    np.testing.assert_allclose(errors(fixed), [*errors(written), np.nan], rtol=1e-8)
    assert (fixed.df_residual, fixed.estimates.remarks) == (28, {2: "fixed"})
    free = fitted(TABLE, DECAY)
    held = free.likelihood.hold({2: 1.5}, free.estimates.values)
    assert held.deviance == pytest.approx(written.likelihood.deviance, rel=1e-8)


def test_every_parameter_may_be_fixed():
    said = {name: {"start": value, "fixed": True} for name, value in zip("akc", (7, 0.4, 2), strict=True)}
    fit = fitted(TABLE, DECAY, said)
    assert fit.likelihood.deviance == pytest.approx(np.sum((Y - decay(X, 7, 0.4, 2)) ** 2))
    assert fit.df_residual == 30


def test_parameters_that_trade_off_are_named_and_the_rest_stands():
    fit, plain = fitted(TABLE, "y = a*exp(d - k*x) + c"), fitted(TABLE, DECAY)
    assert fit.notices[0].message.startswith("a and d trade off")
    np.testing.assert_allclose(errors(fit), [np.nan, np.nan, *errors(plain)[1:]], rtol=1e-7)
    np.testing.assert_allclose(
        fit.mean.surface.predictor_variance(TABLE), plain.mean.surface.predictor_variance(TABLE), rtol=1e-7
    )
    product = DerivedQuantity(fit, parse_expression("a*exp(d)"), 0).as_estimate()
    assert errors(product)[-1] == pytest.approx(errors(plain)[0])
    assert DerivedQuantity(fit, parse_expression("a + d"), 0).root is None


def test_a_step_between_two_rows_has_no_width():
    fit = fitted(
        table_of(x=X, y=np.where(X > 5, 4.0, 0) + 0.01 * np.cos(np.pi * np.arange(30))),
        "y = a/(1 + exp((m - x)/s))",
    )
    assert codes(fit) & {"not-identifiable", "not-converged"}


def test_an_optimum_at_infinity_is_not_called_a_fit():
    fit = fitted(table_of(x=X, y=X + 0.01 * X**2), "y = V*x/(K + x)", {"K": {"lower": 0}})
    assert codes(fit) & {"not-identifiable", "not-converged"}


@pytest.mark.parametrize(
    ("quantity", "reparameterized"),
    [
        ("ln(2)/k", "y = 2^(-x/q)*a + c"),
        ("a/k", "y = q*k*exp(-k*x) + c"),
        ("a + c", "y = (q - c)*exp(-k*x) + c"),
    ],
)
def test_a_derived_quantity_is_as_the_parameter_of_a_rewritten_equation(quantity, reparameterized):
    table = table_of(x=X, y=noisy(decay(X, 7, 0.4, 2), 0.8))
    derived = DerivedQuantity(fitted(table, DECAY), parse_expression(quantity), 0).as_estimate()
    direct = fitted(table, reparameterized)
    assert derived.estimates.values[-1] == pytest.approx(values(direct)["q"])
    assert errors(derived)[-1] == pytest.approx(errors(direct)[0])
    assert profile_interval(derived, 3, 2.0) == pytest.approx(profile_interval(direct, 0, 2.0), rel=1e-5)


def test_the_equation_is_written_with_tidy_signs():
    x = np.arange(8.0)
    fit = fitted(table_of(x=x, y=-2 - 3 * np.exp(0.5 * x)), "y = c + a*exp(-k*x)")
    assert fit.equation(3) == "y = -2.00 - 3.00*exp(0.500*x)"


class TestGroups:
    x, b = np.tile(X, 2), np.repeat([0.0, 1.0], 30)
    y = noisy(decay(x, 7 + 3 * b, 0.4, 2 - b), 0.1)
    table = table_of(x=x, y=y, b=b, g=np.repeat(["one", "two"], 30))

    @pytest.mark.parametrize("group", ["g", "b"])
    def test_groups_are_indicator_columns(self, group):
        fit = fitted(self.table, DECAY, {"k": {"shared": True}}, group=group)
        expected = fitted(self.table, "y = (a0*(1 - b) + a1*b)*exp(-k*x) + c0*(1 - b) + c1*b")
        np.testing.assert_allclose(fit.estimates.values, expected.estimates.values, rtol=1e-8)
        np.testing.assert_allclose(errors(fit), errors(expected), rtol=1e-8)
        spreads = [each.mean.surface.predictor_variance(self.table) for each in (fit, expected)]
        np.testing.assert_allclose(*spreads, rtol=1e-7)

    def test_new_rows_are_matched_by_label(self):
        fit = fitted(self.table, DECAY, group="g")
        assert fit.estimates.names[:2] == ("a[one]", "a[two]")
        assert fit.mean.surface.predictor(table_of(x=[0.5], g=["two"])) == pytest.approx(fit.mean.fitted[30])
        with pytest.raises(Refusal, match="three"):
            fit.mean.surface.predictor(table_of(x=[1.0], g=["three"]))

    def test_groups_far_apart_each_find_their_peak(self):
        centres = np.repeat([2.0, 8.0], 30)
        table = table_of(x=self.x, y=noisy(5 / np.cosh((self.x - centres) / 0.4), 0.05), b=self.b)
        found = values(fitted(table, "y = h/cosh((x - m)/w)", {"w": {"shared": True}}, group="b"))
        assert (found["m[0]"], found["m[1]"], found["w"]) == pytest.approx((2, 8, 0.4), rel=0.03)

    def test_a_label_can_be_compared(self):
        fit = fitted(self.table, 'y = (a + d*(g == "two"))*exp(-k*x) + c - (g == "two")')
        assert values(fit)["d"] == pytest.approx(3, abs=0.2)


@pytest.mark.parametrize(
    ("formula", "settings", "options", "words"),
    [
        ("y = a*X^b", {}, {}, "Did you mean “x”"),
        ("why = a*x", {}, {}, "no column “why”"),
        ("y = a*`x x`", {}, {}, "no column “x x”"),
        ("y = a*y", {}, {}, "right side"),
        ("y = 2*x", {}, {}, "no parameter"),
        ("y = a*log(x - 1)", {}, {}, "rows 1 and 2"),
        ("y = a*sqrt(-x)", {}, {}, "every parameter value"),
        (DECAY, {"q": {"start": 1}}, {}, "no parameter “q”"),
        (DECAY, {"k": {"lower": 2, "upper": 1}}, {}, "no value"),
        (DECAY, {"k": {"fixed": True}}, {}, "needs a number"),
        (DECAY, {}, {"weighting": "sd"}, "Choose the column"),
        (DECAY, {}, {"group": "x"}, "cannot determine"),
        ("y = a*(x - 0.5)", {}, {"weighting": "1/y"}, r"above zero at every row \(row 1\)"),
        ("y = x" + "".join(f" + p{n}" for n in range(51)), {}, {}, "limit is 50"),
        ("y = a" + " + x" * 2000, {}, {}, "limit"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_impossible_models_are_refused_in_plain_words(formula, settings, options, words):
    with pytest.raises(Refusal, match=words):
        fitted(TABLE, formula, settings, **options)


def test_a_fit_can_be_cancelled():
    with Token(cancelled=True).active(), pytest.raises(Cancelled):
        fitted(TABLE, "y = a/(b + x^c)")
