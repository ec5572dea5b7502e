"""The form of a distribution that is fitted to one column."""

from engine.formula.spelling import quote_name
from engine.models.distributions.library import FITTED
from engine.models.distributions.spec import DistributionModel
from engine.models.spec import Model
from engine.table.table import Table
from gui.controller import Controller
from gui.controls import ChoiceBox
from gui.panels.model.form import ModelForm

DISTRIBUTIONS = ((None, "Best by AIC"), *((each.name, each.title) for each in FITTED))


class DistributionForm(ModelForm):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.column, self.distribution = ChoiceBox(), ChoiceBox()
        self.rows.add("Column", self.column, "The values to describe.")
        self.rows.add("Distribution", self.distribution, "The Fit tab ranks all that suit the values.")
        change = controller.change_model
        self.column.chosen.connect(lambda formula: change("Choose the column", formula=formula))
        self.distribution.chosen.connect(lambda name: change("Choose the distribution", distribution=name))

    def show_model(self, model: Model, table: Table) -> None:
        assert isinstance(model, DistributionModel)
        columns = [(quote_name(each.name), each.name) for each in table.columns if each.kind == "number"]
        self.column.show_options(columns, model.formula)
        self.distribution.show_options(DISTRIBUTIONS, model.distribution)
