"""Generate the dataset: texts with their true values and field spans, and the lexicon that goes with them."""

import re
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from faker import Faker

from datenorm.model.fields import DATE_FIELDS, NO_DATE, RANGE, RELATIVE
from datenorm.model.folder import LEXICON
from datenorm.training.pointer.cldr import locale_styles
from datenorm.training.pointer.grammar.families import FAMILIES
from datenorm.training.pointer.grammar.lookalikes import lookalike
from datenorm.training.pointer.grammar.phrases import LAST, Draft
from datenorm.training.pointer.lessons import template_of
from datenorm.training.pointer.mess import mess
from datenorm.training.pointer.parameters import Parameters
from datenorm.training.pointer.render import Fragment, render
from datenorm.training.pointer.spellings import COMMON_LANGUAGES, words_in
from datenorm.training.pointer.words import build_lexicon

LOOKALIKE_SHARE, LESSON_SHARE = 12, 5
# These layouts turn up in several families, and are scored apart.
_QUIRKS = {
    "one_digit_year": r"\{y1\}",
    "colon_milliseconds": r":\{SSS\}",
    "no_minutes": r"::\{ss\}|[時时点點시] ?\{sc?\}",
}
SPAN = pa.struct([("field", pa.string()), ("start", pa.int16()), ("end", pa.int16())])
_TEXTS = ("text", "iso", "family", "layout", "language", "order", "calendar")
SCHEMA = pa.schema([*((name, pa.string()) for name in _TEXTS), ("spans", pa.list_(SPAN))], {"format_version": "1"})


def _order(template: str, fragments: list[Fragment]) -> str:
    fields = [fragment.field for fragment in fragments if fragment.field]
    if "unit" in fields or LAST in template:
        return RELATIVE if "unit" in fields else RANGE
    if "{ww}" in template or "{DDD}" in template:
        return "YWD" if "{ww}" in template else "YD"
    return "".join(field[0].upper() for field in fields if field in DATE_FIELDS)


def examples(seed: int, lessons: Sequence[str] = ()) -> Iterator[dict[str, Any]]:
    """An endless, seeded stream of rows. `lessons` are further templates."""
    rng, faker = Random(seed), Faker("en_US")
    faker.seed_instance(seed)
    by_language = locale_styles()
    languages = sorted(by_language)
    pool = languages + sorted(COMMON_LANGUAGES) * 6
    shares = {name: share for name, (_, share) in FAMILIES.items()}
    shares |= {"lookalike": LOOKALIKE_SHARE, "correction": LESSON_SHARE * bool(lessons)}
    while True:
        [family] = rng.choices(list(shares), list(shares.values()))
        english = rng.random() < {"cldr": 0.05, "machine": 0.9, "relative": 0.15, "period": 0.3}.get(family, 0.5)
        locale_style = rng.choice(by_language["en" if english else rng.choice(pool)])
        if family == "lookalike":
            draft = Draft(lookalike(rng, locale_style, faker))
        else:
            draft = Draft(rng.choice(lessons)) if family == "correction" else FAMILIES[family][0](rng, locale_style)
        if draft.language and draft.language != locale_style.language:
            locale_style = rng.choice(by_language[draft.language])
        elif (
            not draft.language
            and family != "cldr"
            and "MMM" in draft.template
            and re.search(r"\d", "".join(locale_style.months["abbreviated"][0] + locale_style.months["wide"][0]))
        ):
            locale_style = by_language["en"][0]  # months that are digits with a unit fit only their own patterns
        fragments, iso = render(rng, draft, locale_style)
        family, fragments = mess(rng, faker, family, fragments)
        is_date = family != "lookalike"
        spans, at = [], 0
        for fragment in fragments:
            if fragment.field and is_date:
                spans.append({"field": fragment.field, "start": at, "end": at + len(fragment.text)})
            at += len(fragment.text)
        yield {
            "text": "".join(fragment.text for fragment in fragments),
            "iso": iso if is_date else None,
            "family": next(
                (name for name, mark in _QUIRKS.items() if is_date and re.search(mark, draft.template)), family
            ),
            "layout": re.sub(r"(?<==)\d+", "0", draft.template),
            "language": locale_style.language,
            "order": _order(draft.template, fragments) if is_date else NO_DATE,
            "calendar": draft.calendar,
            "spans": spans,
        }


def held_out(row: dict[str, Any]) -> bool:
    """One in twenty of the lesser languages, and of the layouts, never reaches training.

    The few layouts of three fields or less, in English or with no words, are the ones that nearly all data uses,
    so they are all taught.
    """
    language, layout = row["language"], row["layout"]
    if row["family"] == "correction":
        return False
    if language not in COMMON_LANGUAGES and zlib.crc32(language.encode()) % 20 == 0:
        return True
    return (layout.count("{") > 3 or ("=" in layout and language != "en")) and zlib.crc32(layout.encode()) % 20 == 0


def generate(parameters: Parameters, corrections: dict[str, str], folder: Path) -> None:
    lexicon = build_lexicon()
    lessons = sorted({found for text, iso in corrections.items() if (found := template_of(text, iso, lexicon))})
    if lessons:
        lexicon = build_lexicon(words_in(re.sub(r"\{.*?\}", " ", " ".join(lessons))))
    folder.mkdir(parents=True, exist_ok=True)
    lexicon.save(folder / LEXICON)

    sizes = {"validation": parameters.test_examples, "train": parameters.examples, "test": parameters.test_examples}
    rows: dict[str, list[dict[str, Any]]] = {split: [] for split in sizes}
    stream = examples(parameters.seed, lessons)
    while any(len(rows[split]) < size for split, size in sizes.items()):
        row = next(stream)
        split = "test" if held_out(row) else "validation" if len(rows["validation"]) < sizes["validation"] else "train"
        if len(rows[split]) < sizes[split]:
            rows[split].append(row)
    for split in sizes:
        pq.write_table(pa.Table.from_pylist(rows[split], SCHEMA), folder / f"{split}.parquet", compression="zstd")
