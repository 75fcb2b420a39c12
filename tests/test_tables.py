"""Tables that a mapping reads as entities and facts."""

import csv
import io
import json
import sqlite3
from datetime import date

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from factloom import Index
from factloom.errors import UsageError
from support import check_invariants, cli, files_holding, graph_of, notes, triples, write_files

MAPPING = """
tables:
  products.*:
    entities:
      product: {type: Product, key: "{id}", name: "{title}", properties: all}
      supplier: {type: Supplier, key: "{supplier}"}
    types: {price: number, discontinued: boolean, launched: date}
    facts:
      - {subject: supplier, relation: SUPPLIES, object: product}
    missing: ["", "NULL"]
  suppliers.*:
    entities:
      supplier: {type: Supplier, key: "{id}", name: "{company}", properties: [city]}
"""
HEADER = "id,title,supplier,price,discontinued,launched\n"
PRODUCTS = HEADER + "1,Rooibos,7,18.5,0,2021-03-04\n2,Samphire,8,4,1,NULL\n3,Sumac,NULL,2,0,\n"
SUPPLIERS = "id,company,city\n7,Cape Leaf,Paarl\n8,Marsh Foods,Cromer\n"
SUPPLIES = [("Cape Leaf", "SUPPLIES", "Rooibos"), ("Marsh Foods", "SUPPLIES", "Samphire")]


@pytest.fixture
def shop(tmp_path):
    write_files(tmp_path, {"mapping.yaml": MAPPING})
    return write_files(tmp_path / "shop", {"products.csv": PRODUCTS, "suppliers.csv": SUPPLIERS})


def links(index, **filters):
    return [(f.subject, f.relation, f.object) for f in index.facts(**filters).facts if f.object_id]


def mapped(index, mapping, **files):
    write_files(index.folder.parent, {"mapping.yaml": mapping, **{f"data/{n}.csv": text for n, text in files.items()}})
    return index.ingest("data", mapping="mapping.yaml")


def test_rows_become_entities_and_facts_that_cite_their_cells_with_no_chat_call(model_index, server, shop):
    result = model_index.ingest(shop, mapping="mapping.yaml")

    assert (result.added, result.skipped, result.warnings, result.stale, server.calls) == (5, [], [], 0, [])
    assert links(model_index) == SUPPLIES
    rooibos = model_index.entity("Rooibos")
    assert rooibos.type == "Product"
    assert rooibos.properties == {
        "id": "1",
        "title": "Rooibos",
        "supplier": "7",
        "price": 18.5,
        "discontinued": False,
        "launched": "2021-03-04",
    }
    (span,) = model_index.facts("Rooibos", relation="price").facts[0].evidence
    assert (span.document, span.text) == ("shop/products.csv#1", "price: 18.5")
    assert [e.name for e in model_index.entities(type="Supplier").entities] == ["Cape Leaf", "Marsh Foods"]
    assert model_index.search("a supplier in Cromer").passages[0].document == "shop/suppliers.csv#8"
    check_invariants(model_index)
    again = model_index.ingest(reextract=True)
    assert (again.commit, again.unchanged, server.calls) == (1, 5, [])


def as_workbook(tables):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in tables.items():
        sheet = book.create_sheet(name)
        for row in [list(rows[0]), *(list(row.values()) for row in rows)]:
            sheet.append(row)
    book.save(data := io.BytesIO())
    return data.getvalue()


TYPED = {
    "products": [
        {
            "id": 1,
            "title": "Rooibos",
            "supplier": 7.0,
            "price": 18.5,
            "discontinued": False,
            "launched": date(2021, 3, 4),
        },
        {"id": 2, "title": "Samphire", "supplier": 8.0, "price": 4, "discontinued": True, "launched": None},
        {"id": 3, "title": "Sumac", "supplier": None, "price": 2, "discontinued": False, "launched": None},
    ],
    "suppliers": list(csv.DictReader(io.StringIO(SUPPLIERS))),
}


