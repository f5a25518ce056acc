"""Turn a user's corrections into templates, so that each layout is learned for other values too."""

import datetime as dt
import itertools
import re
from collections.abc import Iterator

from datenorm.model.lexicon import Lexicon
from datenorm.model.tokens import Token, tokenize

Place = tuple[int, int, str]  # start, end, placeholder


def _spellings(iso: str) -> dict[str, dict[str, str]]:
    """For each field of a value, the digits that could stand for it and their placeholders."""
    numbers = [int(number) for number in re.findall(r"\d+", iso[:19])]
    year, *rest = numbers
    found = {"y": {f"{year:04}": "{y}", f"{year % 100:02}": "{yy}"}}
    for letter, number in zip("MdHms", rest, strict=False):
        found[letter] = {str(number): "{" + letter + "}", f"{number:02}": "{" + letter * 2 + "}"}
    if "H" in found:
        found["H"] = {str(rest[2] % 12 or 12): "{h}", f"{rest[2] % 12 or 12:02}": "{hh}"} | found["H"]
    if fraction := re.search(r"\.(\d+)", iso):
        found["S"] = {fraction[1]: "{S}"}
    return found


def _named_places(tokens: list[Token], iso: str) -> Iterator[Place]:
    for token in tokens:
        senses = token.word.senses if token.word else {}
        if any(sense.value == iso[5:7].lstrip("0") for sense in senses.get("month", ())):
            yield token.start, token.end, "{MMM}"
        elif len(iso) >= 10 and len(token.text) > 2 and "weekday" in senses:
            if any(sense.value == str(dt.date.fromisoformat(iso[:10]).weekday()) for sense in senses["weekday"]):
                yield token.start, token.end, "{EEE}"
        elif "T" in iso and "day_period" in senses and len(token.text) > 1 and "filler" not in senses:
            yield token.start, token.end, "{a}"


def _alignments(text: str, iso: str, named: list[Place]) -> Iterator[list[Place]]:
    """Each way to give every digit of the text to a field of the value."""
    fields = _spellings(iso)
    if any(placeholder == "{MMM}" for *_, placeholder in named):
        del fields["M"]
    choices: list[list[Place | None]] = []
    for letter, digits in fields.items():
        places = [
            (i, i + len(d), code) for d, code in digits.items() for i in range(len(text)) if text.startswith(d, i)
        ]
        # A lone digit is a field only if no other digit touches it.
        places = [p for p in places if p[1] - p[0] > 1 or not re.search(r"\d\d", text[max(p[0] - 1, 0) : p[1] + 1])]
        choices.append([*places, *([None] if letter in "ms" and "00" in digits else [])])
    wanted = [index for index, char in enumerate(text) if char.isdigit()]
    for chosen in itertools.islice(itertools.product(*choices), 100_000):
        places = [place for place in chosen if place]
        if sorted(index for start, end, _ in places for index in range(start, end)) == wanted:
            yield places


def template_of(text: str, iso: str, lexicon: Lexicon) -> str | None:
    """None if the value is not written in the text, or fits it in more than one way."""
    if not iso or "{" in text or "}" in text:
        return None
    offset = re.search(r"(Z|[+-]\d\d:?\d\d)$", text) if len(iso) > 19 and iso[-6] in "+-" else None
    body = text[: offset.start()] if offset else text
    named = list(_named_places(tokenize(body, lexicon), iso))
    found = list(_alignments(body, iso, named))
    if len(found) != 1:
        return None
    for start, end, placeholder in sorted(found[0] + named, reverse=True):
        body = body[:start] + placeholder + body[end:]
    if "{a}" in body:
        body = body.replace("{H", "{h").replace("hH}", "hh}")
    return body + ("" if not offset else "{zulu}" if offset[0] == "Z" else "{Z}")
