"""Queries that a model wrote for the Northwind tables give what pandas computes from the CSV files."""

import json
from types import SimpleNamespace

import pandas as pd
import pytest

from factloom import Index
from support import ROOT, public_data

TABLES = ("categories", "customers", "order-details", "orders", "products", "suppliers")


def grouped(frame, key, column, how):
    return frame.groupby(key)[column].agg(how).reset_index()


def above(frame, least):
    return frame[frame.iloc[:, -1] > least]


def dearer_than_their_category(t):
    products = t.products.assign(mean=t.products.groupby("categoryID").unitPrice.transform("mean"))
    return products[products.unitPrice > products["mean"]][["productName", "unitPrice", "categoryName", "mean"]]


# By the query's line in the file, counted from 0. Each gives every row that the query would return without its LIMIT,
# with the value that it sorts by last.
EXPECTED = {
    0: lambda t: t.categories[~t.categories.categoryID.isin(t.products[t.products.discontinued].categoryID)][
        ["categoryName"]
    ],
    2: lambda t: grouped(t.products, "supplier", "productID", "count"),
    4: lambda t: t.products[t.products.reorderLevel == 25][["categoryName"]].drop_duplicates(),
    5: lambda t: t.products[t.products.supplier == "Exotic Liquids"][["productName", "unitPrice"]],
    9: lambda t: grouped(t.products, "categoryName", "unitsInStock", "sum"),
    14: lambda t: grouped(t.lines[t.lines.shipCity == "Reims"], "categoryName", "orderID", "count"),
    19: lambda t: t.products[t.products.reorderLevel > t.products.reorderLevel.mean()][["productName"]],
    25: lambda t: grouped(t.orders, "companyName", "orderID", "count"),
    30: lambda t: grouped(t.lines, "supplier", "shipCity", "nunique"),
    33: lambda t: grouped(t.products, "categoryName", "supplierID", "nunique"),
    38: lambda t: grouped(t.lines[t.lines.city == "Berlin"], "productName", "quantity", "sum"),
    43: lambda t: above(grouped(t.products, "supplier", "categoryID", "nunique"), 1),
    49: lambda t: above(grouped(t.lines[t.lines.country == "Germany"], "companyName", "productID", "nunique"), 3),
    72: lambda t: grouped(t.lines[t.lines.categoryName == "Grains/Cereals"], "productName", "quantity", "sum"),
    87: lambda t: grouped(t.products[t.products.discontinued], "categoryName", "productID", "count"),
    93: lambda t: grouped(t.orders, "employeeID", "orderID", "count"),
    98: lambda t: grouped(t.lines, "companyName", "productID", "nunique"),
    104: lambda t: grouped(t.orders, "companyName", "freight", "sum"),
    140: lambda t: above(grouped(t.lines, "companyName", "quantity", "sum"), 50),
    142: dearer_than_their_category,
    156: lambda t: grouped(t.products, "categoryName", "reorderLevel", "mean"),
    165: lambda t: pd.DataFrame([[t.lines.discount.mean()]]),
    177: lambda t: t.products[t.products.supplierPhone.str.startswith("(171)")][["productName", "productID"]],
    186: lambda t: grouped(t.lines[t.lines.categoryName == "Dairy Products"], "productName", "orderID", "count"),
    200: lambda t: t.lines[t.lines.productID == "1"][["companyName"]].drop_duplicates(),
    204: lambda t: t.products[t.products.categoryName == "Confections"][["productName", "unitsInStock"]],
    210: lambda t: grouped(t.lines.assign(spent=t.lines.paid * t.lines.quantity), "companyName", "spent", "sum"),
    235: lambda t: grouped(t.lines[t.lines.unitPrice == t.products.unitPrice.max()], "companyName", "orderID", "count"),
    238: lambda t: above(grouped(t.lines, ["companyName", "productName"], "orderID", "count"), 1),
    306: lambda t: grouped(t.lines, "orderID", "productID", "nunique"),
}


@pytest.fixture(scope="module")
def northwind(tmp_path_factory):
    index = Index(tmp_path_factory.mktemp("northwind") / "index")
    files = [public_data(f"tables/northwind/{name}.csv") for name in TABLES]
    index.ingest(files, mapping=ROOT / "benchmarks" / "northwind.yaml")
    return index


@pytest.fixture(scope="module")
def tables():
    texts = dict.fromkeys(("orderID", "productID", "employeeID"), str)
    categories, customers, details, orders, products, suppliers = (
        pd.read_csv(public_data(f"tables/northwind/{name}.csv"), dtype=texts | {"discontinued": bool})
        for name in TABLES
    )
    suppliers = suppliers.rename(columns={"companyName": "supplier", "phone": "supplierPhone"})
    products = products.merge(categories).merge(suppliers[["supplierID", "supplier", "supplierPhone"]])
    orders = orders.merge(customers)
    lines = details.rename(columns={"unitPrice": "paid"}).merge(orders).merge(products)
    return SimpleNamespace(categories=categories, products=products, orders=orders, lines=lines)


def rounded(rows):
    return [tuple(round(cell, 6) if isinstance(cell, float) else cell for cell in row) for row in rows]


@pytest.mark.parametrize("line", EXPECTED)
def test_a_query_gives_what_pandas_computes(northwind, tables, line):
    query = json.loads(public_data("tables/northwind-cypher.jsonl").read_text().splitlines()[line])["cypher"]
    found = rounded(row.values() for row in northwind.cypher(query, dialect="neo4j").rows)
    expected = rounded(EXPECTED[line](tables).itertuples(index=False))
    assert found
    if "LIMIT" not in query:
        assert sorted(found) == sorted(expected)
        return
    # Rows that tie may come in any order, and any of them may be the one that is cut.
    limit = int(query.rpartition("LIMIT")[2].split()[0])
    assert [row[-1] for row in found] == sorted((row[-1] for row in expected), reverse="DESC" in query)[:limit]
    assert len(set(found) & set(expected)) == len(found)
