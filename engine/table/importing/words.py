"""What people write in cells that are not values: missing, totals, units and footnotes."""

import re


def _words(*lines: str) -> frozenset[str]:
    return frozenset("|".join(lines).split("|"))


# Missing in any column. Case matters here: Na is sodium, and Nan a name.
MISSING_LABELS = _words(
    "NA|N/A|n/a|N/a|N.A.|n.a.|NaN|nan|NAN|NaT|NULL|null|<NA>|\\N|.|..|...|…|-|--|---|–|—|?",
    "n.v.t.|nvt|NVT|n.b.|n/b|N/B|b.d.|b/d|B/D|brak danych|Brak danych|BRAK DANYCH",
)
# Missing only among numbers or dates, where they cannot be labels.
_MISSING_VALUES = {label.casefold() for label in MISSING_LABELS} | _words(
    ":|x|*|**|_|−|n.a|nb|bd|b.d|n.v.t|brak|missing|(missing)|(blank)|(null)|not available|no data",
    "ontbreekt|geen data|geen gegevens|leeg|nie dotyczy|k.a.",
)
# Reported with their rows, but no sign that their column is one of labels.
_NO_VALUE = _words(
    "none|unknown|onbekend|nieznany|nieznane|trace",
    "inf|+inf|-inf|infinity|-infinity|∞|-∞",
)
_ERROR = re.compile(r"#(?:[^\W\d_][\w/. ]*[!?]|N/[ABDV]|NV|N/A N/A|ERROR|GETTING_DATA|#{2,})|Err:\d{3}", re.I)
_FLAGGED_GAP = re.compile(r": ?[a-z]{1,3}")  # Eurostat's colon, with the reason for it
_OVERFLOW = re.compile(r"\*{3,}")  # Fortran fills a field with these when the number does not fit
_BOUND = re.compile(r"[<>≤≥]=?\s*(?:[-−]?[.,]?\d|lo[dq]|dl)", re.I)
# Censored values that do not give their limit.
_BELOW_LIMIT = re.compile(
    r"n\.?d\.?|n/d|b\.?d\.?l\.?|bld|blo[dq]|blq|bql|(?:not? ?|non-?|un)detect(?:ed|able)?|"
    r"(?:(?:<=?|≤|below) ?)?(?:l?lo[dq]|m?dl)|"
    r"(?:<=?|≤|below) ?(?:[rq]l|lor|min|range|(?:detection )?limit|detection)",
    re.I,
)
_ABOVE_LIMIT = re.compile(
    r"alq|aql|aloq|tntc|(?:(?:>=?|≥|above) ?)?uloq|(?:>=?|≥|above) ?(?:loq|max|range|limit)", re.I
)
BAND = re.compile(r"\d ?(?:[-–—~]|to) ?<?\d|\d ?\+$|^[<>≤≥].*[<>≤≥]")  # as 18-65 and 65+ are
NONSPECIFIC = re.compile(r"non[- ]?specific\b.*|nsb", re.I)  # beside which Total is a kind of binding