@pytest.mark.parametrize("format", ["sheets", "sqlite", "one json", "jsonl", "parquet", "european csv"])
def test_every_format_gives_the_same_graph(index, tmp_path, format):
    folder, mapping = tmp_path / "shop", MAPPING
    folder.mkdir()
    if format in ("sheets", "sqlite", "one json"):
        file = {"sheets": "all.xlsx", "sqlite": "all.db", "one json": "all.json"}[format]
        mapping = MAPPING.replace("products.*", f"{file}#products").replace("suppliers.*", f"{file}#suppliers")
    if format == "sheets":
        write_files(folder, {file: as_workbook(TYPED)})
    elif format == "one json":
        write_files(folder, {file: json.dumps(TYPED, default=str)})
    elif format == "sqlite":
        # It stays open, so that its rows are still in the write-ahead log.
        database = sqlite3.connect(folder / file, isolation_level=None)
        database.execute("PRAGMA journal_mode = WAL")
        for name, rows in json.loads(json.dumps(TYPED, default=str)).items():
            database.execute(f"CREATE TABLE {name} ({', '.join(rows[0])})")
            database.executemany(f"INSERT INTO {name} VALUES ({', '.join(f':{c}' for c in rows[0])})", rows)
    elif format == "european csv":
        products = PRODUCTS.replace(",", ";").replace("18.5", "18,5").replace("2021-03-04", "04.03.2021")
        files = {"products.csv": products, "suppliers.csv": SUPPLIERS.replace(",", ";")}
        write_files(folder, {name: text.replace("\n", "\r\n").encode("utf-8-sig") for name, text in files.items()})
    for name, rows in TYPED.items():
        if format == "jsonl":
            write_files(folder, {f"{name}.jsonl": "\n".join(json.dumps(row, default=str) for row in rows)})
        elif format == "parquet":
            pq.write_table(pa.Table.from_pylist(rows), folder / f"{name}.parquet")
    write_files(tmp_path, {"mapping.yaml": mapping})

    result = index.ingest(folder, mapping=tmp_path / "mapping.yaml")

    assert (result.added, result.skipped, result.warnings, links(index)) == (5, [], [], SUPPLIES)
    found = index.entity("Rooibos").properties
    assert [found[name] for name in ("id", "price", "discontinued", "launched")] == ["1", 18.5, False, "2021-03-04"]
    assert "launched" not in index.entity("Sumac").properties


def test_a_table_may_come_before_the_one_that_it_refers_to(index, shop):
    first = index.ingest(shop / "products.csv", mapping="mapping.yaml")
    assert "2 rows refer to a Supplier" in first.warnings[0]
    assert ("Supplier 7", "SUPPLIES", "Rooibos") in links(index)
    waiting = index.entity("Supplier 7").id

    index.ingest(shop / "suppliers.csv", mapping="mapping.yaml")

    assert links(index) == SUPPLIES
    assert index.entity("Cape Leaf").id == waiting


def test_tables_sync_as_files_do(index, shop, tmp_path):
    index.ingest(shop, mapping="mapping.yaml")
    id = index.entity("Rooibos").id
    write_files(shop, {"products.csv": HEADER + "2,Samphire,8,4,1,NULL\n1,Red Bush,8,19,0,2021-03-04\n"})

    result = index.ingest(prune=True)

    assert (result.changed, result.removed, result.unchanged) == (1, 1, 3)
    assert [fact.object for fact in index.facts("Red Bush", relation="price").facts] == [19]
    assert index.entity("Red Bush").id == id
    write_files(tmp_path, {"mapping.yaml": MAPPING.replace("SUPPLIES", "SELLS")})
    assert (index.ingest().changed, {relation for _, relation, _ in links(index)}) == (2, {"SELLS"})
    (tmp_path / "mapping.yaml").rename(tmp_path / "moved.yaml")
    kept = index.ingest()
    assert (kept.commit, "the copy of it that the index keeps" in kept.warnings[0]) == (3, True)
    fresh = Index(tmp_path / "fresh")
    fresh.ingest(shop, mapping="moved.yaml")
    assert graph_of(index) == graph_of(fresh)


def test_under_supersede_an_edited_cell_is_a_new_version(index, shop):
    index.ingest(shop, mapping="mapping.yaml", on_change="supersede")
    for price, name in (("19", "Rooibos"), ("21", "Red Bush")):
        write_files(shop, {"products.csv": PRODUCTS.replace("18.5", price).replace("Rooibos", name)})
        index.ingest()

    first, second, third = index.facts("Red Bush", relation="price").facts
    assert [(f.object, f.status) for f in (first, second, third)] == [(18.5, "ended"), (19, "ended"), (21, "open")]
    assert (first.valid_to, second.valid_to) == (second.valid_from, third.valid_from)
    assert index.entity("Red Bush").properties["price"] == 21
    assert index.entity("Red Bush", at="2020").properties["price"] == 18.5
    assert ("Cape Leaf", "SUPPLIES", "Red Bush") in links(index, at="now")


