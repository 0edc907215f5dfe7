"""What real columns have and made-up ones lack: logs, free text, and marks within words."""

import random

from lpn.domains.text.data.fields import Draw

# More templates for some kinds of thing in `columns`, and a kind of its own for logs.
UNTIDY_THINGS = {
    "name": (
        "{last_name}, {title} {first_name}« {first_name}»« ({first_name} {last_name})»",
        '{first_name}« "{first_name}"» {last_name}« ({words})»',
        "{last_name}, {first_name}« {first_name}»«; {last_name}, {first_name}»",
        "{first_name} {last_name} ({year}-«{year}»)",
    ),
    "place": (
        "{count} {street_name}«, {Word} {count}», {city}, {state} {5}«-{4}»",
        "{city}« ({words})», «{city}, »{country}",
        "{count}km {compass} of {city}, {country}",
        "{Word}/«{Word}/»{city}",
        "({coordinate}, {coordinate})",
        "POINT ({coordinate} {coordinate})",
    ),
    "contact": (
        "{user}«.{user}»«+{word}»@{host}",
        '"{last_name}, {first_name}" <{user}@{host}>',
        "{first_name} {last_name}« ({company})» <{user}@{host}>",
    ),
    "path": (
        "{scheme}://{host}«:{4}»/«{folders}»«?{query}»«#{word}»",
        "{scheme}://{host}«/{folders}»«/»",
        "{scheme}://{label}.com/{user}/{slug}«/{folders}»",
        "«{folders}/»{slug}«.{extension}»",
        "/{folders}/{slug}-{version}.{extension}",
    ),
    "id": (
        "{package}.{Camel}«${Camel}»",
        "{word}{Camel}",
        "{slug}=={version}«; {words}»",
        "{slug}:{version}«-{slug}»",
        "{word}_{state}«.{capitals}-{count}»",
        "{hex}-{hex}-{hex}",
    ),
    "prose": (
        "{words}«: {words}»«, {Word}»« ({words})» ({year})",
        "{company} ({capitals})",
        "{words} - {message}",
        "{label}: {message}",
        "{words}, {list}",
    ),
    "date": ("{stamp}", "[{stamp}] {words}", "{stamp} {level} {word}"),
    "log": (
        "{stamp} {level} [{slug}] {package}: {message}",
        "{stamp} {user} {slug}«[{count}]»: {message}",
        "[{stamp}] [{word}] «[client {ip}] »{message}",
        "{date} {time}«,{3}» {level}{spaces}{Camel} - {message}",
        '{ip} - - [{stamp}] "{verb} /{folders}«?{query}» HTTP/1.1" {3} {count}',
        "{verb} /{folders}«?{query}» {3} {count}",
        "{digits}|{Camel}|{count}|{message}",
        "{level} {package}: {message}",
        "{words} from {ip} port {count}« {word}»",
        "{words} {label}={slug} {label}={count}« {label}={host}»",
        "{slug}.{extension} - {host}:{count} {message}",
    ),
}
_WORDY = (
    "first_name last_name city company job country street_name domain_word user word Word words "
    "slug folders Folders code capitals"
).split()
_INNER_MARKS = "----    ''..__+/&,:"


def untidied(name: str, draw: Draw, between: str, r: random.Random) -> Draw:
    """A field whose values are now and then of several words, numbered, or in another case.

    It gains no mark that stands `between` fields, so that a program can still find its ends.
    """
    if name not in _WORDY:
        return draw
    marks = [mark for mark in _INNER_MARKS if mark not in between] or [""]
    chance = r.choice([0.1, 0.25, 0.25, 0.5])

    def untidy() -> str:
        text = draw()
        if r.random() > chance:
            return text
        mark = r.choice(marks)
        mark += " " * (mark in ",:." and " " in marks)
        variations = {
            text + mark + draw(): 10,
            text + mark + draw() + r.choice(marks) + draw(): 1,
            text + mark + str(r.randint(1, 99)): 2,
            r.choice(["van", "de", "O", "St", "x", "3"]) + mark + text: 2,
            r.choice(["Mc", "De", "La"]) + text.capitalize(): 1,
            text + str(r.randint(1, 99)): 1,
            r.choice([str.upper, str.lower])(text): 2,
        }
        return r.choices(list(variations), list(variations.values()))[0]

    return untidy
