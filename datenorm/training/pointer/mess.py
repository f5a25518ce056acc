"""What happens to a date between a keyboard and a file: other case and spacing, remarks, labels and wrappers."""

from random import Random

from faker import Faker

from datenorm.training.pointer.grammar.phrases import maybe, often
from datenorm.training.pointer.phrasebook import LABELS, LEADS, WRAPPERS
from datenorm.training.pointer.render import Fragment
from datenorm.training.pointer.spellings import PLAIN_WORDS, listed

_LABELS = listed(f"{PLAIN_WORDS['label']} {LABELS}")
_LEADS = listed(LEADS)


def _aside(rng: Random, faker: Faker) -> str:
    words = often(
        rng, faker.country_code("alpha-3"), faker.city(), faker.word(), f"age {rng.randrange(99)}", "P", "est."
    )
    words = often(rng, words, words, words, f"aged {rng.randrange(99)} years", str(rng.randrange(30)), "")
    return often(rng, " ({})", "({})", " [{}]", "[{}]").format(words or " ".join(faker.words(3)))


def _label(rng: Random, faker: Faker) -> str:
    if rng.random() < 0.5:
        return rng.choice(_LABELS).title() + often(rng, " ", ": ", " on ", ":", f" {rng.choice(_LABELS)}: ")
    words = [often(rng, faker.word(), faker.last_name(), rng.choice(_LABELS), "in", "de", "the") for _ in range(5)]
    text = " ".join(words[: rng.choice((1, 1, 2, 2, 3, 5))]).capitalize()
    return text + often(rng, ": ", f" {rng.choice(_LEADS)} ", " on ", ":", " : ") + maybe(rng, 0.03, "the ")


def mess(rng: Random, faker: Faker, family: str, fragments: list[Fragment]) -> tuple[str, list[Fragment]]:
    """A text that gains a label or a wrapper is of that family."""
    chance = rng.random()
    if family in ("machine", "numeric") and chance < (0.08 if family == "machine" else 0.02):
        opening, closing = rng.choice(WRAPPERS).split("%s")
        return "wrapper", [Fragment(opening), *fragments, Fragment(closing)]
    fragments = _retyped(rng, faker, fragments)
    if family in ("cldr", "named", "numeric", "east_asian", "yearless", "relative", "coarse") and chance > 0.965:
        return "label" if family in ("cldr", "named", "numeric") else family, [Fragment(_label(rng, faker)), *fragments]
    return family, fragments


def _retyped(rng: Random, faker: Faker, fragments: list[Fragment]) -> list[Fragment]:
    if rng.random() < 0.22:
        case = rng.choice((str.lower, str.lower, str.upper, str.title))
        fragments = [Fragment(case(fragment.text), fragment.field) for fragment in fragments]
    chance = rng.random()
    if chance < 0.03:
        return [*fragments, Fragment(_aside(rng, faker))]
    if chance < 0.035:
        return [*fragments, Fragment(" " + rng.choice(_LABELS))]
    if chance < 0.05:
        opening, closing = rng.choice(("[]", "[]", "()", '""', "''", "##", ("'", ""), ('="', '"')))
        return [Fragment(opening), *fragments, Fragment(closing)]
    if chance < 0.06:
        return [*fragments, Fragment(rng.choice(".,*;.") if fragments[-1].text[-1:] != "." else "")]
    if chance < 0.08:
        spacing = rng.choice(((", ", ","), (", ", " "), (", ", " , "), (". ", "."), (" ", "  ")))
        return [fragment if fragment.field else Fragment(fragment.text.replace(*spacing)) for fragment in fragments]
    return fragments