STAFF = """
tables:
  staff.csv:
    entities:
      person: {type: Employee, key: "{no}", name: "{first} {last}", aliases: "{known_as}", ref: "hr://{no}"}
      firm: {type: Company, name: "{firm}"}
    facts:
      - {subject: person, relation: works_at, object: firm, valid_from: "{hired}"}
    text: notes
"""
PEOPLE = """no,first,last,known_as,firm,hired,notes
1,Ines,Duarte,,Halden Freight,2019-05-01,Our clerk Duarte lives in Porto.
2,Tom,Reyes,Thomas Reyes,Halden Freight,2020-01-01,
3,Tom,Reyes,,Halden Freight,2021-01-01,
"""


def test_a_memo_speaks_of_the_mapped_employee_and_ends_the_tables_fact(either_index):
    index = either_index
    assert mapped(index, STAFF, staff=PEOPLE).skipped == []
    index.add(notes(("Ines Duarte joined Globex in March 2025.", "2025-03-10")))

    ines = index.entity("Ines Duarte")
    assert (ines.type, ines.documents, ines.ref, index.entity("hr://1").id) == ("Employee", 2, "hr://1", ines.id)
    jobs = [(f.object, f.valid_from, f.valid_to) for f in index.facts("Ines Duarte", relation="works_at").facts]
    assert jobs == [("Halden Freight", "2019-05-01", "2025-03"), ("Globex", "2025-03", None)]
    (home,) = index.facts("Ines Duarte", relation="lives_in").facts
    assert (home.object, home.evidence[0].text) == ("Porto", "Our clerk Duarte lives in Porto.")
    assert index.entity("Thomas Reyes").ref == "hr://2"
    assert len(index.entities(type="Employee").entities) == 3
    index.put_fact("Ines Duarte", "mentors", "hr://3")
    assert index.facts("hr://3", relation="mentors").facts[0].subject_id == ines.id
    check_invariants(index)


def test_only_the_prose_of_a_row_goes_to_the_model_and_an_edited_cell_pays_nothing(model_index, server):
    mapped(model_index, STAFF, staff=PEOPLE)
    mapped(model_index, STAFF, staff=PEOPLE.replace("2019-05-01", "2018-05-01"))
    assert [list(call.numbered.values()) for call in server.calls_for("extraction")] == [
        ["Our clerk Duarte lives in Porto."]
    ]


def test_relations_keep_their_names_and_rows_that_differ_are_different_facts(index):
    mapping = """
    tables:
      sales.csv:
        entities:
          buyer: {type: Customer, key: "{buyer}", name: "{name}"}
          item: {type: Item, name: "{item}"}
        types: {count: number}
        facts:
          - {subject: buyer, relation: PURCHASED, object: item, properties: [count]}
          - {subject: buyer, relation: LIVES_IN, object: "{town}"}
    """
    result = mapped(
        index, mapping, sales="buyer,name,item,count,town\n1,Ola,Tent,1,Bodø\n1,Ola,Tent,2,Alta\n1,Ola,Rope,5,\n"
    )
    assert result.skipped == []
    found = sorted((f.relation, f.object, f.properties.get("count"), f.status) for f in index.facts("Ola").facts)
    assert found == [
        ("LIVES_IN", "Alta", None, "open"),
        ("LIVES_IN", "Bodø", None, "open"),
        ("PURCHASED", "Rope", 5, "open"),
        ("PURCHASED", "Tent", 1, "open"),
        ("PURCHASED", "Tent", 2, "open"),
    ]


def test_dated_rows_of_one_entity_are_its_history(index):
    mapping = """
    tables:
      pay.csv:
        entities:
          person: {type: Employee, key: {no}, name: {name}, properties: [pay], valid_from: {since}, content: {bio}}
        types: {pay: number}
    """.replace("{no}", '"{no}"')
    mapped(
        index, mapping, pay="no,name,pay,since,bio\n1,Ana Roth,60,2024,Leads audits.\n1,Ana Weiss,50,2021,Trainee.\n"
    )
    ana = index.entity("Ana Weiss")
    assert (ana.name, ana.properties, ana.content) == ("Ana Roth", {"pay": 60}, "Leads audits.")
    assert index.entity("Ana Roth", at="2022").properties == {"pay": 50}


def test_triples(index, tmp_path):
    rows = """Subject,Relation,Object,valid_from
    Kim,works_at,Acme,2020
    Kim,works_at,Globex,2023
    Kim,ACQUIRED,Mercury (planet),
    Mercury (element),weighs,200.59,
    Kim,,Acme,
    """
    write_files(tmp_path, {"data/facts.csv": rows, "data/memo.txt": "Acme is based in Oslo."})
    result = index.ingest("data", mapping="triples")

    assert [skip.source for skip in result.skipped] == ["data/facts.csv, line 6, column Relation"]
    assert triples(index.facts("Kim", at="2021")) == [("Kim", "works_at", "Acme"), ("Kim", "ACQUIRED", "Mercury")]
    assert triples(index.facts("Mercury (element)")) == [("Mercury", "weighs", 200.59)]
    assert index.entity("Acme").documents == 2


