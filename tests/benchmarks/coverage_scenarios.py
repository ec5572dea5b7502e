"""The true models of the coverage benchmark. A new kind of model adds its own to SCENARIOS.

A scenario's first size leaves three residual degrees of freedom. The predictor x runs from 0 to 1.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import special

from engine import parse_model
from engine.models.distributions.library import FITTED
from engine.models.spec import Model
from tests.benchmarks.coverage_curves import curve_scenarios
from tests.benchmarks.coverage_groups import group_scenarios

X0 = 0.7  # where bands and predictions are checked


@dataclass(frozen=True)
class Scenario:
    model: Model
    truth: dict  # by parameter; a value of zero also checks its p
    sizes: tuple
    rows: Callable  # of a generator and a size: columns by name
    mean: Callable | None = None  # of x
    draw: Callable | None = None  # of a generator and means
    nulls: dict = field(default_factory=dict)  # smaller models that are true
    shapes: dict = field(default_factory=dict)  # the true parameters of the errors
    peer: Callable | None = None  # of the columns: intervals by parameter
    discrete: bool = False
    invertible: bool = False


def regression(model, truth, sizes, mean, draw, x=None, **more):
    """With a second predictor z that has no effect."""

    def rows(random, n):
        along = np.linspace(0, 1, n) if x is None else x(n)
        weights = {"w": along**-2.0} if model.weights == "w" else {}
        return {
            "x": along,
            "z": random.uniform(size=n),
            "m": np.full(n, 20),
            "y": draw(random, mean(along)),
        } | weights

    return Scenario(model, truth, sizes, rows, mean, draw, **more)


def statsmodels_peer(fit):
    def intervals(columns):
        import statsmodels.api as sm

        design = sm.add_constant(np.column_stack([columns["x"], columns["z"]]))
        try:
            limits = fit(sm, columns["y"], design).conf_int()
        except (ValueError, np.linalg.LinAlgError):
            return {}
        return dict(zip(("Intercept", "x", "z"), limits, strict=False))

    return intervals


def terms(
    intercept, slope, inverse_link, draw, sizes, peer=None, shapes=None, nulls=None, more=None, **options
):
    model = parse_model("y ~ x + z", **options)
    return regression(
        model,
        {"Intercept": intercept, "x": slope, "z": 0},
        sizes,
        lambda x: inverse_link(intercept + slope * x),
        draw,
        nulls={"z": replace(model, formula="y ~ x")} | (nulls or {}),
        shapes=shapes or {},
        peer=peer and statsmodels_peer(peer),
        **(more or {}),
    )


NOISES = {
    "normal": lambda random, mean: random.normal(mean),
    "t3": lambda random, mean: mean + random.standard_t(3, len(mean)),
    "Laplace": lambda random, mean: random.laplace(mean),
    "uniform": lambda random, mean: random.uniform(mean - 2, mean + 2),
}
TRUE_SHAPES = {
    ("laplace", "Laplace"): {"scale": 1},
    ("student-t", "t3"): {"df": 3, "scale": 1},
    ("generalized-normal", "normal"): {"shape": 2, "scale": 2**0.5},
    ("generalized-normal", "Laplace"): {"shape": 1, "scale": 1},
}
ERRORS = {
    "laplace": ("normal", "Laplace", "uniform"),
    "student-t": ("normal", "t3"),
    "generalized-normal": ("normal", "Laplace"),
}


def linear(errors, noise):
    peers = {
        "normal": lambda sm, y, design: sm.OLS(y, design).fit(),
        "laplace": lambda sm, y, design: sm.QuantReg(y, design).fit(),
    }
    tests_normal = noise == "normal" and errors in ("student-t", "generalized-normal")
    return terms(
        1.0,
        30.0,
        np.positive,
        NOISES[noise],
        (6, 10, 25, 200),
        peers.get(errors),
        TRUE_SHAPES.get((errors, noise)),
        {"normal errors": parse_model("y ~ x + z")} if tests_normal else {},
        {"invertible": True},
        errors=errors,
    )


def glm(family, draw, peer_family, intercept=2.0, sizes=(6, 12, 50), link="log", **options):
    def peer(sm, y, design):
        if peer_family is None:
            return sm.NegativeBinomial(y, design).fit(disp=0)
        if link == "logit":
            return sm.GLM(np.c_[y, 20 - y] if options else y, design, sm.families.Binomial()).fit()
        scale = "X2" if "quasi" in family else None
        return sm.GLM(y, design, getattr(sm.families, peer_family)(sm.families.links.Log())).fit(scale=scale)

    inverse, more = (
        special.expit if link == "logit" else np.exp,
        {"discrete": "gamma" not in family and "gauss" not in family},
    )
    return terms(intercept, 1.0, inverse, draw, sizes, peer, more=more, family=family, link=link, **options)


def out_of_20():
    scenario = glm(
        "binomial", lambda random, p: random.binomial(20, p), "Binomial", -0.5, link="logit", trials="m"
    )
    return replace(scenario, draw=lambda random, p: random.binomial(20, p) / 20)


def clumped(theta):
    return lambda random, mean: random.poisson(random.gamma(theta, mean / theta))


def curve(formula, truth, sizes, mean, draw, x=None, **options):
    return regression(parse_model(formula, **options), truth, sizes, mean, draw, x, invertible=True)


def saturation(sizes=(5, 12, 50), draw=lambda random, mean: random.normal(mean, 0.4), **options):
    return curve(
        "y = V*x/(K + x)",
        {"V": 10, "K": 0.5},
        sizes,
        lambda x: 10 * x / (0.5 + x),
        draw,
        lambda n: np.linspace(0.05, 1, n),
        **options,
    )


def sample(distribution):
    values = [parameter.example for parameter in distribution.parameters]
    return Scenario(
        parse_model("y", distribution=distribution.name),
        dict(zip(distribution.names, values, strict=True)),
        (len(values) + 3, 10, 30, 200),
        lambda random, n: {"y": distribution.draw(random, n, *values)},
        discrete=distribution.discrete,
    )


def custom(density, truth, sizes, mean, draw, discrete=False):
    model = parse_model(density, log_density=True)
    null = model.with_setting("c", start=0.0, fixed=True)
    return replace(
        regression(model, truth, sizes, mean, draw, nulls={"c": null}, discrete=discrete), mean=None
    )


SCENARIOS = {
    "Least squares": linear("normal", "normal"),
    **{
        f"Errors {errors}, {noise} noise": linear(errors, noise)
        for errors, noises in ERRORS.items()
        for noise in noises
    },
    "GLM yes or no": glm(
        "binomial", lambda random, p: random.binomial(1, p), "Binomial", -0.5, (25, 100), "logit"
    ),
    "GLM out of 20": out_of_20(),
    "GLM Poisson": glm("poisson", lambda random, mean: random.poisson(mean), "Poisson"),
    "GLM quasi-Poisson": glm(
        "quasipoisson", lambda random, mean: 3 * random.poisson(mean / 3), "Poisson", 3.0
    ),
    "GLM negative binomial, θ 2": glm("negative-binomial", clumped(2), None, 3.0),
    "GLM negative binomial, θ 20": glm("negative-binomial", clumped(20), None, 3.0),
    "GLM gamma": glm("gamma", lambda random, mean: random.gamma(5, mean / 5), "Gamma"),
    "GLM inverse Gaussian": glm(
        "inverse-gaussian", lambda random, mean: random.wald(mean, 100), "InverseGaussian"
    ),
    "GLM Gaussian, log link": glm("gaussian", NOISES["normal"], "Gaussian"),
    "Curve Michaelis-Menten": saturation(),
    "Curve weighted 1/y^2": saturation(
        draw=lambda random, mean: random.normal(mean, 0.08 * mean), weighting="1/y^2"
    ),
    "Curve with Student t errors": saturation(
        (6, 25), lambda random, mean: mean + 0.3 * random.standard_t(3, len(mean)), errors="student-t"
    ),
    **curve_scenarios(curve),
    **group_scenarios(Scenario),
    **{f"Distribution {each.name}": sample(each) for each in FITTED},
    "Custom normal line": custom(
        "-((y - a - b*x - c*z)/s)^2/2 - log(s)",
        {"a": 1, "b": 3, "c": 0, "s": 1},
        (7, 12, 50),
        lambda x: 1 + 3 * x,
        NOISES["normal"],
    ),
    "Custom growing spread": custom(
        "-((y - a - b*x - c*z)/exp(d + f*x))^2/2 - d - f*x",
        {"a": 1, "b": 3, "c": 0, "d": -1, "f": 1},
        (8, 15, 50),
        lambda x: 1 + 3 * x,
        lambda random, mean: random.normal(mean, np.exp((mean - 1) / 3 - 1)),
    ),
    "Custom Poisson": custom(
        "y*(a + b*x + c*z) - exp(a + b*x + c*z) - lgamma(y + 1)",
        {"a": 2, "b": 1, "c": 0},
        (6, 30),
        lambda x: np.exp(2 + x),
        lambda random, mean: random.poisson(mean),
        discrete=True,
    ),
}
