"""The form of a linear model."""

from engine.models.linear.spec import LinearModel
from engine.table.table import Table
from gui.controller import Controller
from gui.controls import ChoiceBox, Segments
from gui.panels.model.censored_choice import add_censored_choice
from gui.panels.model.errors_choice import add_errors_choice
from gui.panels.model.errors_in_x import ErrorsInX
from gui.panels.model.terms.form import TermForm

METHODS = (
    ("ols", "OLS", "Least squares: sigma from the residual degrees of freedom, and t intervals."),
    ("ml", "ML", "Maximum likelihood: the same line, with sigma from n, Fisher information and z intervals."),
)
MIXED_METHODS = (
    ("ols", "REML", "Restricted maximum likelihood: the variances allow for the estimated fixed effects."),
    ("ml", "ML", "Maximum likelihood: with few subjects, its variances are too small."),
)
X_WEIGHTINGS = (("1/x", "1/x"), ("1/x^2", "1/x²"))
X_WEIGHTING_TIP = "1/x, 1/x²: the variance, or the standard deviation, grows in proportion to the predictor."


class LinearForm(TermForm[LinearModel]):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.method, self.mixed_method = Segments(METHODS), Segments(MIXED_METHODS)
        self.add_terms()
        self.weighting = ChoiceBox()
        self.more_rows.add("Weighting", self.weighting, X_WEIGHTING_TIP)
        self.weighting.chosen.connect(
            lambda by: controller.change_model("Choose the weighting", weighting=by)
        )
        self.errors_in_x = ErrorsInX(self)
        self.errors = add_errors_choice(self)
        self.censored = add_censored_choice(self)
        self.rows.add("Method", self.method, "Ordinary least squares, or maximum likelihood.")
        self.rows.add(
            "Method", self.mixed_method, "How the variances between and within subjects are estimated."
        )
        for segments in (self.method, self.mixed_method):
            segments.chosen.connect(lambda by: controller.change_model("Choose the method", method=by))

    def show_model(self, model: LinearModel, table: Table) -> None:
        super().show_model(model, table)
        mixed, normal = bool(self.formula.random), model.errors == "normal"
        exact_x = not model.has_errors_in_x
        for segments in (self.method, self.mixed_method):
            segments.show_value("ml" if model.method == "ml" else "ols")
        always_by_likelihood = not normal or (model.fits_censored and model.offers_censored(table))
        self.rows.setRowVisible(self.method, exact_x and not (mixed or always_by_likelihood))
        self.rows.setRowVisible(self.mixed_method, mixed)
        self.rows.setRowVisible(self.errors, not (mixed and normal) and exact_x)
        self.errors_in_x.show_model(model, table, self.weights, self.weighting, self.offset)
        self.weighting.show_options((("relative", "Equal, or by a column"), *X_WEIGHTINGS), model.weighting)

    def unusual_options(self) -> list[str]:
        in_use = {"weighting": self.model.x_weighting, "errors in x": self.model.has_errors_in_x}
        return super().unusual_options() + [name for name, used in in_use.items() if used]


FORM = LinearForm
