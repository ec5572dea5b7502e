"""Which variable of a model can have errors. It reads no rows, so the window may ask."""

from engine.formula.terms import terms_of
from engine.formula.tree import Name, Node
from engine.models.curves.equation import read_equation
from engine.models.design.variables import source_of
from engine.models.spec import Model, TermModel
from engine.table.expressions import columns_in
from engine.table.table import Table


def x_of(model: Model, table: Table) -> Node | None:
    """A line's one numeric term, which may be a transform, or a curve's one column. Else None."""
    if isinstance(model, TermModel):
        terms = terms_of(model.formula)
        parts = [part for term in terms.terms for part in term]
        if model.offset or terms.random or any(source_of(part) != part for part in parts):
            return None
    else:
        parts = [Name(name) for name in read_equation(model.formula, table).columns]
    if len(parts) != 1:
        return None
    columns = columns_in(parts[0], table)
    return parts[0] if len(columns) == 1 and table[columns[0]].kind != "category" else None
