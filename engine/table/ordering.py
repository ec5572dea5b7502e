"""Put the levels of a category in an order other than the default, and keep them in it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from engine.table.table import MAX_LEVELS, Column, Table, sorted_levels

# Levels that all belong to one of these go in its order. Bars part the spellings of one step.
_SCALES = (
    "none|control,very low,low|lo,medium|med|mid|middle|moderate|intermediate|normal,high|hi,very high",
    "none|absent|normal,minimal,slight,mild,moderate,marked,severe,very severe,critical",
    "very small,small,medium,large,very large|extra large",
    "xs,s,m,l,xl,xxl",
    "strongly disagree,disagree,somewhat disagree|slightly disagree,"
    "neutral|neither|undecided|neither agree nor disagree,somewhat agree|slightly agree,agree,strongly agree",
    "very dissatisfied,dissatisfied,somewhat dissatisfied,neutral,"
    "somewhat satisfied,satisfied,very satisfied",
    "very unlikely,unlikely,neutral,likely,very likely",
    "never,rarely|seldom,occasionally,sometimes,often|frequently,usually|very often,always",
    "very poor|very bad,poor|bad,fair|average,good,very good,excellent",
    "much worse,worse,same|unchanged|no change,better|improved,much better",
    "never,former,current",
    "underweight,normal,overweight,obese",
    "baseline,before|pre,during,after|post,follow up",
    "i,ii,iii,iv,v,vi,vii,viii,ix,x",
    "first,second,third,fourth,fifth",
    "spring,summer,autumn|fall,winter",
    "mon|monday,tue|tuesday,wed|wednesday,thu|thursday,fri|friday,sat|saturday,sun|sunday",
    "jan|january,feb|february,mar|march,apr|april,may,jun|june,jul|july,aug|august,sep|sept|september,"
    "oct|october,nov|november,dec|december",
)
_RANKS = [
    {word: rank for rank, words in enumerate(scale.split(",")) for word in words.split("|")}
    for scale in _SCALES
]
MOST_STEPS = 24  # of a scale, with its spellings


def order_by_meaning(levels: Sequence[str]) -> tuple[str, ...] | None:
    """The levels in the order of a usual scale, if they belong to one and stand in another order."""
    if not 1 < len(levels) <= MOST_STEPS:
        return None
    words = [re.sub(r"[\s_-]+", " ", level.casefold()).strip() for level in levels]
    for ranks in _RANKS:
        # One or two letters could be any codes, unless there are several of them.
        if all(word in ranks for word in words) and (len(words) > 2 or max(map(len, words)) > 2):
            places = sorted(range(len(levels)), key=lambda place: ranks[words[place]])
            return None if places == sorted(places) else tuple(levels[place] for place in places)
    return None


def in_order(column: Column, levels: Sequence[str]) -> Column:
    """With these levels first, as far as it has them."""
    present = set(column.levels)
    ordered = tuple(dict.fromkeys([*(level for level in levels if level in present), *column.levels]))
    if ordered == column.levels:
        return column
    place = {level: index for index, level in enumerate(ordered)}
    recode = np.array([*(place[level] for level in column.levels), -1], np.int32)
    return Column(column.name, "category", recode[column.values], ordered, column.label)


def keeping_order(new: Column, old: Column, new_label: Callable[[str], str] = str) -> Column:
    """If the old column's levels were not in the default order, they stay in theirs, and new ones go last."""
    new = new if new.label == old.label else replace(new, label=old.label)
    if not new.levels or new.levels == old.levels or len(old.levels) > MAX_LEVELS:
        return new
    if list(old.levels) == sorted_levels(old.levels):
        return new
    return in_order(new, [new_label(level) for level in old.levels])


def keeping_orders(new: Table, old: Table) -> Table:
    columns = tuple(keeping_order(each, old[each.name]) if each.name in old else each for each in new.columns)
    return new if columns == new.columns else Table(columns, new.n_rows)