TOTAL_WORDS = ("tota", "razem", "sum", "som", "ogółem", "łącznie", "gesamt", "итого", "всего")
_TOTAL = (
    r"(?:grand |sub-?|eind)?tota(?:l|ls|al|len?|lt|ux)|razem|suma?|summe|som|ogółem|łącznie|(?:ins)?gesamt|"
    r"итого|всего"
)
TOTAL = re.compile(rf"(?:{_TOTAL})\s*[:*]?", re.I)
TOTAL_OF = re.compile(rf"(?:{_TOTAL})\b.*|.*\b(?:{_TOTAL}):?", re.I)
WHOLE = re.compile(r"(?:alle?|overall|combined|together|samen)\b.*|[Σ∑]", re.I)  # may also be a level
MEAN = re.compile(r"(?:mean|average|avg|gemiddelde?|średnia|mittelwert)\.?:?", re.I)
STATISTIC = re.compile(
    rf"{MEAN.pattern}|(?:s\.?d|sem?|std?\.? ?dev|std|standard (?:deviation|error)|odchylenie.*|"
    r"mediaa?na?|min(?:imum)?|max(?:imum)?|count|n|%? ?(?:cv|rsd) ?%?|variance)\.?:?",
    re.I,
)
CORNER = re.compile(r"sample|name|id|group|treatment|condition|subject|dose|time|conc\w*", re.I)
DATE_NAME = re.compile(r"(?<![a-z])(?:date|datum|data|day|dag|dzień|fecha)(?![a-z])", re.I)
SETTING = re.compile(r".*[:=]|operator|instrument|title|source|author|project|file|user", re.I)
METADATA = re.compile(
    r"(?:(?:important|next|last|series|source|data(?:set)?|release|collection|pre|no\.) ?)*"
    r"(?:title|name|description|cdid|id|code|units?|source|date|release|updated?|notes?|type|frequency|"
    r"month|start|end|obs|publi(?:shed|cation date)|seasonal adjustment):?",
    re.I,
)
SERIES_NAME = re.compile(r"(?:series )?(?:title|name|description):?", re.I)
TITLE_KEY = re.compile(
    r"(?:plate|group|label|read|sample|scan|run|block|table|curve|channel|spectrum|segment|data ?set)"
    r"(?: (?:name|number|id))?|title|name",
    re.I,
)
END_MARK = re.compile(r"</.*>|[~*#>\[]+ ?end(?![a-z]).*|end", re.I)
PAGE = re.compile(r"\b(?:page|pagina|blad|seite|strona)\W{0,3}\d|\bcontinued\b|\bcont'?d\b", re.I)
SETTINGS_HEADING = re.compile(
    r"(?:parameter|setting|property|key|option|field|attribute)s? values?\b.*", re.I
)
SENTENCE_WORDS = _words("the|of|by|from|with|and|is|are|was|were|on|for|to|this|using")
LEGEND = re.compile(r".*:|(?:symbols? )?(?:legend|key|symbols|flags|footnotes|special values?)", re.I)
COMMENTED_UNITS = _words("mo|dy|mn|degT")  # of weather stations; outside a comment, dy is rather a name
FIELD_FORMAT = re.compile(r"\d+[sdn]", re.I)  # a width and a type, as under the names of an RDB file
FOOTNOTE = re.compile(
    r"[*†‡©#]|\(?[\da-z]\)\s|[¹²³]|n ?=|"
    r"(?:notes?|sources?|bron|noot|opmerking|toelichting|źródło|uwag[ai]|quelle|"
    r"copyright|generated|exported|downloaded|end of)\b|.*:\s|\(?\d+ (?:rows?|records?)\b",
    re.I,
)

_UNIT = (
    r"(?:[kMGmµμunpcdh]?(?:mol|Pa|Hz|eV|Wh|bar|cal|Ohm|ohm|Bq|Gy|Sv|[gmsLlMVAWJNKFSTΩ])|"
    r"sec|min|hrs?|h|d|yrs?|"
    r"(?:second|minute|hour|day|week|month|year)s?|uur|dagen|jaar|dni|lat|godz\.?|"
    r"[°º] ?[CF]?|℃|C|deg ?[CF]?|rad|"
    r"%|‰|pp[mb]|rpm|bpm|psi|atm|mmHg|dB|lux|ha|t|lbs?|oz|ft|in|mi|mph|a\.?u\.?|AU|OD|I?U|"
    r"RFU|CFU|cps|counts|"
    r"cells|szt\.?|[$€£]|zł|EUR|USD|GBP|PLN)(?:\^?-?[123]|⁻?[¹²³])?"
)
UNIT = re.compile(rf"(?:1/)?{_UNIT}(?:[/·*. ]{_UNIT}){{0,4}}")
_UNIT_WORD = (
    r"(?:kilo|milli|centi|micro|nano|mega)?(?:gram|met(?:er|re)|lit(?:er|re)|second|volt|amp(?:ere)?|watt|"
    r"joule|newton|pascal|mole?|ohm|hertz)s?|(?:degree|pound|ounce|tonne|mile|dollar|euro|unit)s?|"
    r"(?:degrees? )?(?:celsius|fahrenheit|kelvin)|inches|feet|percent|eenheid|jednostka"
)
_UNIT_CELL = re.compile(rf"{UNIT.pattern}|\(.*\)|\[.*\]|[-–]|(?i:{_UNIT_WORD})|x ?1 ?000")


def is_error(text: str) -> bool:
    return text[0] in "#E" and _ERROR.fullmatch(text) is not None


def is_missing_value(text: str) -> bool:
    return (
        text.casefold() in _MISSING_VALUES
        or is_error(text)
        or bool(_FLAGGED_GAP.fullmatch(text) or _OVERFLOW.fullmatch(text))
    )


def is_bound(text: str) -> bool:
    """Whether this is a value such as <0.05, of which only a limit is known."""
    return _BOUND.match(text) is not None


def implied_sign(text: str) -> str:
    """The < of a word such as ND or BLQ, the > of one such as >ULOQ, and otherwise nothing."""
    return "<" if _BELOW_LIMIT.fullmatch(text) else ">" if _ABOVE_LIMIT.fullmatch(text) else ""


def is_no_value(text: str) -> bool:
    return text.casefold() in _NO_VALUE or is_bound(text) or bool(implied_sign(text))


def is_unit(text: str) -> bool:
    return _UNIT_CELL.fullmatch(text) is not None
