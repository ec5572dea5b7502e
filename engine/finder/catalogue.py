"""The analyses that the search box offers. Among equally good matches, the earlier comes first."""

from functools import partial

from engine.finder import models, stacking
from engine.finder.columns import is_category, is_count
from engine.finder.set_up import Absent, SetUp
from engine.models.curves.library import LIBRARY
from engine.models.curves.library_enzymes import TWO_COLUMN_CURVES
from engine.models.curves.records import LibraryCurve
from engine.models.curves.systems.library import SYSTEMS, LibrarySystem
from engine.table.roles import is_code, is_two_valued
from engine.table.scales import is_rating

_STACK = ". If each group has a column of its own, stack them first"
_TWO_GROUPS = f"a column of numbers and a column that names two groups{_STACK}"
_GROUPS = f"a column of numbers and a column that names the groups{_STACK}"
_SUBJECTS = "a column of numbers, and a column such as “subject” that tells whose each row is"
_NUMBERS = "two columns of numbers"
_METHODS = "two columns that measure the same thing, on the same scale"
_COURSE = "a column of times and a column of measurements"
_DOSES = "a column of doses or concentrations, and a column of responses"
_YES_NO = "a column with two values, such as yes and no, and a column that may explain it"
_COUNTS = "a column of counts, and a column that may explain them"
_TIMES = "a column of times and one that tells which ended in the event, named like “time” and “status”"
_MEANS = "compare.means"

_logistic = partial(models.generalized, suits=is_two_valued, family="binomial")
_counts = partial(models.generalized, suits=is_count)
_survival_curves = partial(models.survival, by_group=True)
_MICHAELIS_MENTEN = next(curve for curve in LIBRARY if curve.names == ("Vmax", "Km"))

