"""The jobs to look at and learn from. A model wrote them."""

import re
from decimal import Decimal
from urllib.parse import urlsplit

from plain import (
    after_last,
    before,
    found,
    mapped,
    month_number,
    redated,
    rounded,
    slug,
    titled,
    unaccented,
    with_comma,
    with_point,
)
from sources import DAT8, FIVETHIRTYEIGHT, LOGHUB, PLOTLY, VEGA, Part, Repository

COOKBOOK = Repository(
    "jvns/pandas-cookbook", "69d3389e4d9fee6dcf8e59e4c91397e81da79163", "collected by Julia Evans"
)
CITIZEN_LAB = Repository(
    "citizenlab/test-lists", "7f01e430040e571f1315734ee36151a6897f71b5", "Citizen Lab and others"
)
GOODBOOKS = Repository(
    "zygmuntz/goodbooks-10k",
    "6dd165b555a7b47b2dd36743a425776e641ff50c",
    "Zygmunt Zając, from Goodreads",
)
LIBRARY = Repository(
    "realpython/python-data-cleaning",
    "a8d1017fa90b6e0662c0455f3e9631661f284cdd",
    "the British Library",
)
COUNTRIES = Repository(
    "datasets/country-codes",
    "caa72d1e0e5af8876c170bb36a9e4d64a01bba88",
    "DataHub, from the UN's and ISO's lists",
)
SEABORN = Repository(
    "mwaskom/seaborn-data",
    "71e2436a092d714350de0fc409ca8a8714e7e78f",
    "collected by Michael Waskom",
)
DOJO = Repository(
    "datasciencedojo/datasets",
    "f0ccab6a7ceafdff780052166fb6fab3311398eb",
    "collected by Data Science Dojo",
)
PENGUINS = Repository(
    "allisonhorst/palmerpenguins",
    "8957207b78d6ccd1b4654a9dd9c9041b657478ab",
    "Kristen Gorman, Allison Horst and Alison Hill",
)
FOOTBALL = Repository(
    "footballcsv/deutschland", "178324626681a9e4c42b81463f59f9c4500dbd53", "football.csv"
)
WAHLDATEN = Repository(
    "okfde/wahldaten",
    "9b37756b33eedcef6df953d1501c61ad95207551",
    "Open Knowledge Foundation Deutschland",
)
TATE = Repository("tategallery/collection", "a51d8afc988ed083557e2950f4d0b644e7719f4a", "Tate")
TZ = Repository("eggert/tz", "b9bc7a87bb7f21576b43541dea9f298462c23bd5", "the tz database")
IBOVESPA = Repository(
    "jorgeplatero/postech_techchallenge_fase_2",
    "4f75b664de536324b26fcdb943500abfe6cd55be",
    "Investing.com",
)
DEPUTIES = Repository(
    "regardscitoyens/twitter-parlementaires",
    "9a1adb309b71e62a9522a12870d27005975ff96d",
    "Regards Citoyens",
)
FIRES = Repository(
    "Aurorayc666/Analysis-of-Forest-Fires-in-Brazil",
    "f494cd14c43aed417114f5f3ed2b9dd7d6e54bec",
    "the government of Brazil",
)
MILK = Repository(
    "igonzalezperez/desafio-spike-mleng",
    "a19c4127f55b73a0e02044e390cfa2a84a654ab7",
    "collected by Spike",
)

PART = Part("development")

job = PART.table("hdfs", LOGHUB, "HDFS/HDFS_2k.log", separator=None)
job("component", "logs", "line", lambda line: line.split()[4].rstrip(":"))
job("block", "logs", "line", found(r"(blk_-?\d+)"))
job("time", "dates", "line", lambda line: redated("%y%m%d %H%M%S", "y-MM-dd HH:mm:ss")(line[:13]))
job("size", "optional", "line", found(r"size (\d+)"))

job = PART.table("proxy", LOGHUB, "Proxifier/Proxifier_2k.log", separator=None)
job("time", "logs", "line", found(r" (\S+)\]"))
job("event", "logs", "line", found(r":\d+ (open|close|error)"))
job("bytes-sent", "optional", "line", found(r"close, (\d+) bytes"))

