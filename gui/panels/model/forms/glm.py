"""The form of a generalized linear model."""

from dataclasses import replace

from engine.formula.parser import parse_expression
from engine.formula.spelling import quote_name
from engine.models.conversion import convert
from engine.models.families import FAMILIES, FAMILY_BY_NAME, GAUSSIAN
from engine.models.family_choices import FAMILY_CHOICES, ResponseSort
from engine.models.glm.spec import GeneralizedModel
from engine.models.linear.spec import LinearModel
from engine.models.spec import Model
from engine.models.variables import family_for, has_levels, suits
from engine.problems import Refusal
from engine.table.table import Table
from gui.controller import Controller
from gui.controls import ChoiceBox, ColumnBox, Segments
from gui.panels.model.forms.status import StatusRows, with_noticed_status
from gui.panels.model.terms.edits import LOG, recognize, without_predictor
from gui.panels.model.terms.form import TermForm
from gui.panels.model.terms.level_rows import LevelRows
from gui.panels.model.terms.zeros_row import ZEROS_TIP, ZerosBox

METHODS = (
    ("ml", "ML", "Maximum likelihood"),
    (
        "firth",
        "Firth",
        "A penalized likelihood, for few events or separation. Its estimates are always finite.",
    ),
)
FAMILY_TIP = (
    "How the response scatters about its mean.\nGaussian: measurements\nBinomial: yes or no, or successes\n"
    "Poisson: counts\nNegative binomial: counts that scatter more\nGamma: positive, skewed amounts\n"
    "Ordered: ratings, such as low, medium and high\nUnordered: three or more categories"
)
STRATA_TIP = (
    "Each level has a baseline hazard of its own, so its hazards need not be proportional to the others'."
)


class GeneralizedForm(TermForm[GeneralizedModel]):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.family, self.link, self.modelled_event = ChoiceBox(), ChoiceBox(), ChoiceBox()
        self.method = Segments(METHODS)
        self.exposure = ColumnBox(("number",), none="None")
        self.rows.add("Family", self.family, FAMILY_TIP)
        self.status_rows = StatusRows(self)
        self.rows.add("Link", self.link, "The scale on which the predictors add up.")
        self.rows.add("Event", self.modelled_event, "The outcome whose probability is modelled.")
        self.trials = self.add_column(
            "trials", "Trials", "The response counts successes out of this many.", none="One a row"
        )
        self.rows.add(
            "Exposure",
            self.exposure,
            "The time, area or population that each count is of. Rates are then modelled: "
            "its logarithm is the offset.",
        )
        self.strata = ColumnBox(("category", "number"), none="None")
        self.rows.add("Strata", self.strata, STRATA_TIP)
        self.zeros = ZerosBox(controller)
        self.rows.add("Extra zeros", self.zeros, ZEROS_TIP)
        self.levels = LevelRows(controller, self.rows, self.more_rows)
        self.add_terms()
        self.rows.add("Method", self.method, "How the coefficients are estimated.")
        change = controller.change_model
        self.family.chosen.connect(self._choose_family)
        self.link.chosen.connect(self._choose_link)
        self.method.chosen.connect(lambda by: change("Choose the method", method=None if by == "ml" else by))
        self.modelled_event.chosen.connect(lambda label: change("Choose the event", event=label))
        self.exposure.chosen.connect(self._choose_exposure)
        self.strata.chosen.connect(
            lambda name: change(
                "Choose the strata", formula=without_predictor(self.model.formula, name), strata=name
            )
        )

    def show_model(self, model: GeneralizedModel, table: Table) -> None:
        super().show_model(model, table)
        family = FAMILY_BY_NAME.get(model.family, GAUSSIAN)
        levels = table[self.shaped_response[0]].levels if self.shaped_response else ()
        self.family.show_under_headings(_family_groups(model), model.family)
        self.rows.setRowVisible(self.link, "link" in model.family_choice.fields)
        self.link.show_options([(link, link.replace("-", " ")) for link in family.links], _link_of(model))
        self.method.show_value(model.method or "ml")
        self.rows.setRowVisible(self.method, bool(model.method) or model.can_be_penalized)
        if len(levels) == 2:
            self.modelled_event.show_options([(level, level) for level in levels], model.event or levels[1])
        self.levels.show(model, table[self.shaped_response[0]] if self.shaped_response else None)
        self.more_rows.setRowVisible(
            self.weights, "weights" in model.family_choice.fields or bool(model.weights)
        )
        self.rows.setRowVisible(self.zeros, inflated := "zeros" in model.family_choice.fields)
        if inflated:
            self.zeros.show_model(model, self.formula, table)
        self.status_rows.show(table, model.status, model.event, "status" in model.family_choice.fields)
        self.exposure.show_columns(table, _exposure_of(model))
        self.rows.setRowVisible(self.modelled_event, family.proportions and len(levels) == 2)
        self.rows.setRowVisible(self.trials, bool(model.trials) or (family.proportions and not levels))
        self.strata.show_columns(table, model.strata)
        self.rows.setRowVisible(self.strata, "strata" in model.family_choice.fields)
        self.rows.setRowVisible(self.exposure, _takes_exposure(model))

    @property
    def hides_offset(self) -> bool:
        return super().hides_offset and not _exposure_of(self.model)

    def with_response(self, model: GeneralizedModel, name: str) -> Model:
        column, model = self.table[name], replace(model, event=model.status and model.event, order=())
        counts_successes = model.trials not in (None, name) and family_for(column) in ("poisson", "binomial")
        if counts_successes and column.kind == "number":
            return model
        if suits(model.family, column) and (model.family == family_for(column) or not has_levels(column)):
            return with_noticed_status(replace(model, trials=None), self.table, name)
        if family_for(column) in ("gaussian", "gamma") and not suits(model.family, column):
            # The plainest model of a measurement.
            return convert(LinearModel, replace(model, trials=None), self.table)
        return _with_family(replace(model, trials=None), family_for(column))

    def _choose_exposure(self, name: str | None) -> None:
        offset = name and f"log({quote_name(name)})"
        self.controller.change_model(
            "Choose the exposure", formula=without_predictor(self.model.formula, name), offset=offset
        )

    def _choose_family(self, name: str) -> None:
        model = _with_family(self.model, name)
        if self.shaped_response and not self.model.status:
            model = with_noticed_status(model, self.table, self.shaped_response[0])
        self.controller.set_model("Choose the family", model)

    def _choose_link(self, link: str) -> None:
        if link != _link_of(self.model):
            self.controller.set_model("Choose the link", _revised(self.model, replace(self.model, link=link)))