# fmt: off
ANALYSES = (
    SetUp("t test", "Student's t test, unpaired t test, independent samples t test, two-sample t test, "
          "compare two groups, difference of means",
          "Compare the means of two groups", _TWO_GROUPS, models.two_groups, "Fertilizers", _MEANS,
          stack=stacking.two_groups),
    SetUp("Paired t test", "dependent samples t test, matched pairs, before and after, pre post",
          "Compare two readings of each subject",
          "two columns of the same measurement, or two rows for each subject", models.paired,
          "Before and after", "summary", grouped_view=_MEANS),
    SetUp("Welch's t test", "unequal variances t test", "Compare two groups that scatter unequally",
          _TWO_GROUPS, partial(models.welch, two=True), "Fertilizers", _MEANS, {"means.scatter": "own"},
          stacking.two_groups),
    SetUp("One-sample t test", "single sample t test, confidence interval of a mean",
          "Test a mean against zero; for 5, write y - 5 ~ 1", "a column of numbers", models.one_sample,
          "Almost a line", "summary"),
    SetUp("One-way ANOVA", "ANOVA, analysis of variance, 1-way ANOVA, F test, compare groups, compare means",
          "Compare the means of several groups", _GROUPS, models.one_way, "Fertilizers", _MEANS,
          stack=stacking.groups),
    SetUp("Two-way ANOVA", "2-way ANOVA, factorial ANOVA, analysis of variance, interaction",
          "Test two factors and their interaction", "a column of numbers and two columns that name groups",
          models.two_way, "Fertilizers", "summary.terms"),
    SetUp("Repeated measures ANOVA", "RM ANOVA, within subjects ANOVA, mixed ANOVA, split plot",
          "Compare times or conditions within subjects", f"{_SUBJECTS}, and a column of times or conditions",
          models.repeated_measures, "Growth", "summary.terms", stack=stacking.conditions),
    SetUp("Welch's ANOVA", "Games-Howell, unequal variances ANOVA", "Compare groups that scatter unequally",
          _GROUPS, partial(models.welch, two=False), "Fertilizers", _MEANS, {"means.scatter": "own"},
          stacking.groups),
    SetUp("ANCOVA", "analysis of covariance, adjusted means, estimated marginal means, emmeans, LS means",
          "Compare groups, adjusted for a number", f"{_NUMBERS} and a column that names the groups",
          models.ancova, "House prices", _MEANS),
    SetUp("Tukey's test", "Tukey HSD, Tukey-Kramer, post hoc, multiple comparisons, pairwise comparisons",
          "Compare every pair of groups", _GROUPS, models.one_way, "Fertilizers", _MEANS,
          {"means.contrasts": "pairwise", "means.scatter": "pooled"}, stacking.groups),
    SetUp("Dunnett's test", "compare with control, post hoc, multiple comparisons",
          "Compare each group with a control", _GROUPS, models.one_way, "Fertilizers", _MEANS,
          {"means.contrasts": "reference"}, stacking.groups),
    SetUp("Correlation", "Pearson correlation, Pearson's r, correlation matrix, correlation coefficient",
          "Pearson's r for each pair of columns", _NUMBERS, models.numbers_only, "House prices",
          "data.correlations", {"data.method": "pearson"}),
    SetUp("Spearman's correlation", "rank correlation, Spearman's rho", "The correlation of ranks", _NUMBERS,
          models.numbers_only, "House prices", "data.correlations", {"data.method": "spearman"}),
    SetUp("Linear regression", "regression, least squares, OLS, line of best fit, trend line, R squared",
          "Fit a straight line", _NUMBERS, models.smooth, "Tips"),
    SetUp("Multiple regression", "multiple linear regression, multivariable regression",
          "Explain a number by the other columns", "a column of numbers and two more that may explain it",
          models.multiple, "House prices", "summary"),
    SetUp("Polynomial regression", "quadratic regression, cubic", "Fit a parabola, or a higher degree",
          _NUMBERS, partial(models.smooth, term="poly({}, 2)"), "Almost a line"),
    SetUp("Spline", "natural spline, restricted cubic spline, smooth curve, smoothing",
          "Fit a smooth curve of no set form", _NUMBERS, partial(models.smooth, term="spline({}, 3)"),
          "Almost a line"),
    SetUp("Robust regression", "outliers, heavy tails, Student t errors", "Fit a line despite outliers",
          _NUMBERS, partial(models.smooth, errors="student-t"), "Heavy tails"),
    SetUp("Median regression", "least absolute deviations, LAD, L1 regression, Laplace errors",
          "Fit a line to the medians", _NUMBERS, partial(models.smooth, errors="laplace"), "Heavy tails"),
    SetUp("IC50 or EC50", "IC50, EC50, ED50, GI50, dose-response, 4PL, four-parameter logistic, Hill slope",
          "Fit a dose-response curve", _DOSES, models.library_curve, "Screen"),
    SetUp("Standard curve", "ELISA, calibration curve, interpolate unknowns, Bradford, BCA",
          "Read unknowns, the rows with no concentration, off a 4PL", _DOSES, models.library_curve, "ELISA",
          "fit.unknowns"),
    SetUp("Michaelis-Menten", "enzyme kinetics, Km, Vmax, Kd, saturation binding, Lineweaver-Burk",
          "Estimate Vmax and Km", "a column of substrate concentrations and a column of rates",
          partial(models.library_curve, curve=_MICHAELIS_MENTEN), "Enzyme inhibition"),
    SetUp("Differential equation", "ODE, system of differential equations, rate equations, compartment model",
          "Start from a rate equation, and type your own", _COURSE, models.differential_equation,
          "Metabolite"),
    SetUp("Kaplan-Meier", "survival curve, survival analysis, KM, median survival, time to event",
          "Draw survival curves", _TIMES, _survival_curves, "Relapse"),
    SetUp("Log-rank test", "Mantel-Cox, compare survival curves", "Compare the survival of groups", _TIMES,
          _survival_curves, "Relapse"),
    SetUp("Cox regression", "Cox, proportional hazards, hazard ratio, survival analysis",
          "Estimate hazard ratios", _TIMES, models.survival, "Relapse", "summary"),
    SetUp("Weibull regression", "accelerated failure time, AFT, reliability, parametric survival",
          "Model times to failure", _TIMES, partial(models.survival, family="weibull"), "Life test"),
    SetUp("Logistic regression", "logit, binary outcome, binomial GLM, yes or no",
          "Model the probability of a yes", _YES_NO, _logistic, "Exam"),
    SetUp("Odds ratio", "case-control, adjusted odds ratio", "From a logistic regression", _YES_NO, _logistic,
          "Exam", "summary"),
    SetUp("Relative risk", "risk ratio, log-binomial, prevalence ratio", "From a log-binomial regression",
          _YES_NO, partial(_logistic, link="log"), "Side effects", "summary"),
    SetUp("Probit regression", "probit analysis, LD50, LC50", "Model a probability by its probit", _YES_NO,
          partial(_logistic, link="probit"), "Exam"),
    SetUp("ROC curve", "AUC, receiver operating characteristic, sensitivity and specificity, cut-off, Youden",
          "See how well a yes is told from a no", _YES_NO, _logistic, "Exam", "fit.roc"),
    SetUp("Chi-squared test", "chi-square, chi2, χ², G test, contingency table, crosstab, "
          "test of independence, compare proportions, Fisher's exact test, Yates, Cramér's V",
          "Test two categories for independence, with Fisher's exact test",
          "two columns of categories, with a row for each case or a column of counts", models.contingency,
          "Exam", "compare.counts", stack=stacking.counts),
    SetUp("Poisson regression", "counts, rate ratio, incidence rate, log-linear", "Model counts", _COUNTS,
          partial(_counts, family="poisson"), "Attacks"),
    SetUp("Negative binomial regression", "overdispersed counts, overdispersion",
          "Model counts that vary more than Poisson", _COUNTS, partial(_counts, family="negative-binomial"),
          "Fishing"),
    SetUp("Zero-inflated counts", "ZIP, ZINB, zero-inflated Poisson, excess zeros",
          "Model counts with many zeros", _COUNTS, partial(_counts, family="zero-inflated-negative-binomial"),
          "Fishing"),
    SetUp("Mixed model", "linear mixed effects, random effects, random intercept, multilevel, hierarchical, "
          "LMM, lmer, longitudinal, nested", "Allow for rows that share a subject", _SUBJECTS, models.mixed,
          "Growth"),
    SetUp("Ordinal regression", "ordinal logistic, ordered logit, proportional odds, Likert, ratings",
          "Model ordered categories", "a column of ratings, such as low, medium and high, and a predictor",
          partial(models.generalized, suits=lambda each: is_rating(each) or is_code(each), family="ordinal"),
          "Satisfaction"),
    SetUp("Multinomial regression", "multinomial logistic, nominal outcome", "Model a choice among several",
          "a column of three or more categories, and a predictor",
          partial(models.generalized, suits=lambda each: is_category(each) and not is_two_valued(each),
                  family="multinomial"), "Commute"),
    SetUp("Deming regression", "errors in x, errors in variables, orthogonal regression, York, ODR, "
          "total least squares", "Allow for errors in x, at first as large as those in y", _NUMBERS,
          partial(models.smooth, sd_ratio=1.0), "Two methods"),
    SetUp("Bland-Altman", "limits of agreement, difference plot, method comparison",
          "See how well two methods agree", _METHODS, models.two_methods, "Two methods", "compare.agreement"),
    SetUp("Passing-Bablok", "method comparison", "Test two methods for constant and proportional bias",
          _METHODS, models.two_methods, "Two methods", "compare.methods"),
    SetUp("Fit a distribution", "histogram, distribution fitting, Weibull, lognormal, gamma",
          "Rank distributions for one column", "a column of numbers", models.distribution, "Lifetimes"),
    SetUp("Normality test", "Shapiro-Wilk, Jarque-Bera, normal distribution",
          "Test one column. Summary tests any linear model's residuals too", "a column of numbers",
          models.one_sample, "Lifetimes", "summary"),
)