job = PART.table("android", LOGHUB, "Android/Android_2k.log", separator=None)
job("tag", "logs", "line", lambda line: line.split()[5].rstrip(":"))
job("message", "logs", "line", lambda line: line.split(": ", 1)[1])
job("thread", "logs", "line", lambda line: line.split()[3])
job(
    "level",
    "categories",
    "line",
    lambda line: {"D": "Debug", "V": "Verbose", "I": "Info", "W": "Warning", "E": "Error"}[
        line.split()[4]
    ],
)

job = PART.table(
    "packages",
    COOKBOOK,
    "cookbook/data/popularity-contest",
    separator=" ",
    names=["used", "installed", "package", "path", "tag"],
    skipped_lines=1,
)
job("file", "paths", "path", after_last("/"))
job("folder", "paths", "path", lambda path: path.rpartition("/")[0])
job("top-folder", "paths", "path", lambda path: path.split("/")[1])
job("windows-path", "paths", "path", lambda path: "C:" + path.replace("/", "\\"))

job = PART.table(
    "zones", TZ, "zone.tab", separator="\t", names=["country", "coordinates", "zone", "comment"]
)
job("city", "paths", "zone", lambda zone: zone.split("/")[-1].replace("_", " "))
job("area", "paths", ["country", "zone"], lambda code, zone: f"{zone.split('/')[0]} ({code})")
job("latitude", "codes", "coordinates", found(r"^([+-]\d+)"))

job = PART.table(
    "killings", FIVETHIRTYEIGHT, "police-killings/police_killings.csv", encoding="latin-1"
)
job(
    "date",
    "dates",
    ["month", "day", "year"],
    lambda *parts: redated("%B %d %Y", "y-MM-dd")(" ".join(parts)),
)
job(
    "address",
    "addresses",
    ["streetaddress", "city", "state"],
    lambda *parts: ", ".join(each.strip() for each in parts if each),
)
job(
    "county-code",
    "codes",
    ["state_fp", "county_fp"],
    lambda state, county: state.zfill(2) + county.zfill(3),
)
job(
    "initials",
    "names",
    "name",
    lambda name: "".join(f"{letter}." for letter in re.findall(r"(?:^| )'?(\w)", name)),
)

job = PART.table("officers", FIVETHIRTYEIGHT, "police-deaths/all_data.csv")
job("date", "dates", "eow", redated("EOW: %A, %B %d, %Y", "dd/MM/y"))
job("state", "addresses", "dept", after_last(","))
job("department", "names", "dept", lambda name: name.rpartition(",")[0])
job("cause", "case", "cause", lambda cause: cause.partition(": ")[2].lower())

job = PART.table("athletes", PLOTLY, "ag-grid/olympic-winners.csv")
job("short", "names", "athlete", lambda name: f"{name[0]}. {name.partition(' ')[2]}")
job("no-accents", "names", "athlete", unaccented)
job("date", "dates", "date", redated("%d/%m/%Y", "y-MM-dd"))
job("medals", "codes", ["gold", "silver", "bronze"], "{}G {}S {}B".format)

job = PART.table("titanic", DOJO, "titanic.csv")
job("surname", "names", "Name", before(","))
job("title", "names", "Name", found(r", ([^.]+)\."))
job("bracketed-name", "optional", "Name", found(r"\((.*)\)"))
job("ticket-number", "codes", "Ticket", found(r"(\d+)$"))
job(
    "port",
    "categories",
    "Embarked",
    mapped({"S": "Southampton", "C": "Cherbourg", "Q": "Queenstown"}),
)
job("fare", "amounts", "Fare", lambda fare: f"£{rounded(fare, 2)}")

job = PART.table("artists", TATE, "artist_data.csv")
job(
    "given-name-first",
    "names",
    "name",
    lambda name: name if "(" in name else " ".join(name.split(", ", 1)[::-1]),
)
job("died", "optional", "dates", found(r"\u2013(?:c\.)?(\d{4})"))
job("country", "addresses", "placeOfBirth", after_last(","))
job("id", "urls", "url", after_last("-"))
job("gender", "categories", "gender", lambda gender: gender[0])

