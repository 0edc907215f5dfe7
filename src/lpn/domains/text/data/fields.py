"""Random values of the kinds that people keep in tables. Faker makes the names and places."""

import random
import string
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import cache

import lpn

Draw = Callable[[], str]

_LOCALES = {
    "en_US": 700,
    "en_GB": 150,
    "de_DE": 60,
    "fr_FR": 60,
    "es_ES": 40,
    "pt_BR": 30,
    "ru_RU": 15,
    "zh_CN": 10,
}
_FROM_FAKER = "first_name last_name city company job country street_name word domain_word"
_WORDS = {
    "title": "Mr. Mrs. Ms. Dr. Prof. Miss Mr Dr",
    "suffix": "Jr. Sr. II III PhD MD Jr",
    "road": "St St. Street Ave Avenue Rd Road Lane Ln Way Place Blvd Court Drive",
    "compass": "N S E W NE NW SE SW",
    "tld": "com com com org net io edu co.uk de",
    "extension": "txt pdf xlsx csv html jpg png docx py mp3 tar.gz",
    "scheme": "http https https ftp",
    "unit": "kg g ml lb oz cm mm km GB MB ms pcs miles",
    "currency": "$ $ $ € £ ¥",
    "level": "INFO WARN ERROR DEBUG",
}
_DATES = (
    "{m}/{d}/{Y}|{m:02}/{d:02}/{Y}|{d}/{m}/{Y}|{d:02}/{m:02}/{Y}|{Y}-{m:02}-{d:02}|{Y}-{m:02}-{d:02}"
    "|{d}.{m}.{Y}|{d:02}.{m:02}.{Y}|{m}-{d}-{Y}|{Y}/{m:02}/{d:02}|{Y}{m:02}{d:02}|{m:02}{d:02}{Y}"
    "|{d} {b} {Y}|{d:02}-{b}-{Y}|{b} {d} {Y}|{B} {d}, {Y}|{d} {B} {Y}|{m}/{d}/{y:02}"
    "|{a}, {d} {b} {Y}"
).split("|")
_TIMES = (
    "{H:02}:{M:02}:{S:02}|{H:02}:{M:02}:{S:02}|{H}:{M:02}:{S:02}|{H}:{M:02}|{H:02}:{M:02}"
    "|{H}{M:02}|{I}:{M:02} {p}|{I}:{M:02}{p}|{I}:{M:02}:{S:02} {p}|{I}{p}"
).split("|")


@cache
def _pools() -> dict[str, list[str]]:
    """Drawn once, since Faker takes longer over a value than training does over a pair."""
    try:
        from faker import Faker
    except ImportError:
        message = "random text tasks need Faker: in lpn's clone, run pip install '.[text-data]'"
        raise lpn.InputError(message) from None
    pools = {name: words.split() for name, words in _WORDS.items()}
    for locale, count in _LOCALES.items():
        faker = Faker(locale, use_weighting=False)
        faker.seed_instance(0)
        for name in _FROM_FAKER.split():
            pools.setdefault(name, []).extend(getattr(faker, name)() for _ in range(count))
    return pools