@pytest.mark.parametrize(
    ("row", "place", "cause"),
    [
        ("1,Yuzu,7,3,0,", "line 5, column id", "the key '1' is also that of line 2"),
        ("4,Yuzu,9,3,0,", "line 5, column supplier", "no row gives the Supplier with the key '9'"),
        ("4,Yuzu,7,cheap,0,", "line 5, column price", "'cheap' is no number"),
        ("4,Yuzu,7,3,maybe,", "line 5, column discontinued", "'maybe' is no boolean"),
        ("4,Yuzu,7,3,0,2021-02-30", "line 5, column launched", "2021-02-30"),
        (",Yuzu,7,3,0,", "line 5, column id", "it is empty"),
        ("4,Yuzu,7", "line 5", "it ends before the column price"),
        ("4,Yuzu,fresh,7,3,0,2021", "line 5", "more cells than the 6 of the header"),
    ],
)
def test_a_bad_row_is_named_and_only_it_is_lost(index, shop, row, place, cause):
    write_files(shop, {"products.csv": f"{PRODUCTS}{row}\n"})
    result = index.ingest(shop, mapping="mapping.yaml")
    ((source, said),) = [(skip.source, skip.cause) for skip in result.skipped]
    assert (source, cause in said) == (f"shop/products.csv, {place}", True), said
    assert (result.added, links(index)) == (5, SUPPLIES)


def test_a_row_that_goes_bad_keeps_what_it_said_and_so_do_the_rows_that_refer_to_it(index, shop):
    index.ingest(shop, mapping="mapping.yaml")
    write_files(shop, {"suppliers.csv": SUPPLIERS.replace("Cape Leaf", "Cape, Leaf")})
    result = index.ingest(prune=True)
    assert (len(result.skipped), result.removed, result.commit, links(index)) == (1, 0, 1, SUPPLIES)


def test_a_misspelt_column_is_named_and_nothing_is_pruned(index, shop, tmp_path):
    index.ingest(shop, mapping="mapping.yaml")
    write_files(tmp_path, {"mapping.yaml": MAPPING.replace("{company}", "{compny}").replace("products.*", "goods.*")})
    (shop / "products.csv").unlink()
    result = index.ingest(prune=True, force=True)
    (skip,) = result.skipped
    assert (skip.source, "did you mean 'company'?" in skip.cause) == ("shop/suppliers.csv, line 1, column compny", True)
    assert (result.removed, "no file of 'shop' matches 'goods.*'" in result.warnings[0]) == (3, True)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("object: product", "object: prodct", "did you mean 'product'"),
        ("type: Supplier, key", "key", "an entity with a key needs a type"),
        ("price: number", "price: money", "types.price"),
        ("facts:", "fact:", "fact: there is no such key"),
        ("tables:", "tables: [", "is not valid YAML"),
    ],
)
def test_a_wrong_mapping_is_refused_in_one_line(index, shop, tmp_path, old, new, message):
    write_files(tmp_path, {"mapping.yaml": MAPPING.replace(old, new)})
    with pytest.raises(UsageError, match=message) as refusal:
        index.ingest(shop, mapping="mapping.yaml")
    assert "\n" not in str(refusal.value)


def test_the_command_takes_a_mapping_and_a_purge_erases_a_row(shop, tmp_path):
    assert cli("ingest", shop, "--mapping", "mapping.yaml", "--index", "index").returncode == 0
    index = Index(tmp_path / "index")
    index.remove("shop/suppliers.csv#7", purge=True)
    assert files_holding(index.folder, "Cape Leaf") == files_holding(index.folder, "Paarl") == []
    assert ("Supplier 7", "SUPPLIES", "Rooibos") in links(index)


CELLS = st.text(
    st.characters(codec="utf-8", exclude_categories=["Cc"]) | st.sampled_from('\n",{}#@/'), min_size=1, max_size=12
)


