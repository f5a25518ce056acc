"""What a reading is like: the family of dates that it belongs to, and the other text that looks the same."""

from datenorm.model.fields import DATE_FIELDS
from datenorm.model.lexicon import COMMON
from datenorm.model.tokens import Token
from datenorm.reading.periods import Grain
from datenorm.reading.shapes.checks import Spans, means, order_of, unread
from datenorm.reading.shapes.family import ISO, NAMED, Family, Form
from datenorm.reading.shapes.layouts import YEARLESS, Lookalike
from datenorm.reading.shapes.readings import Reading, is_compact, is_labelled


def family_of(tokens: list[Token], order: str, spans: Spans) -> Family:
    places = sorted((spans[name] for name in DATE_FIELDS if name in spans), key=min)
    if order == "Y":
        return Family() if "circa" in spans else Family(Form.YEAR)
    if "era" not in spans and is_compact(tokens, spans):
        return Family(Form.COMPACT, digits=sum(map(len, places)))
    mark = tokens[places[0].stop].name if places[0].stop < places[1].start else " "
    fixed = is_labelled(tokens, spans) or order in ("YWD", "YD")
    named = not fixed and tokens[spans["month"][0]].word is not None
    if order in YEARLESS:
        return Family(Form.YEARLESS, "" if fixed or named else mark)
    year = spans["year"]
    if fixed:
        return Family()
    if order in ("MY", "YM"):
        short = len(year) == 2 and "era" not in spans and tokens[year[0] - 1].name != "'"
        return Family(Form.SHORT_MONTH) if short else Family()
    if named:
        return NAMED if len(year) == 2 or order[0] != "Y" else Family()
    return Family(Form.YEAR_FIRST if order[0] == "Y" and (len(year) > 2 or "era" in spans) else Form.NUMERIC, mark)


def open_grains(tokens: list[Token], reading: Reading) -> tuple[Grain, ...]:
    """What a year beside a bare number may be: `2023-03`, `03/2024`, `IV 2021`, `202305`."""
    spans = reading.spans
    if reading.order not in ("YM", "MY") or len(spans["year"]) != 4 or "era" in spans:
        return ()
    month, marks = tokens[spans["month"][0]], {tokens[index].name for index in unread(tokens, spans)[0]}
    if month.word:
        return (Grain.MONTH, Grain.QUARTER) if means(month, "roman") else ()
    if any(token.word and token.name in marks for token in tokens) or marks & {"?", "*"}:
        return ()
    years = (Grain.YEARS,) * (reading.order == "YM" and tokens[spans["year"].stop].name in ("-", "–", "/"))
    halves = (Grain.HALF,) * (len(spans["month"]) == 1)  # nobody pads a half
    return (Grain.MONTH, Grain.WEEK, Grain.QUARTER, *halves, *years)


def lookalike_of(tokens: list[Token], reading: Reading, family: Family) -> Lookalike | None:
    spans, marks = reading.spans, {token.name for token in tokens}
    if family.form is Form.COMPACT:  # `20210314-0001` is as likely an invoice
        timed = "second" in spans or ":" in marks or any(token.word for token in tokens)
        return Lookalike.LABEL if timed else Lookalike.CODE
    if "hour" in spans or "weekday" in spans or "era" in spans:
        return None
    if "month" not in spans:
        return Lookalike.CODE if reading.order == "YD" else None
    if "year" not in spans:
        return None if tokens[spans["month"][0]].word or is_labelled(tokens, spans) else Lookalike.CODE
    month = tokens[spans["month"][0]]
    if month.word and month.text.isascii() and len(month.text) <= (2 if means(month, "month", COMMON) else 3):
        # `AB-28-2008` is as likely a part number.
        return None if means(month, "roman") and "day" in spans else Lookalike.CODE
    if means(month, "month") or is_labelled(tokens, spans):
        return None
    if "day" not in spans:
        plain = "/" in marks or (len(spans["month"]) == 2 and marks.isdisjoint(".,_"))
        return Lookalike.MONTH if plain and len(spans["year"]) == 4 else Lookalike.CODE
    return None if month.word else _numeric_lookalike(spans, family)


def _numeric_lookalike(spans: Spans, family: Family) -> Lookalike | None:
    if len(spans["year"]) == 1 and family.separator == "/":
        return Lookalike.VERSION
    short, padded = len(spans["year"]) == 2, len(spans["month"]) == len(spans["day"]) == 2
    if short and family.separator not in ("/", "-", "."):
        return Lookalike.CODE
    if family.separator == "." and (short or family.form is Form.YEAR_FIRST):
        return Lookalike.VERSION if not padded else Lookalike.TRIPLE if short else Lookalike.LABEL
    if family == ISO and not padded:
        return Lookalike.VERSION
    return Lookalike.TRIPLE if short and family.separator == "-" else None


def phrase_lookalike(tokens: list[Token], spans: Spans) -> Lookalike | None:
    """What a period or a span also looks like. `H1-21` and `C1860` are more often codes, `Q1 2021` only seldom."""
    words, marks = [token for token in tokens if token.word], {token.name for token in tokens}
    if "day" in spans or "–" in marks or any(len(token.text) > 2 or not token.text.isascii() for token in words):
        return None
    if "period" not in spans:
        spelled_out = any(len(token.text) > 1 for token in words) or (words and "." in marks)  # `c. 1860`
        return None if spelled_out else Lookalike.CODE
    if "month" not in spans:
        return None  # a decade
    word, year_first = tokens[spans["period"][0]].name, order_of(spans) == "YM"
    if len(spans["year"]) < 4:
        return Lookalike.CODE
    if word == "q" or len(word) > 1 or (word == "w" and year_first):
        return Lookalike.LABEL
    return Lookalike.MONTH if year_first else Lookalike.CODE