def field(name: str, r: random.Random) -> Draw:
    """What draws one column's values. Their width, style and such are chosen once, for all."""
    pools = _pools()

    def several(draw: Draw, separator: str, least: int, most: int) -> Draw:
        return lambda: separator.join(draw() for _ in range(r.randint(least, most)))

    def characters(alphabet: str, least: int, most: int) -> Draw:
        return lambda: "".join(r.choices(alphabet, k=r.randint(least, most)))

    if name in pools:
        return lambda: r.choice(pools[name])
    if name.isdigit():
        return characters(string.digits, int(name), int(name))
    size = r.choice([1, 2, 2, 3, 3, 4, 4, 5, 6, 8, 9, 10])
    word, name_word = field("word", r), field(r.choice(["first_name", "last_name"]), r)
    match name:
        case "initial":
            return characters(string.ascii_uppercase, 1, 1)
        case "state":
            return characters(string.ascii_uppercase, 2, 2)
        case "capitals":
            return characters(string.ascii_uppercase, *r.choice([(min(size, 5),) * 2, (2, 5)]))
        case "digits":
            return characters(string.digits, size, size)
        case "count":
            return lambda: str(int(10 ** r.uniform(0, min(size + 0.5, 5))))
        case "code":
            letters = r.choice(
                [string.ascii_uppercase] * 2
                + [string.ascii_lowercase, "ABCDEF", string.ascii_letters]
            )
            return characters(
                letters + string.digits * 2, *r.choice([(size + 1,) * 2] * 2 + [(2, 8)])
            )
        case "ordinal":
            return lambda: f"{r.randint(1, 199)}{r.choice(['th', 'th', 'st', 'nd', 'rd'])}"
        case "user":
            return lambda: name_word().lower().replace(" ", "")
        case "Word":
            return lambda: word().title()
        case "words":
            return several(r.choice([word, word, field("Word", r)]), " ", 1, r.randint(2, 5))
        case "Camel":
            return several(field("Word", r), "", 1, 3)
        case "slug":
            return several(word, r.choice("-_."), 1, 3)
        case "folders" | "Folders":
            separator = "/" if name == "folders" else "\\"
            return several(r.choice([word, field("Word", r)]), separator, 1, 3)
        case "list":
            items = field(r.choice(["word", "count", "first_name", "words", "capitals"]), r)
            return several(items, r.choice([", ", ",", ";", " ", "|", "; "]), 1, 5)
        case "version":
            return several(
                lambda: str(int(10 ** r.uniform(0, 1.6)) - 1), ".", *r.choice([(2, 3), (3, 3)])
            )
        case "label":
            fixed = r.choice(
                [word, word, field("Word", r), field("capitals", r), field("words", r)]
            )()
            return lambda: fixed
        case "spaces":
            return characters(" ", 1, r.choice([2, 4, 12]))
        case "amount":
            return _amounts(r)
        case "date" | "time" | "moment":
            return _moments(name, r)
    raise KeyError(name)


def _amounts(r: random.Random) -> Draw:
    low, spread = r.uniform(-1, 3.5), r.choice([0.5, 1, 2, 3.5])
    decimals = r.choice([(0,), (0,), (1,), (2,), (2,), (0, 1, 2), (0, 1, 2, 3, 4, 5), (3, 4, 6)])
    negative, grouping = r.choice([0, 0, 0, 0.3]), r.choice([""] * 7 + [","])
    low, width = max(low, 0.5 - max(decimals)), r.choice([""] * 12 + ["04", "06"])

    def draw() -> str:
        value = 10 ** r.uniform(low, low + spread) * (-1 if r.random() < negative else 1)
        return f"{value:{width or grouping}.{r.choice(decimals)}f}"

    return draw


def _moments(name: str, r: random.Random) -> Draw:
    days = r.sample(_DATES, r.choice([1] * 3 + [4]))
    time, between = r.choice(_TIMES), r.choice([" "] * 6 + [", ", " at "])
    forms = {"date": days, "time": [time], "moment": [day + between + time for day in days]}[name]
    first, years = r.choice([(1950, 80), (2015, 12), (2024, 1), (2023, 0.3), (1750, 500)])

    def draw() -> str:
        t = datetime(first, 1, 1) + timedelta(seconds=int(r.uniform(0, years * 365 * 86400)))
        numbers = {"Y": t.year, "y": t.year % 100, "m": t.month, "d": t.day, "I": t.hour % 12 or 12}
        words = dict(zip("bBap", f"{t:%b %B %a %p}".split(), strict=True))
        return r.choice(forms).format(H=t.hour, M=t.minute, S=t.second, **numbers, **words)

    return draw