ABSENT = (
    Absent("Mann-Whitney test", "Mann-Whitney U, Wilcoxon rank sum, nonparametric", "Welch's t test"),
    Absent("Wilcoxon signed-rank test", "sign test, nonparametric", "Paired t test"),
    Absent("Kruskal-Wallis test", "Dunn's test, nonparametric", "Welch's ANOVA"),
    Absent("Friedman test", "nonparametric", "Repeated measures ANOVA"),
    Absent("Bonferroni correction", "Holm, Šidák, Scheffé, Fisher's LSD", "Tukey's test"),
    Absent("Kolmogorov-Smirnov test", "KS test, Lilliefors", "Normality test"),
    Absent("Kendall's tau", "", "Spearman's correlation"),
    Absent("MANOVA", "multivariate analysis of variance", "One-way ANOVA"),
    Absent("PCA", "principal components, factor analysis, cluster analysis, k-means", "Correlation"),
    Absent("ARIMA", "time series, forecasting, autoregressive", "Spline"),
    Absent("LOESS", "LOWESS, GAM, generalized additive model", "Spline"),
    Absent("Lasso", "ridge, elastic net, stepwise, random forest, PLS", "Multiple regression"),
    Absent("Quantile regression", "", "Median regression"),
    Absent("GEE", "generalized estimating equations", "Mixed model"),
    Absent("Competing risks", "Fine-Gray, cumulative incidence", "Cox regression"),
    Absent("Hurdle model", "", "Zero-inflated counts"),
)
# fmt: on


def analysis_titled(title: str) -> SetUp:
    return next(each for each in ANALYSES if each.title == title)


def _of_curve(curve: LibraryCurve) -> SetUp:
    if isinstance(curve, LibrarySystem):
        return SetUp(curve.title, curve.keywords, curve.topic, _COURSE, partial(models.system, chosen=curve))
    needs = "three columns of numbers" if curve.second else _NUMBERS
    model = partial(models.library_curve, curve=curve)
    return SetUp(curve.title, curve.keywords, f"y = {curve.expression}", needs, model)


CURVES = tuple(
    _of_curve(curve)
    for curve in (*LIBRARY, *TWO_COLUMN_CURVES, *SYSTEMS)
    if curve.listed and curve is not _MICHAELIS_MENTEN
)