@settings(max_examples=5)
@given(st.dictionaries(st.integers(0, 99), CELLS, min_size=8, max_size=20))
def test_any_cell_reads_back_as_it_was_written(tmp_path_factory, cells):
    from factloom.text.encoding import tidy

    folder = tmp_path_factory.mktemp("cells")
    mapping = 'tables: {t.json: {entities: {row: {type: Row, key: "{k}", name: "{v}", properties: [k, v]}}}}'
    write_files(folder, {"m.yaml": mapping, "t.json": json.dumps([{"k": k, "v": v} for k, v in cells.items()])})
    index = Index(folder / "index")
    index.ingest(folder / "t.json", mapping=folder / "m.yaml")
    rows = [index.entity(f"Row {key}").properties.get("v", "") for key in cells]
    assert rows == [tidy(cell).strip() for cell in cells.values()]
    check_invariants(index)


PARTS = 'tables: {parts.csv: {entities: {part: {type: Part, key: "{id}", name: "{name}", properties: [weight]}}, %s}}'


def test_keys_that_look_like_versions_stay_apart(index):
    mapped(index, PARTS % "types: {}", parts="id,name,weight\n1.10.0,Anvil,1\n1.20.0,Bolt,2\n3.0,Cog,3\n")
    assert sorted(index.table("documents")["id"]) == [f"data/parts.csv#{key}" for key in ("1.10.0", "1.20.0", "3")]


def test_a_point_among_decimal_commas_is_refused_until_the_mapping_settles_it(index):
    parts = "id;name;weight\n1;Anvil;1.200\n2;Bolt;0,5\n3;Cog;3.400\n"
    result = mapped(index, PARTS % "types: {weight: number}", parts=parts)
    assert (result.added, len(result.skipped)) == (1, 2)
    assert "decimal_mark" in str(result.skipped[0])

    mapped(index, PARTS % 'types: {weight: number}, decimal_mark: ","', parts=parts.replace("0,5", "1,250"))
    assert [fact.object for name in ("Anvil", "Bolt") for fact in index.facts(name).facts] == [1200, 1.25]


def test_map_leaves_unclear_numbers_as_text_and_notes_the_decimal_mark(index, tmp_path):
    write_files(tmp_path, {"data/parts.csv": "id;name;price;stock\n1;Anvil;18,5;1.200\n2;Bolt;7,25;3.400\n"})
    index.map("data", output="mapping.yaml")
    assert 'decimal_mark: ","' in (tmp_path / "mapping.yaml").read_text()
    index.ingest("data", mapping="mapping.yaml")
    assert {("price", 18.5), ("stock", "1.200")} <= {(f.relation, f.object) for f in index.facts("Anvil").facts}


def test_a_key_given_twice_in_a_mapping_is_refused(index):
    with pytest.raises(UsageError, match="line 1: 'types' is given twice"):
        mapped(index, PARTS % "types: {weight: number}, types: {}", parts="id,name,weight\n1,Anvil,1\n")


def test_a_name_without_its_braces_stops_the_table(index):
    result = mapped(index, PARTS.replace('"{name}"', "name") % "types: {}", parts="id,name,weight\n1,Anvil,1\n")
    assert result.added == 0
    assert 'write "{name}" for the column' in str(result.skipped[0])


def test_an_edited_row_replaces_itself_when_other_rows_change_its_id(index):
    mapping = """
tables:
  lines.csv:
    entities: {order: {name: "Order {order}"}, product: {name: "{product}"}}
    facts: [{subject: order, relation: CONTAINS, object: product, properties: [count]}]
"""

    def counts(rows):
        result = mapped(index, mapping, lines=f"order,product,count\n{rows}")
        return sorted(fact.properties["count"] for fact in index.facts().facts), result.warnings

    assert counts("1,Tea,5\n2,Tea,1\n") == (["1", "5"], [])
    assert counts("1,Tea,6\n2,Tea,1\n2,Rice,2\n") == (["1", "2", "6"], [])
    assert counts("1,Tea,7\n2,Tea,3\n") == (["3", "7"], [])


def test_a_short_question_on_a_table_is_answered_from_the_graph_and_not_by_themes(index):
    mapping = """
tables:
  staff.csv:
    entities: {employee: {type: Employee, name: "{name}"}, department: {type: Department, name: "{department}"}}
    facts: [{subject: employee, relation: WORKS_IN, object: department}]
"""
    mapped(index, mapping, staff="name,department\nAda Berg,Research\nBo Lind,Research\nCy Holm,Sales\n")
    result = index.query("Who works in Research?")
    assert (result.mode, result.answers) == ("graph", ["Ada Berg", "Bo Lind"])


def test_a_mapping_may_have_a_tab_after_a_colon(index):
    assert mapped(index, PARTS % "types:\t{weight: number}", parts="id,name,weight\n1,Anvil,1\n").added == 1
