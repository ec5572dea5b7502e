"""How well an assay works: recovery, limits of detection and quantification, Z′, and its weighting."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.arrays import Floats, Integers
from engine.inference.replicates import Replicates, replicate_groups, summarize
from engine.models.fitted import mean_of
from engine.models.options import marks_of
from engine.models.spec import X_POWERS
from engine.problems import Notice, Remedy
from engine.report.content import Paragraph
from engine.report.scene import Scene
from engine.report.standards.reading import curve_of, group_names, responses, standards_x
from engine.report.standards.samples import rows_of_role
from engine.table.plates.wells import BLANK, NEGATIVE_CONTROL, POSITIVE_CONTROL, Role
from engine.wording import fixed

DETECTION, QUANTIFICATION = 3.3, 10.0  # standard deviations, as in ICH Q2
FEWEST_BLANKS = 6  # with fewer, their own standard deviation is too uncertain
MOST_STANDARDS = 100  # different values of x, beyond which recovery is not listed
CLEARLY_BETTER = 6.0  # in twice the log-likelihood
_WEIGHTING_NAMES = {"relative": "equal weights", "1/x^2": "weights of 1/x²", "1/y^2": "weights of 1/y²"}


@dataclass(frozen=True, eq=False)
class Quality:
    """Of one group's curve."""

    place: int  # of one of its rows in the fit
    standards: Replicates
    found: Floats | None  # the x that each standard's mean reads as, unless there are too many
    detection: float
    quantification: float
    sd: float
    n_blanks: int  # that gave the standard deviation; 0 if the fit did


def quality_of(scene: Scene, places: Integers) -> Quality:
    sample, curve = scene.fit.sample, curve_of(scene, places)
    x, y = sample.table[standards_x(scene.fit) or ""].values[places], sample.y[places]
    blanks = y[x == 0]
    if not group_names(scene.fit):
        blanks = responses(scene, np.union1d(sample.rows[x == 0], _kept_rows(scene, BLANK)))
        blanks = blanks[np.isfinite(blanks)]
    # The other replicates of a censored one are a biased sample.
    whole = ~np.isin(x, x[np.not_equal(*sample.bounds)[places]])
    n_blanks = len(blanks) if len(blanks) >= FEWEST_BLANKS and np.ptp(blanks) and whole[x == 0].all() else 0
    sd = float(blanks.std(ddof=1)) if n_blanks else _fitted_sd(scene, places[np.argmin(x)])
    at_zero, at_top = curve.mean_at(np.array([0.0, x.max()]))
    levels = at_zero + np.sign(at_top - at_zero) * sd * np.array([DETECTION, QUANTIFICATION])
    standards = summarize(x[whole], y[whole])
    detection, quantification = curve.solve(levels)[0]
    found = curve.solve(standards.mean)[0] if len(standards.x) <= MOST_STANDARDS else None
    return Quality(int(places[0]), standards, found, detection, quantification, sd, n_blanks)


def _fitted_sd(scene: Scene, place: int) -> float:
    fit, mean = scene.fit, mean_of(scene.fit).working
    weight = 1.0 if fit.sample.weights is None else fit.sample.weights[place]
    scale = mean.dispersion if fit.outcome else fit.estimates.scale
    variance = scale * mean.family.variance(mean.fitted[[place]]) / weight
    return float(fit.units.to_response(np.sqrt(variance))[0])


def _kept_rows(scene: Scene, role: Role) -> Integers:
    keep, found = scene.document.kept_rows(), rows_of_role(scene.table, role)
    return np.flatnonzero(found if keep is None else found & keep)


def z_prime(scene: Scene) -> list[Paragraph]:
    """1 - 3(SD₊ + SD₋)/|mean₊ - mean₋|; nothing without two of each control."""
    if scene.fit.mean is None or not scene.fit.mean.family.normal:
        return []
    controls = [responses(scene, _kept_rows(scene, role)) for role in (POSITIVE_CONTROL, NEGATIVE_CONTROL)]
    high, low = (each[np.isfinite(each)] for each in controls)
    if min(len(high), len(low)) < 2 or high.mean() == low.mean():
        return []
    z = 1 - 3 * (high.std(ddof=1) + low.std(ddof=1)) / abs(high.mean() - low.mean())
    wells = f"{len(high):,} positive and {len(low):,} negative controls"
    return [Paragraph("z-prime", f"Z′ is {fixed(z, 2)}, from {wells}. A good screen has 0.5 or more.")]


@np.errstate(all="ignore")
def weighting_notices(scene: Scene) -> list[Notice]:
    """Suggest the weighting under which the scatter within replicates is likeliest, if it is clearly so."""
    model, sample, marks = scene.model, scene.fit.sample, marks_of(scene.model).get("weighting")
    if marks is None or model.weights or model.frequencies or scene.fit.scatter or sample.n_censored:
        return []
    x = sample.table[standards_x(scene.fit) or ""].values
    codes = replicate_groups([x, *(sample.table[name].values for name in group_names(scene.fit))], sample.n)
    sets = summarize(codes.astype(float), sample.y)
    df, used = sets.n[sets.n > 1] - 1, sets.n > 1
    if len(df) < 3:
        return []
    along, fitted = (np.bincount(codes, each) / sets.n for each in (x, mean_of(scene.fit).fitted))
    variances = {"relative": np.ones(len(along)), "1/y": fitted, "1/y^2": fitted**2 * np.sign(fitted)}
    variances |= {name: along**power * np.sign(along) for name, power in X_POWERS.items()}
    deviances = {
        name: df.sum() * np.log(df @ (sets.sd**2 / variance)[used]) + df @ np.log(variance[used])
        for name, variance in variances.items()
        if name in marks.options[0].choices and (variance > 0).all()
    }
    best, current = min(deviances, key=deviances.__getitem__), vars(model)["weighting"]
    if not deviances.get(current, np.nan) - deviances[best] > CLEARLY_BETTER:
        return []
    ours, better = (_WEIGHTING_NAMES.get(name, f"weights of {name}") for name in (current, best))
    message = (
        f"The scatter of the standards' replicates suits {better} better than {ours}, "
        "so some intervals are too wide and others too narrow."
    )
    changes: dict[str, Any] = {"weighting": best}
    return [Notice("weighting", message, (Remedy(f"Use {better}", replace(model, **changes)),))]
