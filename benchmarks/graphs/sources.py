"""The graphs that the ranker is fitted and measured on, each with its questions. An index is built once."""

import csv
from pathlib import Path
from typing import NamedTuple

import yaml

from common import read_rows
from factloom import Index
from graphs.composing import Composer
from sets import RetrievalSet

HERE = Path(__file__).parent
PHRASES = yaml.safe_load((HERE / "phrases.yaml").read_text())
TYPES = {"PER": "person", "ORG": "organization", "LOC": "place", "MISC": "work"}
TYPED = {"subject": {"type": "{subject_type}", "name": "{subject}"}}
TYPED["object"] = {"type": "{object_type}", "name": "{object}", "or_value": True}
PROSE = ("musique", "hotpotqa", "timeqa", "chat")
STEPS = {"1 hop": 1, "3 hops": 3}
COMPOSED, FROM_PROSE = 450, 150


class Source(NamedTuple):
    """Sources of one `group` are left out of a fit together."""

    name: str
    group: str
    index: Index
    questions: list


def sources(arguments):
    for name in ("worldcup", "families"):
        folder = arguments.data / "kb" / name
        index = built(arguments.work / name, folder / "facts.csv", "triples")
        rows = [row | {"steps": STEPS.get(row["kind"], 2)} for row in read_rows(folder / "questions.jsonl")]
        yield Source(name, name, index, rows)
    index = northwind(arguments)
    yield Source("northwind", "northwind", index, composed(index, PHRASES["northwind"], {}))
    for name, stored in (("redocred", {}), ("redocred-untyped", PHRASES["stored"])):
        index = redocred(arguments, name, stored)
        yield Source(name, "redocred", index, composed(index, PHRASES["redocred"], stored))
    for name in PROSE:
        rows = RetrievalSet(name).questions(arguments.data)
        yield Source(name, "prose", RetrievalSet(name).index(arguments), rows[:: max(1, len(rows) // FROM_PROSE)])


def built(folder, source, mapping):
    index = Index(folder, model="none")
    if not (folder / "lance").exists():
        index.ingest(source, mapping=str(mapping))
    return index


def composed(index, phrases, stored):
    return index._read({}, lambda view: Composer(view.repo, phrases, stored).questions(COMPOSED))


def northwind(arguments):
    tables = yaml.safe_load((HERE.parent / "northwind.yaml").read_text())["tables"]
    staff = yaml.safe_load((HERE / "staff.yaml").read_text())["tables"]
    tables["employees.csv"] = staff["employees.csv"]
    tables["orders.csv"]["entities"] |= staff["orders.csv"]["entities"]
    tables["orders.csv"]["facts"] += staff["orders.csv"]["facts"]
    mapping = arguments.work / "northwind-staff.yaml"
    mapping.write_text(yaml.safe_dump({"tables": tables}, sort_keys=False))
    return built(arguments.work / "northwind-staff", arguments.data / "tables" / "northwind", mapping)


def redocred(arguments, name, stored):
    """Half of the documents, with Wikidata's relation names and with types, or the rest with other names and none."""
    rows = set()
    for document in read_rows(arguments.data / "graph" / "redocred.jsonl")[bool(stored) :: 2]:
        things = [max(mentions, key=lambda mention: len(mention["name"])) for mentions in document["entities"]]
        for at, fact in enumerate(document["facts"]):
            # A third of all facts say which country something is in.
            if fact["relation"] in PHRASES["redocred"] and (fact["relation"] != "country" or at % 4 == 0):
                relation = stored.get(fact["relation"], fact["relation"])
                ends = [things[fact["subject"]], things[fact["object"]]][:: -1 if relation.startswith("^") else 1]
                rows.add(
                    (
                        relation.lstrip("^"),
                        *(end["name"] for end in ends),
                        *(TYPES.get(end["type"], "") for end in ends),
                    )
                )
    table, mapping = arguments.work / f"{name}.csv", arguments.work / f"{name}.yaml"
    with table.open("w", newline="") as file:
        csv.writer(file).writerows([("relation", "subject", "object", "subject_type", "object_type"), *sorted(rows)])
    facts = [{"subject": "subject", "relation": "{relation}", "object": "object"}]
    mapping.write_text(yaml.safe_dump({"tables": {"*.csv": {"entities": TYPED, "facts": facts}}}, sort_keys=False))
    return built(arguments.work / name, table, "triples" if stored else mapping)


def hub(arguments, rows=1_000, columns=50):
    """One depot that stores 50,000 parcels. Wide rows make it quick to ingest."""
    roles = [f"parcel{at}" for at in range(columns)]
    table, mapping = arguments.work / "hub.csv", arguments.work / "hub.yaml"
    lines = ([row, "Central Depot", "Oslo", *range(row * columns, (row + 1) * columns)] for row in range(rows))
    with table.open("w", newline="") as file:
        csv.writer(file).writerows([["id", "depot", "city", *roles], *lines])
    entities = {"depot": {"type": "Depot", "name": "{depot}", "properties": ["city"]}}
    entities |= {role: {"type": "Parcel", "key": f"{{{role}}}"} for role in roles}
    facts = [{"subject": "depot", "relation": "STORES", "object": role} for role in roles]
    described = {"key": "{id}", "entities": entities, "facts": facts}
    mapping.write_text(yaml.safe_dump({"tables": {"hub.csv": described}}, sort_keys=False))
    return built(arguments.work / "hub", table, mapping)
