"""`map` proposes a mapping from the names and values of tables."""

import csv
import io
import json
import sqlite3
from contextlib import closing
from datetime import date
from pathlib import Path

import openpyxl
import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from factloom import Index
from factloom.errors import NotFoundError, UsageError
from factloom.index import VERBS
from support import cli, public_data, triples, write_files

TRACKER = {
    "users.csv": """id,first_name,last_name,email,manager_id,zip,is_admin,children,team_id
1,Ada,Berg,ada@example.com,,10115,1,0,2
2,Bo,Lind,bo@example.com,1,20095,0,1,3
3,Cy,Holm,cy@example.com,1,80331,0,1,2
4,Di,Falk,di@example.com,2,50667,0,0,3
""",
    "projects.csv": """id,name,owner_id,budget,started,priority
1,Lighthouse,1,1200.50,2024-01-15,1
2,Tidewater,3,NA,2024-03-01,3
3,Northgate,3,80,NULL,2
""",
    "tickets.csv": """id,title,project_id,created_by,watcher,parent_id,sort_order,body
1,Login fails,1,2,ada@example.com,,1,"Since May it has timed out for all of us who work in Oslo."
2,Slow search,1,4,bo@example.com,1,2,"It takes more than ten seconds to find a word in a big account."
3,Broken export,3,2,cy@example.com,1,3,"It stops after a few rows and shows no message to the user."
4,Wrong totals,2,1,cy@example.com,,1,"They leave out a discount if it was given after the order was made."
""",
    "assignments.csv": """user_id,project_id,hours,start_date,end_date
1,1,10,2024-01-15,2024-06-30
1,2,5,2024-07-01,
2,1,40,2024-02-01,
""",
}


def proposed(files, **options):
    return Index().map(write_files(Path("tables"), files), **options)


def joins_of(result):
    return {f"{table.table}:{column}": other for table in result.tables for column, other in table.joins.items()}


def tables_of(result):
    return yaml.safe_load(result.mapping)["tables"]


def ingested(*paths):
    index = Index("index")
    index.map(paths, output="mapping.yaml", force=True)
    result = index.ingest(paths, mapping="mapping.yaml")
    assert result.skipped == []
    assert [warning for warning in result.warnings if "no model is named" not in warning] == []
    return index


def test_it_finds_the_keys_and_joins_of_northwind():
    result = Index().map(public_data("tables/northwind"))
    assert {table.table: (table.type, table.key, table.name) for table in result.tables} == {
        "categories.csv": ("Category", ["categoryID"], ["categoryName"]),
        "customers.csv": ("Customer", ["customerID"], ["companyName"]),
        "employees.csv": ("Employee", ["employeeID"], ["firstName", "lastName"]),
        "order-details.csv": (None, ["orderID", "productID"], []),
        "orders.csv": ("Order", ["orderID"], []),
        "products.csv": ("Product", ["productID"], ["productName"]),
        "suppliers.csv": ("Supplier", ["supplierID"], ["companyName"]),
    }
    assert joins_of(result) == {
        "employees.csv:reportsTo": "employees.csv",
        "order-details.csv:orderID": "orders.csv",
        "order-details.csv:productID": "products.csv",
        "orders.csv:customerID": "customers.csv",
        "orders.csv:employeeID": "employees.csv",
        "products.csv:supplierID": "suppliers.csv",
        "products.csv:categoryID": "categories.csv",
    }
    assert result.warnings == []


def test_small_numbers_join_only_where_the_name_points_at_a_table():
    result = proposed(TRACKER)
    assert joins_of(result) == {
        "assignments.csv:user_id": "users.csv",
        "assignments.csv:project_id": "projects.csv",
        "projects.csv:owner_id": "users.csv",
        "tickets.csv:project_id": "projects.csv",
        "tickets.csv:created_by": "users.csv",
        "tickets.csv:parent_id": "tickets.csv",
        "users.csv:manager_id": "users.csv",
    }
    assert "# team_id is named like a reference" in result.mapping
    assert "# watcher matches email in users.csv" in result.mapping
    assert not Index().folder.exists()


def test_it_finds_types_markers_and_prose():
    tables = tables_of(proposed(TRACKER))
    assert tables["users.csv"]["types"] == {"is_admin": "boolean", "children": "number"}
    assert tables["projects.csv"]["types"] == {"budget": "number", "started": "date", "priority": "number"}
    assert tables["projects.csv"]["missing"] == ["", "NA", "NULL"]
    assert [table.get("text") for table in tables.values()] == [None, None, "body", None]