job = PART.table("deputies", DEPUTIES, "data/deputes.csv")
job(
    "listed",
    "names",
    ["prenom", "nom_de_famille"],
    lambda given, surname: f"{surname.upper()} {given}",
)
job("slug", "names", "nom", lambda name: unaccented(name).lower().replace(" ", "-"))
job(
    "salutation",
    "categories",
    ["sexe", "nom_de_famille"],
    lambda sex, surname: f"{'M.' if sex == 'H' else 'Mme'} {surname}",
)
job("joined", "dates", "twitter_created_at", redated("%Y-%m-%dT%H:%M:%S", "d MMMM y", "fr"))
job("followers", "amounts", "twitter_followers", lambda count: f"{int(count):,}".replace(",", " "))
job("first-site", "urls", "sites_web", before("|"))

job = PART.table("survey", FIVETHIRTYEIGHT, "flying-etiquette-survey/flying-etiquette.csv")
job(
    "height",
    "amounts",
    "How tall are you?",
    lambda height: re.sub(r"(\d)'(\d+)\"", r"\1 ft \2 in", height),
)
job("rude", "categories", "Is itrude to recline your seat on a plane?", before(","))
job(
    "least-income",
    "amounts",
    "Household Income",
    lambda range_: re.sub(r"\D", "", range_.split()[0]),
)
job("region", "case", "Location (Census Region)", lambda region: region.lower().replace(" ", "_"))

job = PART.table("metros", FIVETHIRTYEIGHT, "librarians/librarians-by-msa.csv")
job("first-city", "addresses", "area_name", lambda area: re.split("[-,]", area)[0])
job("states", "addresses", "area_name", found(r", ([A-Z-]+)"))

job = PART.table("stores", PLOTLY, "1962_2006_walmart_store_openings.csv")
job(
    "opened",
    "dates",
    "OPENDATE",
    lambda date: redated("%m/%d/%Y", "y-MM-dd")(f"{date[:-2]}19{date[-2:]}"),
)
job("street", "case", "STREETADDR", titled)
job("house-number", "addresses", "STREETADDR", found(r"^(\d+)"))
job("last-line", "addresses", ["STRCITY", "STRSTATE", "ZIPCODE"], "{}, {} {}".format)
job("id", "codes", ["STRSTATE", "storenum"], lambda state, number: f"{state}-{number:0>4}")

job = PART.table("complaints", PLOTLY, "311_Animals_short.csv")
job("time", "dates", "Created Date", lambda date: redated("%m/%d/%Y %H:%M", "h:mm a")(date))
job("single-spaces", "addresses", "Incident Address", lambda address: " ".join(address.split()))
job("borough", "case", "Community Board", lambda board: titled(board.partition(" ")[2]))
job("point", "amounts", "Location", lambda point: ", ".join(point[7:-1].split()[::-1]))

job = PART.table("counties", PLOTLY, "laucnty16.csv")
job(
    "name",
    "addresses",
    "County Name/State Abbreviation",
    lambda name: re.sub(r"( County| Borough| Census Area)?(/\w+)?, \w+$", "", name),
)
job("fips", "codes", " LAUS Code", lambda code: code[2:7])
job("labor-force", "amounts", "Labor Force", lambda count: count.strip().replace(",", ""))
job("rate", "amounts", "Unemployment Rate (%)", lambda rate: f"{Decimal(rate) / 100:.3f}")

job = PART.table(
    "hospitals",
    PLOTLY,
    "dash-sample-apps/dash-medical-provider-charges/data/processed/df_AL_lat_lon.csv",
)
job("diagnosis", "codes", "DRG Definition", lambda text: f"DRG{text[:3]}")
job("name", "case", "Provider Name", titled)
job(
    "region",
    "addresses",
    "Hospital Referral Region (HRR) Description",
    lambda region: ", ".join(region.split(" - ")[::-1]),
)
job("charges", "amounts", "Average Covered Charges", lambda amount: f"${rounded(amount, 2):,}")
job(
    "payments",
    "amounts",
    "Average Total Payments",
    lambda amount: f"{rounded(Decimal(amount) / 1000, 1)}k",
)

