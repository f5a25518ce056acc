"""Decide whether a guessed code page is reliable enough for writing decoded text, as Parquet needs.

Counting words is not enough: the detector takes Hungarian and Baltic text for Windows 1252 however long it is. But the
wrong code page gives letters that no one language uses together, such as `õ` beside `ü` and `á`.
"""

import re

_CENTRAL = ("ąćęłńóśźż", "áčďéěíňóřšťúůýž", "áäčďéíĺľňóôŕšťúýž", "áéíóöőúüű", "čćđšž", "ăâîşţ")
_BALTIC = ("ąčęėįšųūž", "āčēģīķļņšūž", "äöõüšž")
# The letters of each language that a Latin code page serves. The commonest code page is first.
_ALPHABETS = {
    "cp1252": (
        *("äöüßé", "àâæçéèêëîïôœùûüÿ", "áéíñóúü", "áâãàçéêíóôõúü", "àèéìòù"),
        *("åäöéšž", "æøåé", "áéëèïóöü", "áðéíóúýþæö", "àçèéíïòóúü"),
    ),
    "cp1250": _CENTRAL,
    "iso8859-2": _CENTRAL,
    "cp1254": ("âçğıİîöşûü",),
    "cp1257": _BALTIC,
    "iso8859-13": _BALTIC,
    "iso8859-4": _BALTIC,
}
_WORD = re.compile(rb"[A-Za-z\x80-\xff]{3,}")
_LETTER = re.compile(r"[^\W\d\x00-\x7fªºµ¹²³¼½¾]")
# A control character, or a sign in the middle of a word.
_GARBLED = re.compile(r"[\x80-\x9f\ufffd]|[^\W\d][^\w\s\x00-\x7f\u2019´·\u2013—…°]+[^\W\d]")

NATIVE_SHARE = 0.95  # of the letters of one language's text: a long list holds a few foreign names
# The distinct words beyond ASCII that a Latin guess needs, if their letters are those of one language and:
WORDS_IF_UNRIVALLED = 2  # no other code page makes one language of them
WORDS_IF_RIVALLED = 20  # another does too, as French `è` is Czech `č`
# Letters of no one language are usual in Western lists of names, and elsewhere more often a wrong guess.
WORDS_IF_MIXED_WESTERN, WORDS_IF_MIXED = 4, 15
# The non-ASCII bytes, in distinct words, that a guess of any other encoding needs.
BYTES_IN_OTHER_SCRIPTS = 20


def doubt(sample: bytes, guessed: str) -> str | None:
    """None if the guess can be trusted, and otherwise the encoding to suggest."""
    words = [word for word in set(_WORD.findall(sample)) if not word.isascii()]
    if not words:
        return "cp1252"  # only signs such as `£` and `°`, so the commonest code page is the best advice
    if guessed not in _ALPHABETS:
        high = sum(byte > 0x7F for word in words for byte in word)
        return None if high >= BYTES_IN_OTHER_SCRIPTS else guessed
    texts = {each: sample.decode(each, "replace") for each in _ALPHABETS}
    shares = {each: _share_of_one_language(text, each) for each, text in texts.items()}
    best = max(shares, key=shares.__getitem__)
    if shares[best] < NATIVE_SHARE:
        garbled = sum(_is_garbled(word.decode(guessed, "replace")) for word in words)
        needed = WORDS_IF_MIXED_WESTERN if guessed == "cp1252" else WORDS_IF_MIXED
        return None if len(words) >= needed and 10 * garbled < len(words) else guessed
    if shares[best] > shares[guessed] and texts[best] != texts[guessed]:
        return best
    rivalled = any(shares[each] >= shares[guessed] and text != texts[guessed] for each, text in texts.items())
    if len(words) >= (WORDS_IF_RIVALLED if rivalled else WORDS_IF_UNRIVALLED):
        return None
    return "cp1252" if best == "cp1252" else guessed


def _share_of_one_language(text: str, encoding: str) -> float:
    """The largest share of the non-ASCII letters that belongs to one language's alphabet."""
    letters = {letter: text.count(letter) for letter in _LETTER.findall("".join(set(text)))}
    native = max(sum(letters.get(letter, 0) for letter in set(each + each.upper())) for each in _ALPHABETS[encoding])
    share = native / sum(letters.values()) if letters else 1.0
    return 0.0 if share >= NATIVE_SHARE and _is_garbled(text) else share


def _is_garbled(text: str) -> bool:
    """A capital after a small letter is a sign too: Mac `café` is `cafŽ` in Windows 1252."""
    capitals = (pair[1] for pair in re.findall(r"[a-z][^\x00-\x7f]", text))
    return bool(_GARBLED.search(text)) or any(map(str.isupper, capitals))


def telling_example(values: list[bytes], guessed: str, likely: str) -> str:
    """A value that competing encodings decode differently from `likely`: if it looks right, `likely` is right."""
    rivals = (guessed, *_ALPHABETS)
    texts = {value: value.decode(likely, "replace") for value in values}
    return texts[max(texts, key=lambda value: [value.decode(each, "replace") != texts[value] for each in rivals])]