def test_the_proposal_ingests_and_a_link_table_gives_dated_facts():
    index = ingested(write_files(Path("tables"), TRACKER))
    facts = {
        triple: fact
        for result in [index.facts("Ada Berg")]
        for triple, fact in zip(triples(result), result.facts, strict=True)
    }
    assignment = facts["Ada Berg", "ASSIGNMENTS", "Lighthouse"]
    assert (assignment.valid_from, assignment.valid_to, assignment.properties) == (
        "2024-01-15",
        "2024-06-30",
        {"hours": 10},
    )
    assert {("Bo Lind", "HAS_MANAGER", "Ada Berg"), ("Wrong totals", "CREATED_BY", "Ada Berg")} <= facts.keys()


def test_codes_and_doubtful_values_stay_text():
    rows = [
        f"{n},Site {n},{n:03},{'NA' if n == 2 else 'DE'},{'NA' if n == 3 else n},0{n % 9 + 1}/03/2024"
        for n in range(1, 13)
    ]
    files = {"sites.csv": "\n".join(["id,name,branch,country,staff,opened", *rows])}
    result = proposed(files)
    assert tables_of(result)["sites.csv"].keys() == {"entities"}
    staff, opened = result.warnings
    assert "staff stays text, since it holds 'NA'" in staff
    assert "--date-order" in opened
    assert tables_of(proposed(files, date_order="dmy"))["sites.csv"]["types"] == {"opened": "date"}


def test_a_database_gives_its_declared_keys_whatever_their_names():
    with closing(sqlite3.connect("school.db")) as database:
        database.executescript("""
            CREATE TABLE teachers (n INTEGER PRIMARY KEY, name TEXT);
            CREATE TABLE rooms (building TEXT, door INTEGER, seats INTEGER, PRIMARY KEY (building, door));
            CREATE TABLE courses (id INTEGER PRIMARY KEY, title TEXT, who INTEGER REFERENCES Teachers, b TEXT,
                d INTEGER, level INTEGER, FOREIGN KEY (b, d) REFERENCES rooms (building, door));
            CREATE TABLE drafts (id INTEGER);
            INSERT INTO teachers VALUES (1, 'Ada Berg'), (2, 'Bo Lind');
            INSERT INTO rooms VALUES ('East', 1, 30), ('East', 2, 20), ('West', 1, 25);
            INSERT INTO courses VALUES (1, 'Algebra', 2, 'West', 1, 1), (2, 'Botany', 2, 'East', 2, 2);
        """)
    result = Index().map("school.db")
    assert joins_of(result) == {
        "school.db#courses:who": "school.db#teachers",
        "school.db#courses:b, d": "school.db#rooms",
    }
    assert result.warnings == ["school.db#drafts has no rows, so it is left out"]
    facts = triples(ingested("school.db").facts("Algebra"))
    assert {("Algebra", "HAS_WHO", "Bo Lind"), ("Algebra", "HAS_ROOM", "Room West/1")} <= set(facts)


def test_a_workbook_joins_by_values_and_by_names():
    book = openpyxl.Workbook()
    sheets = {
        "Lager": [["Kürzel", "Ort"], ["HH-1", "Hamburg"], ["HB-2", "Bremen"], ["KI-1", "Kiel"]],
        "Departments": [["Dept No", "Name"], [1, "Sales"], [2, "Repairs"]],
        "Staff": [
            ["Staff No", "Full Name", "Department", "Based at", "Hired", "Grade"],
            *(
                [n, name, "Sales" if n < 3 else "Repairs", site, date(2020, n, 1), n % 2 + 1]
                for n, name, site in [
                    (1, "Ada Berg", "HH-1"),
                    (2, "Bo Lind", "HB-2"),
                    (3, "Cy Holm", "KI-1"),
                    (4, "Di Falk", "HH-1"),
                ]
            ),
        ],
    }
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save("firm.xlsx")
    index = ingested("firm.xlsx")
    links = {fact for fact in triples(index.facts("Di Falk")) if fact[1].isupper()}
    assert links == {("Di Falk", "HAS_DEPARTMENT", "Repairs"), ("Di Falk", "BASED_AT", "Hamburg")}
    assert index.stats().entities == 9


def test_json_and_a_table_in_several_files():
    shop = {
        "customers": [{"id": 1, "name": "Acme", "address": {"city": "Oslo"}, "vip": True}, {"id": 2, "name": "Borg"}],
        "products": [{"sku": "A-1", "label": "Anchor"}, {"sku": "B-7", "label": "Buoy"}],
    }
    files = {
        "shop.json": json.dumps(shop),
        "orders-2024.jsonl": '{"id": 1, "cust_id": 2, "sku": "A-1"}\n{"id": 2, "cust_id": 1, "sku": "A-1"}',
        "orders-2025.jsonl": '{"id": 3, "cust_id": 2, "sku": "B-7"}',
    }
    index = ingested(write_files(Path("tables"), files))
    assert {("Order 3", "HAS_CUSTOMER", "Borg"), ("Order 3", "HAS_PRODUCT", "Buoy")} <= set(
        triples(index.facts("Order 3"))
    )


