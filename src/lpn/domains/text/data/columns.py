"""Random tables, whose rows are made of known parts."""

import random
import re
from typing import NamedTuple

from lpn.domains.text.data.fields import Draw, field
from lpn.domains.text.symbols import CELL_END

# Each {field} is drawn for every row, and only some rows have what is «marked».
_THINGS = {
    "name": (
        "{first_name} {last_name}",
        "{first_name} {last_name}",
        "{first_name}« {first_name}» {last_name}",
        "{first_name}« {initial}.» {last_name}",
        "«{title} »{first_name}« {first_name}» {last_name}«, {suffix}»",
        "{title} {first_name} {last_name}« {suffix}»",
        "«{title} »«{initial}. »{first_name} {last_name}« {suffix}»",
        "{last_name}, {first_name}« {initial}.»",
        "{first_name}«-{first_name}» {last_name}«-{last_name}»",
        "{first_name}\0{last_name}",
        "{first_name}",
    ),
    "place": (
        "{count} {street_name}, {city}, {state} {5}",
        "{count} {Word} {road}« {compass}»,{city},{state}",
        "{count} {ordinal} {road}« {compass}», {city}, {state} {5}",
        "{count} {street_name}«, Apt {count}», {city}",
        "{count} {Word} {road}\n{city}\n{state}\n{5}",
        "{city}, {state}« {5}»",
        "{city}, {country}",
        "{street_name} {count}, {5} {city}",
    ),
    "contact": (
        "{user}@{domain_word}.{tld}",
        "{user}.{user}«{count}»@{domain_word}.{tld}",
        "{first_name}.{last_name}@{domain_word}.{tld}",
        "{first_name} {last_name} <{user}@{domain_word}.{tld}>",
        "({3}) {3}-{4}",
        "{3}-{3}-{4}« x{4}»",
        "«{3}-»{3}-{4}",
        "{3}.{3}.{4}",
        "+{count} {3}-{3}-{3}",
        "«+{2} »{3} {3} {4}",
    ),
    "path": (
        "{scheme}://«www.»{domain_word}.{tld}/{folders}/{slug}",
        "{scheme}://{label}.com/{label}/{word}/{code}«?{word}={count}»",
        "/{folders}/{slug}.{extension}",
        "{initial}:\\{Folders}\\{word}.{extension}",
        "{Folders}\\{words}.{extension}",
        "{word}_{digits}«_v{count}».{extension}",
        "{words}«.{word}».{extension}",
    ),
    "id": (
        "{capitals}-{digits}",
        "{capitals}{count}",
        "{label}-{count}«-{code}»",
        "«[»{capitals}-{count}«]»",
        "{3}-{2}-{4}",
        "{code} {code} {code} {digits} {digits} {digits}",
        "{code}-{code}-{code}",
        "{count}.{count}.{count}.{count}«:{4}»",
        "{digits}",
        "{code}",
        "{Camel}/{version}« ({words})»",
        "{label} {version}«-{word}»",
    ),
    "prose": (
        "{words}",
        "{words} ({words})",
        "{words}« ({count})»",
        "{company}«, {words}»",
        "{job} - {company}",
        "{list}",
        "{Camel}",
        "{slug}",
        "{words} {count}{unit}« {words}»",
        "{count}, {words}«, {words}»",
        "«{words} »{capitals}«| {words}»",
        "{level} [{word}] {words}",
        "{label}: {words}",
        "{label}={count}",
        '{label}="{words}"',
        "{label} = {count}: {slug} {label} {count}",
        "<{initial}>{words}</{initial}>",
    ),
    "number": (
        *("{amount}",) * 6,
        "{currency}{amount}",
        "{amount} {unit}",
        "{amount}%",
        "{count}",
        "{count}\0{count}",
    ),
    "date": (
        "{date}",
        "{date}",
        "{date}",
        "{time}",
        "{time}",
        "{moment}",
        "{moment}",
        "{date}\0{time}",
    ),
}
# How often each kind of thing is drawn. "" is a random template.
_WEIGHTS = {
    "name": 5,
    "place": 2.5,
    "contact": 3,
    "path": 1.5,
    "id": 2.5,
    "prose": 3.5,
    "number": 0.8,
    "date": 0.7,
    "": 5,
}
# A random template's fields, the text between two of them, and the text between two things.
_ANY = (
    "first_name last_name word Word words words city capitals digits digits count count code "
    "label amount"
)
_GAPS = (
    *[" "] * 9,
    *["-", ".", "/", ", ", ",", "_", ":", CELL_END] * 2,
    *"@;|\\=#+&*\n",
    " - ",
    ": ",
    "; ",
    "",
)
_BETWEEN = (*"   ,,", ", ", *CELL_END * 3, "; ", " - ", *"|\n\t", "{spaces}", " {label} ")


class Part(NamedTuple):
    """A `name`d field of a `thing`, or the text between two if it has no name.

    Parts that have the same `option`, other than 0, are in a row together or not at all.
    """

    name: str
    draw: Draw
    thing: int
    option: int


class Columns:
    """The parts of a random table's rows, with as many `things`, one of which is of that `kind`."""

    def __init__(self, r: random.Random, things: int, kind: str = "") -> None:
        self.r, self.parts, self.chances = r, [], [1.0]
        kinds = r.choices(list(_WEIGHTS), list(_WEIGHTS.values()), k=things)
        if kind:
            kinds[r.randrange(things)] = kind
        usual = r.choice(_BETWEEN)
        self._add(r.choice([""] * 40 + [" ", "«{spaces}»", "[", "(", '"', "#"]), -1)
        for thing, each in enumerate(kinds):
            if thing:
                space = "« »" if r.random() < 0.05 else ""
                self._add(space + r.choice([usual, usual, r.choice(_BETWEEN)]), -1)
            self._add(r.choice(_THINGS[each]) if each else self._any_template(), thing)
        if not kind:
            self._add(
                r.choice([""] * 30 + ["«{spaces}»", "«.»", "«]»", "«)»", ".", ";", "« {words}»"]),
                -1,
            )

    def row(self) -> list[str]:
        """Each part's text."""
        present = [self.r.random() < chance for chance in self.chances]
        return [part.draw() if present[part.option] else "" for part in self.parts]

    def _values(self, name: str) -> Draw:
        """In some columns, most rows have one value. It is copied all the same."""
        r, draw = self.r, field(name, self.r)
        if r.random() > 0.08:
            return draw
        usual = draw()
        return lambda: usual if r.random() < 0.75 else draw()

    def _any_template(self) -> str:
        r, usual, template = self.r, self.r.choice(_GAPS), ""
        for place in range(r.choice([1, 2, 2, 2, 3, 3, 4, 5])):
            wrapper = r.choice(["{}"] * 20 + ["({})", "[{}]", "<{}>", '"{}"', "#{}"])
            text = wrapper.format("{" + r.choice(_ANY.split()) + "}")
            gap = r.choice([usual, r.choice(_GAPS)])
            if place > 0:
                text = gap + text
                if CELL_END not in text and r.random() < 0.12:
                    text = f"«{text}»"
            template += text
        return template

    def _add(self, template: str, thing: int) -> None:
        for place, group in enumerate(re.split("[«»]", template)):
            option = 0
            if place % 2:
                option = len(self.chances)
                self.chances.append(self.r.choice([0.15, 0.3, 0.3, 0.5, 0.8]))
            for index, text in enumerate(re.split("[{}]", group)):
                if index % 2:
                    name = text if text != "spaces" else ""
                    self.parts.append(Part(name, self._values(text), thing, option))
                elif text:
                    self.parts.append(Part("", lambda text=text: text, thing, option))
