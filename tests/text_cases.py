"""Columns of (input, right value), of which the first three are the examples."""

from datetime import date, timedelta

from babel.dates import format_date


class Open(str):
    """A right value that the examples leave open, so that its row must be flagged."""


class Hard(str):
    """A right value that may be missed, as long as its row is flagged."""


def days(first, step, count):
    return [first + timedelta(n * step) for n in range(count)]


TOWNS = ("Ganado", "86505"), ("West Memphis", "72301"), ("Miami", "33137"), ("Troy", "12180")
NUMBERS = {
    "two that are rounded, among constants": [
        ([f"{a:.11f}", f"{b:.11f}"], f"?q={a:.5f},{b:.5f}")
        for a, b in ((40.79408238 + n / 77, -73.95613449 - n / 91) for n in range(8))
    ],
    "rounded, and without its sign": [
        (str(n), f"{-n:.2f} W") for n in (-86.362829, -92.4348602, -87.8357101, -112.0781, -9.999)
    ],
    "whole numbers, which halves fit too": [
        (str(n), f"{round(n)} BPM") for n in (125.07, 119.972, 121.999, 135.558, 81.421)
    ],
    "a plus that a minus replaces": [(str(n), f"UTC{n:+}") for n in (10, 9, 2, -3, 5, -11)],
    "a plus that is no sign": [
        ([a, b], f"{a}+{b}")
        for a, b in (("ann", "news"), ("bob", "shop"), ("di", "tag"), ("cy", "-old"))
    ],
    "a plus, beside an exponent": [
        (n, f"{float(n):+.1%}") for n in ("0.0932", "0.007", "0.0013", "-0.0696", "9e-04")
    ],
    "without its leading zeros": [(f"226101.{n:03}", f"No {n}") for n in (1, 2, 3, 10, 47, 120)],
    "not padded without cause": [
        (f"{n:,} copies", str(n)) for n in (20_000_000, 50_000_000, 10_000_000, 50_000, 200)
    ],
    "a decimal comma that is dropped": [(f"{n},00", str(n)) for n in (190, 34, 80, 7)],
    "a code that lost its zero": [
        *(([town, code], f"{town} {code}") for town, code in TOWNS),
        (["Hartford", "6105"], Open("Hartford 06105")),
    ],
    "rounded": [
        *[("1.234", "1.23"), ("17.678", "17.68"), ("250.1", "250.10"), (".5", "0.50")],
        *[("\u22123.456", "-3.46"), ("(3.456)", "-3.46"), ("3.456-", "-3.46"), ("-$5.50", "-5.50")],
        *[("1 234.5", "1234.50"), ("1.234,20", "1234.20"), (1e16, "10000000000000000.00")],
        ("5K", Open("5000.00")),
    ],
    "put together from scraps": [
        *[("$2,310.00", "2310.00"), ("-$4.80", "-4.80"), ("$57.25", "57.25")],
        *[("-$7,415.90", "-7415.90"), ("($1,000,300.00)", "-1000300.00")],
    ],
    "copied": [
        *[
            ("paid $35.00 to Al", "35.00"),
            ("paid $12.10 to Bo", "12.10"),
            ("got $7.25 on 3 May", "7.25"),
        ],
        ("paid -$200.50 to Cy", "-200.50"),
    ],
    "the column shows the mark": [
        *[("17,567", "17.57"), ("5,004", "5.00"), ("0,126", "0.13")],
        *[("1.234,206", "1234.21"), ("-3,5", "-3.50"), ("2,500", "2.50")],
    ],
    "nothing shows the mark": [
        *[
            ("5", "5.00"),
            ("12", "12.00"),
            ("7", "7.00"),
            ("-3", "-3.00"),
            ("1,234", Open("1234.00")),
        ],
    ],
    "scaled, and not rounded": [
        *[("3750", "3.750 kg"), ("3800", "3.800 kg"), ("3250", "3.250 kg"), ("4671", "4.671 kg")],
    ],
    "rounded, or cut off": [
        ("12.3", "12"),
        ("7.1", "7"),
        ("845.4", "845"),
        ("3.2", "3"),
        ("7.9", Open("8")),
    ],
    "a sign before a currency": [
        *[("1234.5", "$1,234.50"), ("7", "$7.00"), ("31.25", "$31.25"), ("-4.8", Open("-$4.80"))],
    ],
    "a sign that an example shows": [
        *[("1234.5", "$1,234.50"), ("-7", "-$7.00"), ("31.25", "$31.25")],
        *[("-4100.8", "-$4,100.80"), ("6", "$6.00")],
    ],
    "cents": [
        *[("1016.46", "$1,016.46"), ("296.75", "$296.75"), ("5630.91", "$5,630.91")],
        *[("4175.5", "$4,175.50"), ("7.126", Open("$7.13"))],
    ],
    "scaled, with a last zero": [
        *[("5.3", "0.053"), ("5.4", "0.054"), ("18.6", "0.186"), ("7.0", Open("0.070"))],
    ],
    "left as they are": [
        *[("145.61", "145.61"), ("27.35", "27.35"), ("-3.97", "-3.97"), ("6.12", "6.12")],
        ("166.62900000000002", Open("166.63")),
    ],
    "a share's digits": [
        *[("0.95", "95%"), ("0.88", "88%"), ("0.17", "17%"), ("0.5", "50%"), ("0.03", "3%")],
        ("0.029", Open("3%")),
    ],
    "in thousands": [
        *[("24,297", "24k"), ("85,061", "85k"), ("7,584", "8k")],
        *[("1,983,156", "1983k"), ("975", "1k")],
    ],
    "rounded up": [
        ("0.063", "0.07"),
        ("0.011", "0.02"),
        ("2.542", "2.55"),
        ("-0.012", Hard("-0.02")),
    ],
    "a band": [(str(n), f"{n // 20 * 20}-{n // 20 * 20 + 19}") for n in (25, 44, 63, 34, 95)],
    "a postcode that lost its zero": [
        *((each, each) for each in ("99519", "36207", "72701", "10001")),
        ("6610", Open("06610")),
    ],
    "padded and run together": [
        ([str(a), str(b)], f"{a:02}{b:03}")
        for a, b in ((1, 51), (22, 79), (6, 137), (48, 201), (8, 1), (55, 9))
    ],
    "a postcode": [
        *[(["Ann", "72701"], "Ann 72701"), (["Bo", "12345"], "Bo 12345")],
        *[(["Cy", "55512"], "Cy 55512"), (["Di", "01752"], "Di 01752")],
    ],
}
CONSTANTS = {
    "a padded part of a code": [
        *((["1", str(n)], f"S01E{n:02}") for n in (1, 2, 3, 24)),
        (["2", "1"], Hard("S02E01")),
    ],
    "an initial, by chance": [
        *(([f"0106{n}", "Dresden"], f"D-0106{n} Dresden") for n in range(4)),
        (["01445", "Radebeul"], Open("D-01445 Radebeul")),
    ],
    "a number that all examples share": [
        (code, f"{code[:3]}-{int(code[3:])}")
        for code in ("ALB01", "ALT01", "ANA01", "ARL02", "BAL12")
    ],
    "a plural": [*((str(n), f"{n} items") for n in (28, 13, 7, 140)), ("1", Open("1 item"))],
    "a singular": [(str(n), f"{n} item{'s' * (n != 1)}") for n in (28, 1, 7, 11, 1, 21)],
    "a label for a missing value": [
        (each, "Unknown" if each == "NA" else each.upper())
        for each in ("Paris", "NA", "Rome", "Oslo", "NA", "Naples")
    ],
    "a label for a placeholder": [
        (each, "Draw" if each == "-" else each)
        for each in ("Guarani", "Athletico-PR", "-", "Santos", "-", "Atletico-MG")
    ],
    "a label for a sign": [(f"{n}%", "down" if n < 0 else "up") for n in (0.4, -0.5, -1.5, 2, -3)],
    "a weekday": [(f"{day:%a}".lower(), f"{day:%A}") for day in days(date(2024, 1, 5), 5, 40)],
    "a late currency": [
        *[([f"{n}.50", "USD"], f"{n}.50 USD") for n in range(7, 308)],
        (["900.00", "JPY"], "900.00 JPY"),
        *[([f"{n}.25", "USD"], f"{n}.25 USD") for n in range(100)],
    ],
    "a currency's sign": [
        *[([f"{n}.50", "USD"], f"${n}.50") for n in range(8, 12)],
        (["900.00", "JPY"], Open("¥900.00")),
    ],
    "a quarter": [
        (str(day), f"{day.year}-Q{(day.month + 2) // 3}") for day in days(date(2012, 1, 1), 9, 60)
    ],
    "a month's name": [
        ([f"No {n}", str(day)], f"No {n} ({day:%B})")
        for n, day in enumerate(days(date(2012, 1, 4), 9, 12), 41)
    ],
    "a year": [
        ([name, f"Jun 12 {year}"], f"{name} ({year})")
        for name, year in (("Up", 1998), ("Big Fish", 1998), ("Heat", 1998), ("Jaws", 1975))
    ],
    "run together": [
        (f"{day:%b} {day.day}, {day.year}", f"{day:%Y%m%d}")
        for day in days(date(2012, 1, 2), 3, 30)
    ],
    "the first of the month": [
        *[(f"2012-01-{day}", "2012-01-01") for day in (15, 17, 20)],
        ("2012-02-09", Hard("2012-02-01")),
    ],
    "another language": [
        *[(f"{day}. Januar 2012", f"2012-01-{day:02}") for day in (1, 2, 3, 15)],
        ("5. Juli 2012", "2012-07-05"),
    ],
    "a unit": [
        ("5 kg", "5000"),
        ("3 kg", "3000"),
        ("12 kg", "12000"),
        ("7 kg", "7000"),
        ("30 g", Open("30")),
    ],
    "a code's start": [(each, each[:2]) for each in ("18049", "18051", "18053", "19001", "20175")],
    "a day that is its month too": [
        (f"2012-01-{day:02} {hour:02}:00:00", kind(f"{day:02}.01.2012 {hour:02}:00"))
        for day, kind in ((1, str), (2, Hard), (13, Hard))
        for hour in (9, 10, 11)
    ],
    "a category": [("22", "adult"), ("38", "adult"), ("26", "adult"), ("2", Open("child"))],
}
PROGRAMS = [
    *("chrome.exe", "svchost.exe", "Dropbox.exe", "git.exe"),
    *map(Hard, ("chrome.exe *64", "Skype.exe (32 bit)", "my app.exe", "java 17")),
]
CUTS = {
    "brackets are dropped": [
        (f"{head} ({note}) {tail}", f"{head} {tail}")
        for head, note, tail in (
            ("Red Barn", "old", "near Troy"),
            ("Mill", "see p. 7", "on the Wye, Wales"),
            ("St. Ann's", "b", "Hall"),
            ("Low Farm no. 2", "sold in 1931", "at Rye"),
        )
    ],
    "text after a bracket": [
        *[("Al Roe, judge[5]", "Al Roe, judge"), ("Bo Lee[12]", "Bo Lee"), ("Cy Fox", "Cy Fox")],
        ("Di Ray[7] of Troy", Open("Di Ray of Troy")),
    ],
    "a list in quotes": [
        (str(each), "; ".join(each))
        for each in (["Red Barn", "Mill"], ["Lift"], ["A / B", "Gym", "Car Park"], ["Pool", "Spa"])
    ],
    "a sentence from a name in code": [
        (each, each.replace("_", " ").capitalize())
        for each in ("at_home", "on_leave", "in_school", "health", "out_of_work")
    ],
    "fewer parts than the examples": [
        *((f"http://www.{x}.senate.gov", x) for x in ("brown", "cantwell", "cardin", "carper")),
        ("http://amash.house.gov", Hard("amash")),
    ],
    "a second item that is missing": [
        *[("Drama|Crime|War", "Crime"), ("Comedy|Music|War", "Music"), ("War|Drama", "Drama")],
        ("Comedy", Hard("")),
    ],
    "a double name's initial": [
        *(([x, "Abate"], f"{x[0]}. Abate") for x in ("Patrick", "Luc", "Anne", "Marc")),
        (["Jean-Pierre", "Abate"], Open("J.-P. Abate")),
    ],
    "a name's particle": [
        *((x, x.title()) for x in ("ANA LIMA", "RUI GREFFE DIAS", "LUIS MELO", "EVA RAMOS")),
        ("LAURA DE SOUZA", Open("Laura de Souza")),
    ],
    "a key that is missing": [
        *(
            (f'{{"id": "{n}", "city": "{town}", "n": 2}}', town)
            for n, (town, _) in enumerate(TOWNS[:3])
        ),
        ('{"id": "9", "host": "none", "n": 2}', Hard("")),
    ],
    "surnames": [
        *[("Holt, Mr. Olaf Harris", "Holt"), ("Verde, Mrs. Joan (Flora Tate)", "Verde")],
        *[("Quay, Miss. Lena", "Quay"), ("Stone, Mr. Al", "Stone")],
        *[("Nolan-Yates, Miss. Jo", "Nolan-Yates"), ("van Bilt, Mr. Tim", "van Bilt")],
    ],
    "hosts": [
        *[("http://www.example.org/a/b/", "www.example.org"), ("https://example.io", "example.io")],
        ("https://example.com/c/d-e-f", "example.com"),
        ("http://www.my-example.com/g_h", "www.my-example.com"),
        ("http://www.example.ch/i2/", "www.example.ch"),
    ],
    "camel case": [
        (f"{first}{last}@example.org", f"{first} {last}")
        for first, last in map(
            str.split, ["Mira Holt", "Tom Verde", "Olaf Quay", "Rajesh Pillai", "Jo Stone"]
        )
    ],
    "a middle name": [
        *[("Ann Lee", "Lee, Ann"), ("Bob Ray", "Ray, Bob"), ("Cy Young", "Young, Cy")],
        *[("Tim McCarty", "McCarty, Tim"), ("bell hooks", Hard("hooks, bell"))],
        *[("Mary Jo Fox", Hard("Fox, Mary Jo")), ("Cher", Open("Cher"))],
    ],
    "a log's field": [
        (f"[10.30 16:49:{10 + n}] {name} - example.org:80 open", name)
        for n, name in enumerate(PROGRAMS)
    ],
    "a field before a number": [
        (f"{name} {1000 + 37 * n} Console", name) for n, name in enumerate(PROGRAMS)
    ],
    "a field in aligned columns": [(f"{name:<22}running", name) for name in PROGRAMS],
    "a field after a mark": [
        (f"{1000 + 37 * n} | {name} | root", name) for n, name in enumerate(PROGRAMS)
    ],
    "a first word, whatever follows": [
        (name, name.split()[0])
        for name in ("ford torino", "fiat uno turbo", "audi fox", "peugeot 504 wagon", "saab 99")
    ],
    "a last word, whatever precedes": [
        *[(name, name.split()[-1]) for name in ("Ann Lee", "Bob Ray", "Cy Young", "Al Roe")],
        ("Di J. Fox", Hard("Fox")),
    ],
    "an optional cell": [
        (cells, ", ".join(filter(None, cells)))
        for cells in (
            ["606 Maple St", "#306", "Fairville"],
            ["16 Red Way", "", "Marlton"],
            ["81 Deer Hill Rd", "", "Gilford"],
            ["531 Elm Ln", "APT C", "Bloomfield"],
        )
    ]
    + [(["78 Cliff Dr", "207", "Mansfield"], Hard("78 Cliff Dr, 207, Mansfield"))],
    "a cell that no example has": [
        *[(["1 A St", "", "Rome"], "1 A St, Rome"), (["2 B Rd", "", "Oslo"], "2 B Rd, Oslo")],
        *[(["33 C Way", "", "Bern"], "33 C Way, Bern"), (["5 E St", "", "Linz"], "5 E St, Linz")],
        (["4 D St", "Apt 2", "Graz"], Open("4 D St, Apt 2, Graz")),
    ],
    "a stray word in one example": [
        *[("Maria Keller", "Keller, M."), ("Mark Hill Jr.", "Hill, M.")],
        *[("Tom Baker", "Baker, T."), ("Chen Wei", "Wei, C.")],
        *[("Piet van Dijk", Hard("Dijk, P.")), ("Jill Ann Moss", Hard("Moss, J."))],
    ],
    "a comma that no example has": [
        *[("Maria Keller", "Keller, M."), ("Tom Baker", "Baker, T."), ("Chen Wei", "Wei, C.")],
        *[("Liam Foster", "Foster, L."), ("Grant, Lucy", Open("Grant, L."))],
    ],
    "a part with no letters": [
        *[("A/5 21171", "A/5"), ("PC 17599", "PC"), ("STON/O2. 3101282", "STON/O2.")],
        ("113803", Open("")),
    ],
    "a word for a missing value": [
        *((each, each.title()) for each in ("RED", "GREEN", "BLUE", "PINK")),
        ("N/A", Open("")),
    ],
    "a word that is dropped, and decides nothing": [
        (f"{town}, {state}", town)
        for town, state in (("Troy", "NY"), ("Glen Cove", "NY"), ("Rye", "NY"), ("Erie", "PA"))
    ],
    "a path's last part": [
        (f"https://example.org/{path}", path.strip("/").split("/")[-1])
        for path in ("news/big-day/", "a/b/story", "maps/", "news/2024/vote/", "x/y")
    ],
    "accents in one of two cells": [
        *[
            (["Zoé", "Abad"], "zoe.abad"),
            (["Luc", "Roy"], "luc.roy"),
            (["Léa", "Petit"], "lea.petit"),
        ],
        (["Marc", "Bécot"], Hard("marc.becot")),
    ],
    "an accent in an identifier": [
        *((each, each.lower()) for each in ("Aachen", "Aalen", "Bonn", "Ulm")),
        ("Köln", Open("koeln")),
    ],
    "a count of letters": [
        (name, name[:3].upper()) for name in ("Albania", "Chad", "Peru", "Costa Rica")
    ],
    "title case": [
        *[
            ("king street", "King Street"),
            ("old mill lane", "Old Mill Lane"),
            ("high rd", "High Rd"),
        ],
        *[("king's cross", "King's Cross"), ("3rd avenue", "3rd Avenue")],
        ("McCarty road", Open("McCarty Road")),
    ],
    "sharp s": [
        *[("Große Straße 12", "12 GROSSE STRASSE"), ("Maße 3", "3 MASSE"), ("Weg 7", "7 WEG")],
        ("Süßer Platz 44", "44 SÜSSER PLATZ"),
    ],
    "accents": [
        *[
            ("México", "Mexico"),
            ("Setúbal", "Setubal"),
            ("Potosí", "Potosi"),
            ("Córdoba", "Cordoba"),
        ],
        ("Tromsø", Hard("Tromso")),
    ],
}
SOLD = {"Keller": "19", "Baker": "12", "Nair": "21", "Wei": "09", "Vogt": "07"}.items()
DATES = {
    "a point that is the name's": [
        (str(day), format_date(day, "medium", "fr")) for day in days(date(2002, 1, 9), 21, 20)
    ],
    "after a date that cannot be read": [
        *((str(day), f"{day:%m/%d/%Y}") for day in days(date(2020, 3, 15), 35, 3)),
        *[("2020-13-45", Open("")), ("2021-04-16", "04/16/2021")],
    ],
    "a point after the day": [
        (str(day), format_date(day, "long", "de")) for day in days(date(2021, 9, 11), 7, 30)
    ],
    "unpadded beside a month's whole name": [
        (str(day), f"{day:%B} {day.day}, {day.year}") for day in days(date(1996, 7, 10), 6, 12)
    ],
    "one century": [
        (f"{day:%d-%m-%y}", str(day))
        for day in (
            date(year, 4, 21) + timedelta(2 * year % 200) for year in (1986, 1993, 1980, 1964, 1951)
        )
    ],
    "two centuries": [(f"{day:%m/%d/%y}", str(day)) for day in days(date(1997, 10, 25), 110, 20)],
    "an open century": [
        *[("21-04-86", "1986-04-21"), ("15-10-93", "1993-10-15"), ("28-06-80", "1980-06-28")],
        ("17-02-30", Open("1930-02-17")),
    ],
    "the century of the full years": [
        *((f"{day:%d/%m/%Y}", str(day)) for day in days(date(2024, 3, 19), 17, 5)),
        *[("9/3/24", "2024-03-09"), ("30/12/23", "2023-12-30"), ("1/2/55", Open("1955-02-01"))],
    ],
    "padded beside other digits": [
        *(([name, f"{day}/03/2024"], f"{name.upper()}-2403{day}") for name, day in SOLD),
        (["Sato", "9/3/24"], "SATO-240309"),
    ],
    "nothing shows the padding": [
        *((str(day), f"{day:%d %b %Y}") for day in days(date(2023, 11, 14), 35, 3)),
        *[("2024-06-25", "25 Jun 2024"), ("2024-07-04", Open("4 Jul 2024"))],
    ],
    "the column shows the order": [
        *[("01/01/2024", "Jan 2024"), ("02/02/2024", "Feb 2024"), ("03/03/2024", "Mar 2024")],
        *[(f"04/05/{year}", f"May {year}") for year in range(1800, 2001)],
        *[("25/06/2024", "Jun 2024"), *[("01/08/2024", "Aug 2024")] * 100],
    ],
    "nothing shows the order": [
        *[("01/01/2024", "Jan 2024"), ("02/02/2024", "Feb 2024"), ("03/03/2024", "Mar 2024")],
        *[("06/06/2024", "Jun 2024"), ("04/05/2024", Open("May 2024"))],
    ],
    "padded after a year": [
        (f"{day.month}/{day.day}/{day.year}", str(day)) for day in days(date(2020, 10, 14), 33, 9)
    ],
    "examples that could be English": [
        (format_date(day, "long", "de"), str(day)) for day in days(date(2023, 4, 3), 11, 30)
    ],
    "a name that begins as another does": [
        (format_date(day, "long", "de"), f"{day:%B %Y}") for day in days(date(2023, 1, 3), 11, 40)
    ],
    "a name that passes for a constant": [
        (str(day), format_date(day, "long", "fr")) for day in days(date(2023, 1, 3), 11, 40)
    ],
    "Spanish or Italian": [
        *[(f"2024-03-{day}", f"{day} marzo") for day in (11, 15, 27)],
        ("2024-05-13", Open("13 maggio")),
    ],
    "Unix time": [
        (str(86400 * (day - date(1970, 1, 1)).days + 4321 * n), str(day))
        for n, day in enumerate(days(date(2001, 6, 14), 433, 9))
    ],
    "a short year first": [
        (f"{day:%y%m%d} 203615 INFO", f"{day:%d %b %Y}") for day in days(date(2008, 11, 9), 47, 9)
    ],
    "unpadded in words, as in the column": [
        (f"{day.month}/{day.day}/{day.year}", f"{day:%b} {day.day}, {day.year}")
        for day in days(date(2023, 1, 19), 33, 8)
    ],
    "a month's number": [(str(n), f"{date(2024, n, 1):%B}") for n in (3, 7, 12, 1, 10)],
    "a morning": [
        ("09:30", "9:30 AM"),
        ("08:05", "8:05 AM"),
        ("11:00", "11:00 AM"),
        ("13:10", "1:10 PM"),
    ],
}
CASES = NUMBERS | CONSTANTS | CUTS | DATES
