"""The form of a distribution that is fitted to one column."""

from engine.formula.spelling import quote_name
from engine.models.distributions.library import FITTED
from engine.models.distributions.spec import DistributionModel
from engine.table.table import Table
from gui.controller import Controller
from gui.controls import ChoiceBox
from gui.panels.model.censored_choice import add_censored_choice
from gui.panels.model.form import ModelForm
from gui.panels.model.forms.status import StatusRows, has_statuses

TITLES = dict([(None, "Best by AIC"), *((each.name, each.title) for each in FITTED)])


class DistributionForm(ModelForm[DistributionModel]):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.column = ChoiceBox()
        self.rows.add("Column", self.column, "The values to describe.")
        self.column.chosen.connect(
            lambda formula: controller.change_model("Choose the column", formula=formula)
        )
        self.distribution = self.add_choice(
            "distribution", "Distribution", "The Fit tab ranks all that suit the values.", TITLES
        )
        self.status_rows = StatusRows(self)
        self.censored = add_censored_choice(self)

    def show_model(self, model: DistributionModel, table: Table) -> None:
        super().show_model(model, table)
        columns = [(quote_name(each.name), each.name) for each in table.columns if each.kind == "number"]
        self.column.show_options(columns, model.formula)
        self.status_rows.show(table, model.status, model.event, bool(model.status) or has_statuses(table))


FORM = DistributionForm
