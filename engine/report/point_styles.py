"""The rows of the Fit view: one by one, as means with error bars, or as box or violin plots."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from engine.arrays import Floats, Integers
from engine.inference.replicates import Replicates, summarize
from engine.inference.tails import critical_value, wilson_limits
from engine.models.fitted import Fit
from engine.numerics.scaling import standard_deviation
from engine.report.content import Boxes, Choice, Layer, Points, Violins, Whiskers
from engine.report.grouping import is_binary
from engine.report.points import PlottedRows, group_codes, row_places, row_points, slot_width
from engine.report.scene import Scene
from engine.report.sweep import Sweep
from engine.wording import percent

MOST_REPLICATE_ROWS = 50_000
MEANS = ("sd", "sem", "ci")
BREADTH = 0.55  # of a box, as a share of its slot
VIOLIN_POINTS = 128
MEAN_SIZE = 7.5  # points, of a mean at a level


@dataclass(frozen=True, eq=False)
class Cells:
    """The rows of one colour, each at the exact place of its x."""

    x: Floats
    y: Floats
    rows: Integers
    label: str
    colour: int
    series: str

    def split(self) -> tuple[Floats, list[Floats]]:
        order = np.argsort(self.x, kind="stable")
        places, starts = np.unique(self.x[order], return_index=True)
        return places, np.split(self.y[order], starts[1:])


def style_choice(scene: Scene, sweep: Sweep, rows: PlottedRows) -> Choice | None:
    """None where too few rows share an x to be summarized, or some have only a limit."""
    if rows.sides is not None or not (sweep.levels or _has_replicates(sweep, rows)):
        return None
    options = [("rows", "Each row"), ("sd", "Mean ± SD")]
    if not _shares_subjects(scene.fit, sweep, rows):
        options += [("sem", "Mean ± SEM"), ("ci", f"Mean, {percent(scene.model.level)} CI")]
    if sweep.levels and not is_binary(rows.response):
        options += [("box", "Box plot"), ("violin", "Violin plot")]
    return scene.choice("points", "Points", options, tooltip="How to draw rows that share an x.")


def _shares_subjects(fit: Fit, sweep: Sweep, rows: PlottedRows) -> bool:
    """Whether a mean may have several rows of one subject, which its SEM would take as independent."""
    if not fit.random or len(rows.positions) != fit.sample.n or fit.sample.n > MOST_REPLICATE_ROWS:
        return bool(fit.random)
    places = np.unique(row_places(sweep, rows, jitter=False), return_inverse=True)[1]
    cells = places * len(sweep.groups) + group_codes(sweep, rows)
    return any(len(np.unique(cells * len(each.levels) + each.codes)) < len(cells) for each in fit.random)


def _has_replicates(sweep: Sweep, rows: PlottedRows) -> bool:
    if not sweep.continuous or len(rows.positions) > MOST_REPLICATE_ROWS:
        return False
    x, codes = row_places(sweep, rows), group_codes(sweep, rows)
    return 1.5 * sum(len(np.unique(x[codes == code])) for code in range(len(sweep.groups))) <= len(x)


def styled_rows(
    scene: Scene, sweep: Sweep, rows: PlottedRows, y: Floats, style: str
) -> tuple[list[Layer], str]:
    """The layers, and a sentence that says what they are unless they are single rows."""
    if style == "rows":
        return [replace(each, faint=bool(sweep.levels)) for each in row_points(sweep, rows, y)], ""
    x, codes = row_places(sweep, rows, jitter=False), group_codes(sweep, rows)
    groups = [
        Cells(x[at], y[at], rows.positions[at], sweep.group_label(i), sweep.colour_of(i), sweep.series(i))
        for i in range(len(sweep.groups))
        if len(at := np.flatnonzero((codes == i) & np.isfinite(y)))
    ]
    breadth = BREADTH * slot_width(sweep)
    if style == "box":
        sentence = "Boxes show the median and quartiles, and whiskers the furthest values within 1.5 IQR."
        return [layer for cells in groups for layer in _boxes(cells, breadth)], sentence
    if style == "violin":
        sentence = "Violins are kernel density estimates over the range of the rows, scaled to equal width."
        return [layer for cells in groups for layer in _violins(cells, 1.4 * breadth)], sentence
    return _means(scene, groups, style, is_binary(y), MEAN_SIZE if sweep.levels else None)


def _means(
    scene: Scene, groups: list[Cells], style: str, binary: bool, size: float | None
) -> tuple[list[Layer], str]:
    level, layers, sizes = scene.model.level, list[Layer](), set[int]()
    for cells in groups:
        found = summarize(cells.x, cells.y)
        if binary and style == "ci":
            ends = wilson_limits(found.mean, found.n, critical_value(level, np.inf))
        else:
            ends = _bar_ends(found, style, level)
        layers += [
            Whiskers("error-bars", found.x, *ends, "", cells.colour, series=cells.series),
            Points(
                "rows", found.x, found.mean, None, cells.label, cells.colour, size=size, series=cells.series
            ),
        ]
        sizes.update(found.n.tolist())
    interval = f"with {percent(level)} {'Wilson ' * binary}confidence intervals"
    bars = {"sd": "± SD", "sem": "± SEM", "ci": interval}[style]
    what = "unweighted " * bool(scene.model.weight_columns or scene.model.x_weighting) + (
        "proportions" if binary else "means"
    )
    least, most = min(sizes, default=0), max(sizes, default=0)
    return layers, f"Points are {what} {bars} (n = {least:,}{f' to {most:,}' * (most > least)})."


def _bar_ends(found: Replicates, style: str, level: float) -> tuple[Floats, Floats]:
    bar = found.sd if style == "sd" else found.sem
    if style == "ci":
        bar = bar * stdtrit(np.maximum(found.n - 1, 1), (1 + level) / 2)
    return found.mean - bar, found.mean + bar


def _boxes(cells: Cells, breadth: float) -> list[Layer]:
    """Tukey's box plots. The rows beyond the whiskers stay points that can be selected."""
    x, samples = cells.split()
    lower, first, median, third, upper = np.array([_five_numbers(each) for each in samples]).T
    box = np.searchsorted(x, cells.x)
    out = (cells.y < lower[box]) | (cells.y > upper[box])
    colour, series = cells.colour, cells.series
    return [
        Boxes("boxes", x, lower, first, median, third, upper, cells.label, colour, breadth, series=series),
        Points("rows", cells.x[out], cells.y[out], cells.rows[out], "", colour, faint=True, series=series),
    ]


