import random

import pytest
from faker import Faker

from datenorm.tables.csv.code_pages import telling_example
from datenorm.tables.csv.encoding import guess_encoding

LOCALES = {
    "cp1252": "de_DE fr_FR es_ES pt_BR sv_SE da_DK",
    "cp1250": "pl_PL cs_CZ hu_HU hr_HR",
    "cp1254": "tr_TR",
    "cp1257": "lt_LT lv_LV",
    "cp1251": "ru_RU",
    "cp932": "ja_JP",
}


def export(words, encoding):
    return "".join(f"{number},{word},14/03/2021\n" for number, word in enumerate(words)).encode(encoding)


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("Gießen Köln", "cp1252"),
        ("José Søren Müller Peña", "cp1252"),
        ("François Hélène Benoît", "cp1252"),
        ("Łódź Gdańsk Świnoujście", "cp1250"),
        ("Москва Новосибирск Казань", "cp1251"),
    ],
)
def test_a_few_plain_words_are_enough(words, encoding):
    assert guess_encoding([export(words.split(), encoding)]) == (encoding, None)


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("Győr Gödöllő Pécs Siófok Hódmezővásárhely Fürged", "cp1250"),
        ("Šiauliai Panevėžys Kėdainiai Plungė Biržų Ukmergė", "cp1257"),
        ("Iğdır Muş Şırnak Çankırı", "cp1254"),
        ("Hélène Thérèse Irène", "cp1252"),
    ],
)
def test_a_guess_is_right_or_in_doubt_with_the_right_advice(words, encoding):
    guess = guess_encoding([export(words.split(), encoding)])
    assert (guess.likely or guess.encoding) == encoding


def test_a_foreign_name_does_not_hide_the_language_of_a_long_list():
    words = ["Győr", "Gödöllő", "Pécs", "Siófok", "Vásárhely"] * 20 + ["Schäfer"]
    guess = guess_encoding([export(words, "cp1250")])
    assert (guess.likely or guess.encoding) == "cp1250"


@pytest.mark.parametrize("encoding", ["cp850", "mac-roman"])
def test_a_code_page_that_is_not_detected_is_doubted(encoding):
    assert guess_encoding([export(["München", "Köln", "Düsseldorf", "Gießen", "Orléans"], encoding)]).likely


def test_the_example_is_one_that_tells_code_pages_apart():
    values = [word.encode("cp1250") for word in ("Pécs", "Siófok", "Győr")]
    assert telling_example(values, "cp1252", "cp1250") == telling_example(values, "cp1250", "cp1250") == "Győr"


def test_few_trusted_guesses_are_wrong_and_most_are_trusted():
    rng, files, trusted, wrong = random.Random(0), 0, 0, 0
    for encoding, locales in LOCALES.items():
        for locale in locales.split():
            (faker := Faker(locale)).seed_instance(0)
            names = {faker.name().encode(encoding, "ignore").decode(encoding) for _ in range(300)}
            names = sorted(name for name in names if not name.isascii())
            for size in (2, 4, 6, 10, 20) * 8:
                sample = export(rng.choices(names, k=size), encoding)
                guess, files = guess_encoding([sample]), files + 1
                trusted += not guess.likely
                wrong += not guess.likely and sample.decode(guess.encoding, "replace") != sample.decode(encoding)
    assert trusted > 0.75 * files
    assert wrong < 0.005 * trusted