def test_tables_that_count_their_own_ids_do_not_share_a_type():
    result = proposed({"a/items.csv": "id,name\n1,Anchor\n2,Buoy", "b/items.csv": "id,name\n1,Cleat\n2,Davit"})
    assert [table.type for table in result.tables] == ["Item", "Item2"]
    assert ingested("tables").stats().entities == 4


def test_link_tables_are_named_for_their_facts_and_run_the_way_their_names_do():
    files = {
        "users.csv": "id,name\n1,Ada\n2,Bo\n3,Cy",
        "roles.csv": "id,name\n1,Admin\n2,Guest",
        "user_roles.csv": "id,role_id,user_id\n1,1,3\n2,2,3",
        "follows.csv": "follower_id,followee_id\n1,2\n2,1\n3,1",
    }
    tables = tables_of(proposed(files))
    assert tables["user_roles.csv"]["facts"] == [{"subject": "user", "relation": "HAS_ROLE", "object": "role"}]
    assert tables["follows.csv"]["facts"] == [{"subject": "follower", "relation": "FOLLOWS", "object": "followee"}]


def test_faults_in_the_data_are_named():
    rows = "".join(f"{min(n, 11)},Boat {n},{9 if n == 1 else n % 2 + 1}\n" for n in range(1, 13))
    result = proposed({"boats.csv": f"id,name,port_id\n{rows}13,Ragged,1,2\n", "ports.csv": "id,name\n1,Oslo\n2,Kiel"})
    repeated, unmatched = result.warnings
    assert "boats.csv: the key id is empty or repeated" in repeated
    assert "port_id matches no row of ports.csv in 1 of its rows, as with '9'" in unmatched
    assert [skip.source for skip in result.skipped] == ["boats.csv, line 14"]


def test_a_join_that_would_lose_many_rows_is_only_mentioned():
    ports = "id,name\n" + "".join(f"{n},Port {n}\n" for n in range(1, 9))
    result = proposed({"boats.csv": "id,port_id\n" + "".join(f"{n},{n}\n" for n in range(1, 13)), "ports.csv": ports})
    assert joins_of(result) == {}
    assert "# port_id matches id in ports.csv, but 4 rows do not" in result.mapping


def test_the_command_prints_the_mapping_or_writes_it_but_never_over_a_file_unasked():
    printed = cli("map", write_files(Path("tables"), TRACKER))
    written = cli("map", "tables", "--output", "mapping.yaml")
    assert (printed.returncode, written.returncode) == (0, 0)
    assert printed.stdout == Path("mapping.yaml").read_text(encoding="utf-8")
    assert "manager_id → users.csv" in written.stdout

    Path("mapping.yaml").write_text("# mine")
    with pytest.raises(UsageError, match=r"already there.*--force"):
        Index().map("tables", output="mapping.yaml")
    assert Path("mapping.yaml").read_text() == "# mine"
    Index().map("tables", output="mapping.yaml", force=True)
    assert printed.stdout == Path("mapping.yaml").read_text(encoding="utf-8")
    assert not VERBS["map"].remote_options


def test_a_path_with_no_table_is_refused():
    with pytest.raises(UsageError, match="no table with rows was found"):
        proposed({"memo.md": "# A memo", "empty.csv": "id,name\n"})
    with pytest.raises(NotFoundError, match="does not exist"):
        Index().map("nowhere")


HEADERS = st.sampled_from(
    ["id", "name", "box_id", "no", "null", "a: b", "#", "価格", "it's", "size (cm)", "{x}", "type"]
)
CELLS = st.sampled_from(
    ["", "1", "2", "007", "1.5", "NULL", "NA", "yes", "2024-02-29", "2024-02-30", "Oslo", "a/b", "-"]
)


@settings(max_examples=15, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.lists(HEADERS, min_size=2, max_size=4, unique=True), st.lists(st.tuples(*[CELLS] * 4), min_size=1, max_size=5)
)
def test_any_proposal_ingests_with_no_fault_that_it_did_not_name(headers, rows):
    text = io.StringIO()
    csv.writer(text).writerows([headers, ["x"] * len(headers), *(row[: len(headers)] for row in rows)])
    files = {"things [1].csv": text.getvalue(), "boxes.csv": "id,name\n1,Red\n2,Blue"}
    result = proposed(files, output="mapping.yaml", force=True)
    planned = Index().ingest("tables", mapping="mapping.yaml", dry_run=True)
    assert planned.added >= 2
    assert not planned.skipped or result.warnings
