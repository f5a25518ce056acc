"""Layouts of their own: East Asian, Vietnamese, and those of other calendars."""

import re
from random import Random

from datenorm.training.pointer.cldr import LocaleStyle
from datenorm.training.pointer.grammar.phrases import (
    Draft,
    maybe,
    often,
    written,
)


def _east_asian_time(rng: Random, hour: str, minute: str, second: str) -> str:
    units = often(
        rng,
        f"{{H}}{hour}{{mm}}{minute}",
        f"{{H}}{hour}{{mm}}{minute}{{ss}}{second}",
        f"{{H}}{hour}",
        f"{{HH}}{hour}{{m}}{minute}",
        f"{{H}}{hour}{{mm}}",
        f"{{H}}{hour}{{s}}{second}",
    )
    counted = re.sub(r"\{(.)\1?\}", r"{\1c}", units)
    time = often(rng, "{HH}:{mm}", "{H}:{mm}:{ss}", units, units, counted).strip()
    if rng.random() < 0.45:
        time = often(rng, "{a}", "{B}", "{a} ") + time.replace("H", "h")
    return time + maybe(rng, 0.15, " {z}", " {zzzz}", " [{zzzz}]", " {gmt}", " ({z})")


def east_asian(rng: Random, _locale_style: LocaleStyle) -> Draft:
    language = rng.choice(("zh", "ja", "ko"))
    calendar = "gregorian" if rng.random() < 0.6 else {"zh": "roc", "ja": "japanese", "ko": "gregorian"}[language]
    units = "년월일" if language == "ko" else often(rng, "年月日", "年月日", "年月日", "年月号", "年月 ")
    gap = " " if language == "ko" and rng.random() < 0.8 else maybe(rng, 0.08, " ")
    year = "{y}" if calendar != "gregorian" or rng.random() < 0.85 else "{yy}"
    fields = often(
        rng,
        f"{year} {{M}} {{d}}",
        f"{year} {{MM}} {{dd}}",
        f"{year} {{M}} {{d}}",
        "{yc} {Mc} {dc}",
        f"{year} {{Mc}} {{dc}}",
    ).split()
    inside = maybe(rng, 0.06, " ")
    parts = [field + inside + unit for field, unit in zip(fields, units, strict=True)]
    date = gap.join(parts).strip()
    if rng.random() < 0.3:
        date = rng.choice(("/", ".", "-", ". ")).join((year, *often(rng, "{M} {d}", "{MM} {dd}").split())) + maybe(
            rng, 0.15, "."
        )
    elif calendar == "gregorian" and rng.random() < 0.06:
        date = often(
            rng,
            f"{parts[1]} {parts[2]}, {{y}}",
            f"{{d}} {parts[1]} {{y}}",
            f"{parts[1]} {{d}}, {{y}}",
            f"{{d}}-{parts[1]}-{{yy}}",
        )
    if calendar == "roc" and rng.random() < 0.12:
        return Draft(maybe(rng, 0.2, "{G}") + "{yyy}{MM}{dd}", calendar, language)
    if calendar != "gregorian" and rng.random() < 0.12:
        return Draft("{G}" + often(rng, parts[0] + parts[1], parts[0], "{yy}{MM}{dd}"), calendar, language)
    if calendar == "japanese" or rng.random() < (0.6 if calendar == "roc" else 0.03):
        date = "{G}" + maybe(rng, 0.15, " ", ".") + date
    date += maybe(rng, 0.3, "({EEE})", " {EEEE}", "{EEEE}", " ({EEE})", "（{EEE}）", " {EEE}")
    if rng.random() < 0.5:
        time = _east_asian_time(
            rng, *(("시 ", "분 ", "초") if language == "ko" else often(rng, "時分秒", "时分秒", "点分秒", "點分秒"))
        )
        date += (" " if date.endswith(("{d}", "{dd}")) else often(rng, " ", " ", "", "，")) + time
    return Draft(date, calendar, language)


def other_calendar(rng: Random, _locale_style: LocaleStyle) -> Draft:
    calendar, language = rng.choice(
        (("buddhist", "th"), ("persian", "fa"), ("islamic", "ar"), ("islamic", "en"), ("persian", "en"))
    )
    numeric = often(
        rng, "{y}/{MM}/{dd}", "{d}/{M}/{y}", "{y}/{M}/{d}", "{dd}-{MM}-{y}", "{y}-{MM}-{dd}", "{dd}/{MM}/{y}"
    )
    date = often(
        rng,
        "{d} {MMMM} {y}",
        numeric,
        "{d} {MMM} {y}",
        "{MMMM} {d}, {y}",
        "{d} {MMMM}، {y}",
        "{d} {MMM} {yy}",
        "{d} {MMMM} ماه {y}",
    )
    if rng.random() < 0.05:
        date = "{d} {M} {y}"
    if rng.random() < 0.5:
        date = (
            date.replace("{y}", often(rng, "{G} {y}", "{G}{y}"))
            if language == "th"
            else date + often(rng, " {G}", "{G}", " ({G})")
        )
    if language == "th" and rng.random() < 0.3:
        return Draft(
            often(rng, "{EEEE}ที่ ", "วันที่ ", "{EEE} ")
            + date
            + maybe(rng, 0.5, " เวลา {HH}:{mm} น.", " เวลา {H}.{mm} น.", " {HH}:{mm}"),
            calendar,
            language,
        )
    return Draft(written(rng, date), calendar, language)


def vietnamese(rng: Random, _locale_style: LocaleStyle) -> Draft:
    date = often(
        rng,
        "ngày {d} tháng {M} năm {y}",
        "{d} tháng {M}, {y}",
        "{d} thg {M}, {y}",
        "{dd} tháng {MM} {y}",
        "{d} Th{M} {y}",
        "ngày {dd}/{MM}/{y}",
        "{dd}/{MM}/{y}",
        "Tháng {M} {d}, {y}",
    )
    return Draft(written(rng, date), language="vi")
