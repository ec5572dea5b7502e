"""The options of `fitwright fit` that ask for adjusted means, contrasts and marginal effects."""

from argparse import Namespace
from dataclasses import dataclass, field
from typing import Any

from engine.inference.means.adjusted import AdjustedMeans, predictors_named
from engine.inference.means.contrasts import contrasts_of, omnibus_tests
from engine.inference.means.marginal import marginal_effects
from engine.inference.result import Result
from engine.problems import Notice, Refusal
from engine.report.content import Block, Paragraph
from engine.report.data import plain, records
from engine.report.means import prose
from engine.report.means.tables import effects_grid, means_grids


@dataclass
class MeansOutput:
    data: dict[str, Any] = field(default_factory=dict)
    blocks: list[Block] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)


def means_output(result: Result, arguments: Namespace) -> MeansOutput:
    output = MeansOutput()
    if arguments.means is not None:
        _add_means(output, result, arguments)
    elif given := [name for name in ("slope", "contrasts", "welch") if getattr(arguments, name)]:
        raise Refusal(f"--{given[0]} needs --means.")
    if arguments.marginal_effects:
        effects = marginal_effects(result)
        output.data["marginal_effects"] = records(effects.columns())
        output.blocks.append(effects_grid(result, effects))
        output.notices += prose.gap_notices(effects)
    return output


def _add_means(output: MeansOutput, result: Result, arguments: Namespace) -> None:
    means = AdjustedMeans(result, predictors_named(arguments.means), arguments.slope or "", arguments.welch)
    contrasts = contrasts_of(means, arguments.contrasts) if arguments.contrasts else None
    tests = omnibus_tests(means)
    output.data["means"] = records(means.table.columns(tested=bool(means.slope)))
    output.data["means_tests"] = [plain(vars(test)) for test in tests]
    if contrasts:
        output.data["contrasts"] = records(contrasts.table.columns())
    output.blocks += [
        *means_grids(means, tests, contrasts),
        Paragraph("reading", prose.reading(means, tests, contrasts)),
    ]
    output.notices += prose.gap_notices(means.table, *[contrasts.table] if contrasts else ())
    if not means.welch and prose.scatters_unequally(means):
        notice = prose.scatter_notice(means)
        output.notices.append(Notice(notice.code, f"{notice.message} Add --welch."))
