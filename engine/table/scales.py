"""The order that a category's labels imply, as of low, medium and high, or of the answers to a survey."""

import re
from collections.abc import Callable, Iterable, Sequence

from engine.table.roles import is_code, is_named, word_set
from engine.table.table import Column, sorted_levels

RATING_WORDS = word_set("rating likert satisfaction severity agreement star")
MOST_STEPS = 24  # of a scale, with its spellings
# Levels that all belong to one of these go in its order. Bars part the spellings of one step.
_RATINGS = (
    "none|no|control,lowest,very low,low|lo|lower,medium|med|mid|middle|moderate|intermediate|normal|average,"
    "high|hi|higher|upper,very high,highest|extreme",
    "none|no|absent|normal|healthy,minimal|trace,slight|some,mild|light|minor,moderate|medium,"
    "marked|major|heavy|serious,severe,very severe,critical|extreme,fatal|dead",
    "very small|tiny,small,medium,large|big,very large|extra large|huge",
    "xs,s,m,l,xl,xxl",
    "never,almost never|very rarely,rarely|seldom,occasionally,sometimes,often|frequently,"
    "usually|very often|mostly,almost always,always",
    "never,yearly,monthly,weekly,daily",
    "not at all|none,a little|little|slightly,somewhat|some,moderately,quite a bit|quite,"
    "very|very much|a lot,extremely|completely",
    "very poor|very bad|terrible,poor|bad,below average,fair,average|ok|okay|neutral|satisfactory,"
    "above average,good,very good|great,excellent,outstanding",
    "much worse,worse,slightly worse,same|unchanged|no change,slightly better,better|improved,"
    "much better|much improved",
    "too little,about right,too much",
    "none|no,partial,complete|full",
    "underweight,normal,overweight,obese",
    "i,ii,iii,iv,v,vi,vii,viii,ix,x",
)
_SEQUENCES = (
    "never,former,current",
    "baseline,before|pre,during,after|post,follow up",
    "first,second,third,fourth,fifth",
    "spring,summer,autumn|fall,winter",
    "mon|monday,tue|tuesday,wed|wednesday,thu|thursday,fri|friday,sat|saturday,sun|sunday",
    "jan|january,feb|february,mar|march,apr|april,may,jun|june,jul|july,aug|august,sep|sept|september,"
    "oct|october,nov|november,dec|december",
)
_STRENGTHS = {
    **dict.fromkeys(("slightly", "a little"), 1),
    **dict.fromkeys(("somewhat", "rather", "fairly", "tend to", "partly"), 2),
    **dict.fromkeys(("moderately", "mostly", "quite"), 3),
    "": 4,
    **dict.fromkeys(("very", "strongly", "highly"), 5),
    **dict.fromkeys(("extremely", "completely", "totally", "very strongly"), 6),
}
_NEUTRAL = re.compile(r"neutral|undecided|unsure|uncertain|not sure|indifferent|neither\b.*")
_ANSWER = re.compile(
    rf"(?:({'|'.join(filter(None, _STRENGTHS))}) )?(not at all |not |dis|un)?"
    r"(agree|satisfied|likely|important|happy|useful|helpful|confident|comfortable|interested|approve|like)"
)
_NUMBER = re.compile(r"(?:^-)?\d+(?:,\d{3})*(?:\.\d+)?")
_BELOW = re.compile(r"^(<|≤|under|below|less than|up to)")
_ABOVE = re.compile(r"^(>|over|above|more than)|\+$")

Reading = Callable[[str], object]  # a label's rank, or None


def order_by_words(levels: Sequence[str]) -> tuple[str, ...] | None:
    """By a usual scale, if the levels all belong to one."""
    words = [*map(_words, levels)]
    # One or two letters could be any codes, unless there are several of them.
    if len(words) < 2 or (len(words) == 2 and max(map(len, words)) <= 2):
        return None
    return _ordered(levels, [_answered, *map(_on_scale, (*_RATINGS, *_SEQUENCES))])


def implied_order(levels: Sequence[str]) -> tuple[str, ...] | None:
    """Of levels that are known to have one, so that their numbers or letters tell it too."""
    return order_by_words(levels) or _ordered(levels, [_numbered, _on_scale(",".join("abcdefgh"))])


def is_rating(column: Column) -> bool:
    """Three or more labels that rank, or a few whole numbers that are named as a rating."""
    if column.kind != "category":
        return is_named(column, RATING_WORDS) and is_code(column)
    levels = column.levels
    if not 2 < len(levels) <= MOST_STEPS:
        return False
    # Letters, and labels such as "site 2", name things more often than they rank them.
    numbered = all(re.match(r"[-\d]", level) or _open_side(level) for level in levels)
    if numbered or is_named(column, RATING_WORDS | {"grade", "stage"}):
        return implied_order(levels) is not None
    return _ordered(levels, [_answered, *map(_on_scale, _RATINGS)]) is not None


def _ordered(levels: Sequence[str], readings: Iterable[Reading]) -> tuple[str, ...] | None:
    """By the first reading that gives each level a rank of its own."""
    for reading in readings if len(levels) <= MOST_STEPS else ():
        ranks = [*map(reading, levels)]
        if None not in ranks and len(set(ranks)) == len(ranks):
            return tuple(level for _, level in sorted(zip(ranks, levels, strict=True)))
    return None


def _words(level: str) -> str:
    return re.sub(r"^(stage|grade|class) ", "", re.sub(r"[\s_-]+", " ", level.casefold()).strip())


def _on_scale(scale: str) -> Reading:
    ranks = {word: rank for rank, words in enumerate(scale.split(",")) for word in words.split("|")}
    return lambda level: ranks.get(_words(level))


def _answered(level: str) -> int | None:
    """Of a Likert item, such as "strongly disagree"."""
    if _NEUTRAL.fullmatch(_words(level)):
        return 0
    if not (found := _ANSWER.fullmatch(_words(level))):
        return None
    strength = _STRENGTHS["extremely" if found[2] == "not at all " else found[1] or ""]
    return -strength if found[2] else strength


def _numbered(level: str) -> tuple[float, int] | None:
    """By its first number, as of "1 - poor", "<5" and "5-10"."""
    found = _NUMBER.search(level)
    return (float(found[0].replace(",", "")), _open_side(level)) if found else None


def _open_side(level: str) -> int:
    """Of a range: -1 where it has no lower end, and 1 where it has no upper end."""
    return bool(_ABOVE.search(level.casefold())) - bool(_BELOW.search(level.casefold()))


def default_order(column: Column, levels: tuple[str, ...]) -> tuple[str, ...] | None:
    """Of these levels of the column. None where nothing but the alphabet would decide it."""
    if column.kind != "category":
        return levels
    arranged = len(levels) == 2 or list(levels) != sorted_levels(levels)
    return implied_order(levels) or (levels if arranged else None)
