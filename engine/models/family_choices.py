"""Every choice of `--family`: what sort of response it is for, which kind fits it, and its options."""

from dataclasses import dataclass
from enum import StrEnum

from engine.models.families import FAMILIES, Family

MOST_LEVELS = 50  # of a response in categories


class ResponseSort(StrEnum):
    MEASUREMENT = "Measurements"
    YES_NO = "Yes or no"
    COUNT = "Counts"
    CATEGORY = "Three or more categories"
    TIME = "Time to an event"


@dataclass(frozen=True)
class FamilyChoice:
    name: str
    title: str
    sort: ResponseSort
    folder: str  # of its kind, within engine.models.outcomes; empty for a GLM
    fields: tuple[str, ...]  # those of FAMILY_FIELDS that apply


# The fields of the spec that only some families take.
FAMILY_FIELDS = ("link", "trials", "event", "status", "strata", "order", "zeros", "method", "weights")


def _of_glm(family: Family) -> FamilyChoice:
    sort = ResponseSort.COUNT if family.discrete else ResponseSort.MEASUREMENT
    fields = ("link", "trials", "event", "weights", *["method"] * (family.name == "binomial"))
    return FamilyChoice(
        family.name, family.title, ResponseSort.YES_NO if family.proportions else sort, "", fields
    )


_COUNT, _CATEGORY, _TIME = ResponseSort.COUNT, ResponseSort.CATEGORY, ResponseSort.TIME
_CHOICES = (
    *map(_of_glm, FAMILIES),
    FamilyChoice("zero-inflated-poisson", "Zero-inflated Poisson", _COUNT, "zero_inflated", ("zeros",)),
    FamilyChoice(
        "zero-inflated-negative-binomial",
        "Zero-inflated neg. binomial",
        _COUNT,
        "zero_inflated",
        ("zeros",),
    ),
    FamilyChoice("ordinal", "Ordered (proportional odds)", _CATEGORY, "ordinal", ("order", "event")),
    FamilyChoice("multinomial", "Unordered (multinomial)", _CATEGORY, "multinomial", ("event",)),
    FamilyChoice("cox", "Cox", _TIME, "cox", ("status", "event", "strata")),
    FamilyChoice("weibull", "Weibull", _TIME, "survival", ("status", "event")),
    FamilyChoice("lognormal", "Lognormal", _TIME, "survival", ("status", "event")),
)
FAMILY_CHOICES = {each.name: each for sort in ResponseSort for each in _CHOICES if each.sort is sort}