job = PART.table("countries", COUNTRIES, "data/country-codes.csv")
job("number", "codes", "ISO3166-1-numeric", lambda number: number.zfill(3))
job("short-name", "optional", "official_name_fr", before("("))
job("language", "codes", "Languages", lambda languages: re.split("[-,]", languages)[0])
job("russian-capitals", "case", "official_name_ru", str.upper)

job = PART.table("zips", VEGA, "data/zipcodes.csv")
job(
    "position",
    "amounts",
    ["latitude", "longitude"],
    lambda *parts: "({}, {})".format(*(rounded(each, 2) for each in parts)),
)
job("prefix", "codes", "zip_code", lambda code: f"{code[:3]}xx")

job = PART.table("towns", WAHLDATEN, "wahlbezirke/data/quellen_wahlbezirke.csv")
job("host", "urls", "url", lambda url: urlsplit(url).netloc)
job("path", "urls", "url", lambda url: urlsplit(url).path)
job("key", "codes", "ags", lambda key: f"{key[:2]} {key[2]} {key[3:5]} {key[5:]}")
job("label", "addresses", ["kind", "name", "state"], "{} {} ({})".format)

job = PART.table("sites", CITIZEN_LAB, "lists/global.csv")
job("domain", "urls", "url", lambda url: urlsplit(url).netloc.removeprefix("www."))
job("ending", "urls", "url", lambda url: urlsplit(url).netloc.rpartition(".")[2])
job("secure", "categories", "url", lambda url: "yes" if url.startswith("https") else "no")
job("updated", "optional", "notes", found(r"(\d{4}-\d\d-\d\d)"))
job("category", "case", "category_description", slug)

job = PART.table("cases", FIVETHIRTYEIGHT, "tenth-circuit/tenth-circuit.csv", encoding="latin-1")
job("defendant", "names", "Title", lambda title: title.partition(" v. ")[2])
job("quarter", "dates", "Date", redated("%m/%d/%y", "QQQ y"))
job("citation", "codes", "Westlaw Citation", found(r"WL (\d+)"))
job("panel", "names", ["Judge1", "Judge2", "Judge3"], "{}, {} and {}".format)

job = PART.table("tweets", FIVETHIRTYEIGHT, "trump-twitter/realDonaldTrump_poll_tweets.csv")
job("link", "optional", "text", found(r"(https?://t\.co/\w+)"))
job("weekday", "dates", "created_at", redated("%m/%d/%Y %H:%M:%S", "EEEE"))
job("address", "urls", "id", "https://twitter.com/i/status/{}".format)

job = PART.table("films", DAT8, "data/imdb_1000.csv")
job("lead", "names", "actors_list", found(r"""^\[u['"](.*?)['"], u"""))
job("rating", "amounts", "star_rating", lambda stars: f"{rounded(Decimal(stars) * 10)}%")
job("no-subtitle", "optional", "title", before(": "))

job = PART.table("books", GOODBOOKS, "books.csv")
job("first-author", "names", "authors", before(","))
job("series", "optional", "title", found(r"\(([^()#]*?),? +#"))
job("title", "optional", "title", before(" ("))
job("isbn", "codes", "isbn", lambda isbn: isbn.zfill(10))
job("year", "amounts", "original_publication_year", lambda year: year.removesuffix(".0"))
job("image-type", "urls", "image_url", lambda url: url.rpartition(".")[2].upper())

job = PART.table("library", LIBRARY, "Datasets/BL-Flickr-Images-Book.csv")
job("year", "dates", "Date of Publication", found(r"(\d{4})"))
job("surname", "case", "Contributors", lambda names: titled(re.split(r"[,.|]| - ", names)[0]))
job("shelfmark", "codes", "Shelfmarks", lambda marks: marks.split("|")[0].split(" ", 3)[3])

job = PART.table("chess", FIVETHIRTYEIGHT, "chess-transfers/transfers.csv")
job("year", "urls", "url", after_last("="))
job("date", "dates", "Transfer Date", redated("%m/%d/%y", "d MMM y"))
job("move", "codes", ["Form.Fed", "Federation"], lambda *both: " → ".join(filter(None, both)))