def _five_numbers(values: Floats) -> tuple[float, ...]:
    first, median, third = np.quantile(values, [0.25, 0.5, 0.75])
    reach = 1.5 * (third - first)
    inside = values[(values >= first - reach) & (values <= third + reach)]
    return inside.min(initial=first), first, median, third, inside.max(initial=third)


def _violins(cells: Cells, breadth: float) -> list[Layer]:
    """Rows that are all alike have no density, and stay points."""
    x, samples = cells.split()
    varied = np.array([each.min() < each.max() for each in samples])
    shapes = [_kernel_density(each) for each, varies in zip(samples, varied, strict=True) if varies]
    y, heights = np.reshape(shapes, (-1, 2, VIOLIN_POINTS)).transpose(1, 0, 2)
    alike = ~varied[np.searchsorted(x, cells.x)]
    colour, series = cells.colour, cells.series
    return [
        Violins("violins", x[varied], y, heights * breadth / 2, cells.label, colour, series=series),
        Points("rows", cells.x[alike], cells.y[alike], cells.rows[alike], "", colour, series=series),
    ]


def _kernel_density(values: Floats) -> tuple[Floats, Floats]:
    """A binned Gaussian estimate with Silverman's bandwidth, scaled to a peak of one."""
    low, span = values.min(), np.ptp(values)
    shares, grid = (values - low) / span, np.linspace(0, 1, VIOLIN_POINTS)
    first, third = np.quantile(shares, [0.25, 0.75])
    spread = min(standard_deviation(shares), (third - first) / 1.34 or np.inf)
    bandwidth = max(0.9 * spread * len(values) ** -0.2, grid[1])
    counts = np.bincount(np.rint(shares / grid[1]).astype(np.intp), minlength=VIOLIN_POINTS)
    density = np.exp(-0.5 * (np.subtract.outer(grid, grid) / bandwidth) ** 2) @ counts
    return low + span * grid, density / density.max()
