"""The manual's page of limits says what the code does."""

import re
from pathlib import Path
from pkgutil import resolve_name

from engine.finder.catalogue import ABSENT

PAGE = (Path(__file__).parents[2] / "docs" / "limits.md").read_text("utf-8")
# In the order of the page.
CONSTANTS = """
    engine.table.source:MAX_ROWS
    engine.table.source:MAX_COLUMNS
    engine.table.source:MAX_CELLS
    engine.table.importing.workbook:MAX_SHEET_CELLS
    engine.table.importing.readstat_process:MAX_CELLS
    engine.table.importing.prism:MAX_CELLS
    engine.table.importing.several_files:MAX_FILES
    engine.report.batch:MOST_FILES
    gui.editable_table:MOST_CELLS
    engine.table.copying:MOST_CELLS
    gui.history:MOST_STEPS
    engine.formula.tokens:MAX_LENGTH
    engine.models.design.layout:MAX_PARAMETERS
    engine.table.table:MAX_LEVELS
    engine.models.design.variables:MAX_DEGREE
    engine.models.design.splines:MAX_DF
    engine.models.frequencies:MOST_OBSERVATIONS
    engine.models.errors.fitting:MOST_CELLS
    engine.inference.cluster_robust:MOST_CELLS
    engine.inference.cluster_robust:MOST_WORK
    engine.inference.bootstrap:MOST_RESAMPLES
    engine.models.curves.equation:MAX_PARAMETERS
    engine.models.groups:MAX_GROUPS
    engine.models.curves.setup:MAX_ESTIMATES
    engine.report.unknowns:MOST_UNKNOWNS
    engine.models.curves.systems.system:MAX_STATES
    engine.models.curves.systems.system:MAX_PARAMETERS
    engine.formula.statements:MAX_DOSES
    engine.models.curves.systems.checks:MAX_RUNS
    engine.models.mixed.design:MAX_EFFECTS
    engine.models.mixed.linear.products:MOST_LINKED
    engine.models.family_choices:MOST_LEVELS
    engine.models.outcomes.solution:MOST_PARAMETERS
    engine.models.outcomes.cox.fitting:MOST_CELLS
    engine.models.errors_in_x.agreement:MOST_RANKED_ROWS
    engine.inference.means.grid:MOST_MEANS
    engine.inference.means.contrasts:MOST_CONTRASTS
    engine.simulation.inputs:MOST_ROWS
    gui.export.pictures:MOST_PIXELS
"""


def test_the_sizes_are_the_constants():
    stated = re.findall(r"(?m)^\| (.+) \| ([\d,]+) \|$", PAGE)
    for (what, size), name in zip(stated, CONSTANTS.split(), strict=True):
        assert size == f"{resolve_name(name):,}", what


def test_it_lists_what_the_search_box_says_is_absent():
    assert [each.title for each in ABSENT if f"| {each.title} | {each.nearest} |" not in PAGE] == []
