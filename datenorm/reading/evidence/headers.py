"""What a column's name suggests."""

import re

from datenorm.model.lexicon import fold

_BIRTH = (
    r"birth|\bborn\b|\bdob\b|\bbday\b|geburt|geboort|geboren|naiss|nacim|nascim|nascita|födelse|fødsel|syntym|urodz|"
    r"naroz|szület|doğum|lahir|ngày sinh|рожд|народж|γέννη|ميلاد|تولد|לידה|जन्म|เกิด|出生|生日|生年|생년|생일"
)
_DEATH = r"death|\bdied\b|\bdod\b|deceas|sterbe|décès|falleci|смерт|死亡"
_AHEAD = (
    r"expir|\bexp\b|matur|valid (un)?t|ablauf|gültig bis|fällig|échéance|vencim|caduc|scadenz|validade|verval|"
    r"истеч|погаш|有效期|到期|有効期限|満期|만료|만기"
)
_DATE = (
    r"(?<!vali)(?<!candi)(?<!man)(?<!consoli)(?<!liqui)(?<!accommo)dates?\b|\bdate|"
    r"\bdt\b|\bts\b|time|stamp|epoch|\bday\b|\bwhen\b|"
    r"\bymd\b|yyyymm|"
    r"\bmonth\b|\bperiod|\w (at|on)$|\b(created|updated|modified|opened|closed|posted|published|since|until)$|"
    r"datum|\bdato\b|\bdata\b|\bdatas\b|\bfecha|\bjour\b|\bdia\b|\bdag\b|zeit|tijd|tarih|tanggal|\btgl\b|päivä|\bpvm\b|"
    r"kuupäev|dátum|ngày|дата|дату|время|датум|ημερομην|تاريخ|تاریخ|תאריך|तारीख|दिनांक|วันที่|日期|日付|月日|年月|日時|时间|時間|"
    r"日$|날짜|일자|일시|일$"
)


def _words(header: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[_\-./]+|(?<=[A-Za-z])(?=\d)", " ", header)
    return fold(spaced).strip()


def leans(header: str) -> str | None:
    """`past` or `ahead`, for a column whose dates can lie on one side of the present only."""
    words = _words(header)
    return "past" if re.search(f"{_BIRTH}|{_DEATH}", words) else "ahead" if re.search(_AHEAD, words) else None


def names_a_date(header: str) -> bool:
    return bool(re.search(f"{_DATE}|{_BIRTH}|{_AHEAD}", _words(header)))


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
