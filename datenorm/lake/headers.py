"""What a column's name says about the bare numbers under it."""

import re

from datenorm.reading import names_a_date

# Names that hold a word of time, and yet are those of an id, an amount or a duration.
_OTHER_THING = (
    r"\b(id|key|no|nr|num|number|code|ref|sku|zip|phone|version|ver|build|price|amount|value|size)s?$|"
    r"\b(count|total|sum|avg|mean|per|duration|elapsed|cpu|births|salary|sales)\b|(life|run|up|over|down) ?time|timeout"
)
# Amounts and durations often have five digits, so these words alone do not make them a spreadsheet's dates.
_WEAK_FOR_SERIALS = (
    r"(?<!date)(?<!date )time(?! ?stamp)|zeit|tijd|\b(day|month|period|data)\b(?=.)|(?<=.)\b(month|period|data)\b"
)


def header_says(header: str, *, serials: bool = False) -> bool | None:
    """Whether bare numbers under this name are dates. None if it does not say."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[_\-./]+", " ", header).lower().strip()
    if re.search(_OTHER_THING, words) and not re.search(r"\b(date|day|dt) ?(id|key|value)$", words):
        return False
    return names_a_date(re.sub(_WEAK_FOR_SERIALS, "", words) if serials else header) or None
