"""The file and the models of each example."""

from engine.document import Analysis, Truth, model_reference
from engine.examples.record import Example, Question
from engine.models.curves.spec import CurveModel
from engine.models.custom.spec import CustomModel
from engine.models.custom.templates import GROWING_SPREAD, ZERO_INFLATED
from engine.models.distributions.spec import DistributionModel
from engine.models.glm.spec import GeneralizedModel
from engine.models.linear.spec import LinearModel

_COMPETITIVE = "rate = Vmax*substrate/(Km*(1 + inhibitor/Ki) + substrate)"
DISTRIBUTION_EXAMPLE = Example(
    Question.DURATION,
    "Lifetimes",
    "Distributions fitted to one column, and ranked",
    "lifetimes.csv",
    (Analysis("Distribution", DistributionModel(formula="hours")),),
)
LIKELIHOOD_EXAMPLE = Example(
    Question.SCATTER,
    "Growing spread",
    "A custom likelihood: the scatter grows with x",
    "spread.csv",
    (
        Analysis("Growing spread", CustomModel(formula=GROWING_SPREAD.expression)),
        Analysis("Least squares", LinearModel(formula="y ~ x")),
    ),
)
EXAMPLES = (
    Example(
        Question.DEPENDENCE,
        "Tips",
        "A line, with confidence and prediction bands",
        "tips.xlsx",
        (Analysis("Straight line", LinearModel(formula="tip ~ order")),),
        (Truth("tip = a + b*order", (("a", 0.5), ("b", 0.15)), sigma=0.3),),
    ),
    Example(
        Question.DEPENDENCE,
        "Almost a line",
        "A high R², and residuals that tell another story",
        "line.csv",
        (Analysis("Straight line", LinearModel(formula="y ~ x")),),
    ),
    Example(
        Question.DEPENDENCE,
        "House prices",
        "A multiple regression on numbers and a category",
        "houses.csv",
        (
            Analysis("All three", LinearModel(formula="price ~ area + age + district")),
            Analysis("Area alone", LinearModel(formula="price ~ area")),
        ),
    ),
    Example(
        Question.OUTCOME,
        "Exam",
        "A logistic regression, with odds ratios",
        "exam.csv",
        (Analysis("Logistic", GeneralizedModel(formula="passed ~ hours + tutor", family="binomial")),),
    ),
    Example(
        Question.OUTCOME,
        "Side effects",
        "Few events, and none in one group: Firth's fit",
        "side-effects.csv",
        (
            Analysis(
                "Firth", GeneralizedModel(formula="rash ~ dose + age", family="binomial", method="firth")
            ),
        ),
    ),
    Example(
        Question.OUTCOME,
        "Fishing",
        "Counts with many zeros",
        "fishing.csv",
        (
            Analysis(
                "Zero-inflated",
                GeneralizedModel(
                    formula="fish ~ depth + bait",
                    family="zero-inflated-negative-binomial",
                    zeros="children",
                    offset="log(hours)",
                ),
            ),
        ),
    ),
    Example(
        Question.OUTCOME,
        "Satisfaction",
        "Ratings, fitted as ordered categories",
        "satisfaction.csv",
        (Analysis("Ordered", GeneralizedModel(formula="satisfaction ~ wait + channel", family="ordinal")),),
    ),
    Example(
        Question.OUTCOME,
        "Commute",
        "A choice among three, by distance",
        "commute.csv",
        (Analysis("Unordered", GeneralizedModel(formula="transport ~ distance", family="multinomial")),),
    ),
    Example(
        Question.CURVE,
        "Power law",
        "Two rival curves, fitted with no start values",
        "power.csv",
        (
            Analysis("Power", CurveModel(formula="y = a*x^b")),
            Analysis("Törnquist I", CurveModel(formula="y = a*x/(x + b)")),
        ),
        (Truth("y = a*x^b", (("a", 20.8), ("b", 0.45))),),
    ),
    Example(
        Question.DEPENDENCE,
        "Links",
        "Gaussian GLMs with an inverse and a log link",
        "links.csv",
        (
            Analysis("Inverse link", GeneralizedModel(formula="y ~ x", link="inverse", intervals="z")),
            Analysis("Log link", GeneralizedModel(formula="z ~ x", link="log", intervals="z")),
        ),
        (
            Truth("y = 1/(a + b*x)", (("a", 1.25), ("b", 8.25))),
            Truth("z = exp(a + b*x)", (("a", 3.25), ("b", 0.88))),
        ),
    ),
    Example(
        Question.CURVE,
        "Enzyme inhibition",
        "One fit for all doses of inhibitor, and its kind",
        "enzyme.csv",
        (Analysis("Competitive", CurveModel(formula=_COMPETITIVE)),),
        (Truth(_COMPETITIVE, (("Vmax", 60.0), ("Km", 12.0), ("Ki", 3.0)), sigma=1.2),),
    ),
    Example(
        Question.CURVE,
        "ELISA",
        "A standard curve, and the samples read from it",
        "elisa.csv",
        (
            Analysis(
                "Standard curve",
                CurveModel(formula="od = bottom + (top - bottom)/(1 + (ec50/conc)^hill)", weighting="1/y^2"),
            ),
        ),
        view="fit.unknowns",
    ),
    Example(
        Question.REPEATS,
        "Growth",
        "A mixed model: each animal has its own slope",
        "growth.csv",
        (Analysis("Own slopes", LinearModel(formula="weight ~ week*diet + (1 + week | animal)")),),
    ),
    Example(
        Question.REPEATS,
        "Attacks",
        "Monthly counts of each patient, on two treatments",
        "attacks.csv",
        (
            Analysis(
                "Poisson",
                GeneralizedModel(formula="attacks ~ month*treatment + (1 | patient)", family="poisson"),
            ),
        ),
    ),
    Example(
        Question.REPEATS,
        "Before and after",
        "A paired t test: the mean change of each patient",
        "pressure.csv",
        (Analysis("Paired t test", LinearModel(formula="after - before ~ 1")),),
        view="summary",
    ),
    DISTRIBUTION_EXAMPLE,
    Example(
        Question.DURATION,
        "Life test",
        "Weibull regression, with units that never failed",
        "insulation.csv",
        tuple(
            Analysis(
                family.capitalize(),
                GeneralizedModel(formula="hours ~ insulation + voltage", family=family, status="status"),
            )
            for family in ("weibull", "lognormal")
        ),
    ),
    Example(
        Question.SCATTER,
        "Heavy tails",
        "Student t errors, beside least squares",
        "tails.csv",
        (
            Analysis(
                "Student t",
                LinearModel(formula="reading ~ load", errors="student-t"),
                {model_reference("Least squares"): True},
            ),
            Analysis("Least squares", LinearModel(formula="reading ~ load")),
        ),
        (Truth("reading = a + b*load", (("a", 3.0), ("b", 1.2))),),
    ),
    LIKELIHOOD_EXAMPLE,
    Example(
        Question.SCATTER,
        "Detection limit",
        "Readings such as <0.5, fitted as censored",
        "residue.csv",
        (Analysis("Censored", LinearModel(formula="log(residue) ~ day")),),
    ),
    Example(
        Question.OUTCOME,
        "Too many zeros",
        "A zero-inflated count, beside the Poisson GLM",
        "zeros.csv",
        (
            Analysis(
                "Zero-inflated",
                CustomModel(formula=ZERO_INFLATED.expression, parameters=ZERO_INFLATED.bounds),
            ),
            Analysis("Poisson", GeneralizedModel(formula="y ~ x", family="poisson")),
        ),
    ),
    Example(
        Question.REPEATS,
        "Plant growth",
        "A population curve for each of two treatments",
        "plants.csv",
        (
            Analysis(
                "Logistic growth",
                CurveModel(
                    formula="height = a/(1 + exp(-k*(day - x0)))",
                    group="treatment",
                    subject="plant",
                    varying=("a", "x0"),
                    derived=(("Gain in height", "a[Fertilized] - a[Control]"),),
                ),
            ),
        ),
    ),
    Example(
        Question.DURATION,
        "Relapse",
        "Survival curves and hazard ratios: Cox regression",
        "relapse.csv",
        (
            Analysis(
                "Cox",
                GeneralizedModel(formula="months ~ treatment + stage + age", family="cox", status="relapsed"),
            ),
        ),
    ),
    Example(
        Question.CURVE,
        "Screen",
        "IC50s of four compounds, one of them inactive",
        "screen.csv",
        (
            Analysis(
                "Inhibition",
                CurveModel(
                    formula="activity = bottom + (top - bottom)/(1 + (ic50/dose)^hill)", group="compound"
                ),
            ),
        ),
    ),
    Example(
        Question.DEPENDENCE,
        "Fertilizers",
        "Which groups differ: a two-way ANOVA with Tukey",
        "fertilizers.csv",
        (Analysis("Two-way", LinearModel(formula="yield ~ fertilizer*soil")),),
        view="compare.means",
    ),
    Example(
        Question.DEPENDENCE,
        "Two methods",
        "Errors in x too: Deming and Bland-Altman",
        "glucose.csv",
        (Analysis("Deming", LinearModel(formula="meter ~ laboratory", sd_ratio=1.5, proportional=True)),),
    ),
    Example(
        Question.CURVE,
        "Metabolite",
        "A chain of reactions, with two measured columns",
        "metabolite.csv",
        (
            Analysis(
                "Consecutive reactions",
                CurveModel(
                    formula="time: day\nA -> B -> C, k1, k2\nA(0) = A0; B(0) = 0; C(0) = 0\n"
                    "parent = A; metabolite = B",
                    derived=(("Half-life of the parent", "ln(2)/k1"),),
                ),
            ),
        ),
    ),
    Example(
        Question.CURVE,
        "Outbreak",
        "Differential equations, with states that nobody saw",
        "outbreak.csv",
        (
            Analysis(
                "SIR",
                CurveModel(
                    formula="dS/dday = -beta*S*I/N\ndI/dday = beta*S*I/N - gamma*I\ndR/dday = gamma*I\n"
                    "S(0) = N - I0; I(0) = I0; R(0) = 0\nill = I",
                    derived=(("Basic reproduction number", "beta/gamma"),),
                ),
            ),
        ),
        view="fit.states",
    ),
)