def _family_groups(model: GeneralizedModel) -> dict[str, list[tuple[str, str]]]:
    """By the sort of response. Random terms leave only the families that can have them."""
    mixed = [model.family, *(each.name for each in FAMILIES if each.fixed_dispersion)]
    groups: dict[str, list[tuple[str, str]]] = {}
    for each in FAMILY_CHOICES.values():
        if each.name in mixed or not model.random_terms:
            groups.setdefault(each.sort, []).append((each.name, each.title))
    return groups


def _link_of(model: GeneralizedModel) -> str:
    if model.family not in FAMILY_BY_NAME:
        return "log" if model.family_choice.sort is ResponseSort.COUNT else ""
    return model.link or FAMILY_BY_NAME[model.family].links[0]


def _takes_exposure(model: GeneralizedModel) -> bool:
    return _link_of(model) == "log" and not FAMILY_BY_NAME.get(model.family, GAUSSIAN).proportions


def _exposure_of(model: GeneralizedModel) -> str | None:
    """The column whose logarithm is the offset."""
    try:
        found = recognize(parse_expression(model.offset)) if model.offset else None
    except Refusal:
        return None
    return found[0] if found and found[1] is LOG and _takes_exposure(model) else None


def _with_family(model: GeneralizedModel, name: str) -> GeneralizedModel:
    """Families of one sort, such as Poisson and negative binomial, share the link that was chosen."""
    sort, changed = FAMILY_CHOICES[name].sort, model.with_family(name)
    if name == model.family or (sort is model.family_choice.sort and sort is not ResponseSort.MEASUREMENT):
        return changed
    return _revised(model, replace(changed, link=None, trials=None, event=None))


def _revised(old: GeneralizedModel, new: GeneralizedModel) -> GeneralizedModel:
    """An exposure goes with its control, or it would stay behind unseen as an offset on another scale."""
    return replace(new, offset=None) if _exposure_of(old) and not _takes_exposure(new) else new


FORM = GeneralizedForm