job = PART.table("launches", PLOTLY, "ag-grid/space-mission-data.csv")
job("country", "addresses", "location", after_last(","))
job("site", "addresses", "location", lambda place: place.split(", ")[1])
job("timestamp", "dates", ["date", "time"], lambda date, time: f"{date}T{time:0>8}Z")
job("price", "amounts", "price", lambda price: f"${rounded(Decimal(price) / 10**6, 1)}M")
job("outcome", "categories", "successful", mapped({"True": "Success", "False": "Failure"}))

job = PART.table("quakes", PLOTLY, "earthquakes-23k.csv")
job("date", "dates", "Date", redated("%m/%d/%Y", "d. MMMM y", "de"))
job("longitude", "amounts", "Longitude", lambda degrees: str(rounded(degrees, 3)))
job(
    "hemisphere",
    "amounts",
    "Latitude",
    lambda degrees: f"{abs(rounded(degrees, 1))}°{'S' if degrees[0] == '-' else 'N'}",
)

job = PART.table("sightings", DAT8, "data/ufo.csv")
job("month", "dates", "Time", redated("%m/%d/%Y %H:%M", "y-MM"))
job("decade", "dates", "Time", lambda time: f"{time.split()[0][-4:-1]}0s")
job(
    "summary",
    "case",
    ["Shape Reported", "State"],
    lambda shape, state: f"{shape.capitalize() or 'Unknown'} over {state}",
)

job = PART.table("weather", COOKBOOK, "cookbook/data/weather_2012.csv")
job("hour", "dates", "Date/Time", redated("%Y-%m-%d %H:%M:%S", "EEE h a"))
job("temperature", "amounts", "Temp (C)", lambda degrees: f"{with_comma(degrees)} °C")
job("conditions", "categories", "Weather", lambda text: text.replace(",", " / "))

job = PART.table("taxis", SEABORN, "taxis.csv")
job("span", "dates", ["pickup", "dropoff"], lambda start, end: f"{start[11:16]}-{end[11:16]}")
job("day", "dates", "pickup", redated("%Y-%m-%d %H:%M:%S", "EEEE d 'de' MMMM", "es"))
job("total", "amounts", "total", lambda total: f"{with_comma(str(rounded(total, 2)))} $")
job("payment", "categories", "payment", mapped({"credit card": "CC", "cash": "CASH"}))

job = PART.table("penguins", PENGUINS, "inst/extdata/penguins_raw.csv")
job("latin", "names", "Species", found(r"\((.*)\)"))
job("nest", "codes", "Individual ID", found(r"N(\d+)"))
job(
    "mass",
    "amounts",
    "Body Mass (g)",
    lambda grams: "" if grams == "NA" else f"{Decimal(grams) / 1000:.3f} kg",
)

job = PART.table("matches", FOOTBALL, "2010s/2018-19/de.1.csv")
job("date", "dates", "Date", redated("%a %b %d %Y", "dd.MM.y"))
job(
    "result",
    "codes",
    ["Team 1", "FT", "Team 2"],
    lambda home, score, away: f"{home} {score.replace('-', ':')} {away}",
)
job("away-goals", "codes", "FT", after_last("-"))

job = PART.table("ibovespa", IBOVESPA, "dados/Dados Históricos - Ibovespa.csv")
job("date", "dates", "Data", redated("%d.%m.%Y", "y-MM-dd"))
job("month", "dates", "Data", redated("%d.%m.%Y", "MMMM 'de' y", "pt_BR"))
job("close", "amounts", "Último", with_point)
job("change", "amounts", "Var%", lambda change: with_point(change.rstrip("%")))
job(
    "volume",
    "amounts",
    "Vol.",
    lambda volume: f"{Decimal(with_point(volume[:-1])) * {'K': 10**3, 'M': 10**6}[volume[-1]]:.0f}",
)

job = PART.table("fires", FIRES, "amazon.csv", encoding="latin-1")
job("month", "dates", ["year", "month"], lambda year, name: f"{year}-{month_number(name, 'pt'):02}")

job = PART.table("milk", MILK, "data/precio_leche.csv")
job("month", "dates", ["Anio", "Mes"], lambda year, name: f"{month_number(name, 'es')}/{year}")
