"""Expressions in the `neo4j` dialect. The expected values follow the rules in Neo4j's Cypher manual."""

import json
from datetime import UTC, date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from factloom import FactloomError, Index

VALUES = {
    # Arithmetic
    "[7 / 2, -7 / 2, 7 / 2.0, -7 % 3, 7.5 % 2, 2 ^ 3, -2 ^ 2, 2 ^ 3 ^ 2]": [3, -3, 3.5, -1, 1.5, 8.0, 4.0, 64.0],
    "[1 + 2 * 3 - 4, (1)--(2), 0x1F, 0o17, 1_000, .5, 1e3, 1 + null]": [3, 3, 31, 15, 1000, 0.5, 1000.0, None],
    "[1 / 0.0, -1 / 0.0, 0 / 0.0, sqrt(-1), log(0)]": ["Infinity", "-Infinity", "NaN", "NaN", "-Infinity"],
    "['a' + 1, 1.5 + 'a', [1] + 2, 0 + [1], [1] + [2], 'a' || 'b']": ["a1", "1.5a", [1, 2], [0, 1], [1, 2], "ab"],
    # Logic with three values
    "[null AND false, null AND true, null OR true, null OR false]": [False, None, True, None],
    "[null XOR true, true XOR true, NOT null, NOT 1 = 2, null IS NULL]": [None, False, None, True, True],
    "[null = null, 1 = 1.0, 1 = true, 1 = '1', 1 < '2', 1 < 2 < 2, false < true]": [
        *(None, True, False, False, None, False, True)
    ],
    "[[1, null] = [1, 2], [1, null] = [2, 2], {a: 1} = {a: 1.0}, [1, 2] < [1, 3], [1] < [1, 0]]": [
        *(None, False, True, True, True)
    ],
    "[2 IN [1, null], 1 IN [1, null], null IN [], null IN [1], 1 IN null, true IN [1]]": [
        *(None, True, False, None, None, False)
    ],
    "[NaN = NaN, NaN < 1, NaN >= 1, NaN <> NaN]": [False, False, False, True],
    "[all(x IN [] WHERE false), any(x IN [null, 1] WHERE x = 2), none(x IN [1] WHERE x = 2)]": [True, None, True],
    "[single(x IN [1, 1] WHERE x = 1), single(x IN [1, 2] WHERE x = 1), all(x IN null WHERE x)]": [False, True, None],
    "[CASE null WHEN null THEN 1 ELSE 2 END, CASE 3 WHEN 1, 3 THEN 'a' END, CASE WHEN false THEN 1 END]": [
        2,
        "a",
        None,
    ],
    "CASE 5 WHEN IS NULL THEN 'none' WHEN < 3 THEN 'few' WHEN >= 3 THEN 'many' END": "many",
    # Strings
    "['abc' STARTS WITH 'ab', 'abc' ENDS WITH 'b', 'abc' CONTAINS '', 1 CONTAINS '1']": [True, False, True, None],
    r"['Abc' =~ '(?i)a.*', 'abc' =~ 'b', 'a1' =~ '\\w\d', '\u00e9\n']": [True, False, True, "é\n"],
    "[substring('hello', 1, 3), substring('hello', 2), substring('a', 5), left('hello', 2), right('hello', 0)]": [
        *("ell", "llo", "", "he", "")
    ],
    "[split('a,b,', ','), split('a-b c', ['-', ' ']), split('ab', '')]": [["a", "b", ""], ["a", "b", "c"], ["a", "b"]],
    "[trim(' a '), ltrim(' a '), btrim('xax', 'x'), trim(LEADING 'x' FROM 'xax')]": ["a", "a ", "a", "ax"],
    "[toUpper('é'), replace('aXa', 'a', ''), reverse('abc'), size('né'), toLower(null)]": ["É", "X", "cba", 2, None],
    # Conversions
    "[toInteger(2.7), toInteger(-2.7), toInteger('2.7'), toInteger('x'), toInteger(true)]": [2, -2, 2, None, 1],
    "[toFloat('1e2'), toFloat('1,5'), toFloat(2), toBoolean('TRUE'), toBoolean('yes'), toBoolean(0)]": [
        *(100.0, None, 2.0, True, None, False)
    ],
    "[toString(true), toString(2.0), toString(12345678.9), toString(0.0001), toStringOrNull([1])]": [
        *("true", "2.0", "1.23456789E7", "1.0E-4", None)
    ],
    "toIntegerList(['1', 'x', 2.5, null, [1]])": [1, None, 2, None, None],
    # Numbers
    "[round(2.5), round(-1.5), round(-1.55, 1), round(2.675, 2), round(1.25, 1, 'HALF_EVEN')]": [
        *(3.0, -1.0, -1.6, 2.68, 1.2)
    ],
    "[ceil(0.1), floor(-0.1), abs(-3), sign(-0.5), isNaN(0 / 0.0), log(e())]": [1.0, -1.0, 3, -1, True, 1.0],
    # Lists and maps
    "[[1, 2, 3][0], [1, 2, 3][-1], [1][5], [1, 2, 3][1..], [1, 2, 3][..-1], [1][null..]]": [
        *(1, 3, None, [2, 3], [1, 2], None)
    ],
    "[head([]), last([1, 2]), tail([1, 2]), range(0, 6, 3), range(2, 1), range(2, 0, -2)]": [
        *(None, 2, [2], [0, 3, 6], [], [2, 0])
    ],
    "[[x IN range(1, 4) WHERE x % 2 = 0 | x * x], [x IN [1, 2] WHERE x > 1], [x IN null | x]]": [[4, 16], [2], None],
    "reduce(total = 0, x IN [1, 2, 3] | total * 10 + x)": 123,
    "[{a: {b: 1}}.a.b, {a: 1}['a'], {a: 1}.z, keys({a: 1}), isEmpty({}), coalesce(null, 0, 1), nullIf(1, 1)]": [
        *(1, 1, None, ["a"], True, 0, None)
    ],
    "[m IN [{a: 1, b: 2}] | [m {.a, .z, c: 3}, m {.*, b: 0}]]": [[{"a": 1, "z": None, "c": 3}, {"a": 1, "b": 0}]],
    # Time
    "[date('2015-W30-2'), date('2015202'), date('20150721'), date('2015-07')]": [*["2015-07-21"] * 3, "2015-07-01"],
    "[date({year: 1984, week: 10, dayOfWeek: 3}), date({year: 1984, quarter: 3, dayOfQuarter: 45})]": [
        *("1984-03-07", "1984-08-14")
    ],
    "[date(datetime('2020-01-02T23:00-05:00')), date({date: date('2020-01-02'), day: 9})]": [
        "2020-01-02",
        "2020-01-09",
    ],
    "[datetime('2020-01-02'), localdatetime('2020-01-02T03:04:05.5'), time('09:30+01:00'), localtime('0930')]": [
        *("2020-01-02T00:00:00Z", "2020-01-02T03:04:05.5", "09:30:00+01:00", "09:30:00")
    ],
    "datetime({datetime: datetime('2020-06-01T12:00Z'), timezone: 'Europe/Oslo'})": (
        "2020-06-01T14:00:00+02:00[Europe/Oslo]"
    ),
    "[datetime({epochMillis: 1500}), datetime('1970-01-02').epochSeconds]": ["1970-01-01T00:00:01.5Z", 86400],
    "[d IN [date('2021-01-03')] | [d.year, d.quarter, d.week, d.weekYear, d.dayOfWeek]]": [[2021, 1, 53, 2020, 7]],
    "[date('2024-01-31') + duration('P1M'), date('2024-03-01') - duration({hours: 25})]": ["2024-02-29", "2024-02-29"],
    "[d IN [datetime('2024-03-30T12:00[Europe/Oslo]')] | [(d + duration('P1D')).hour, (d + duration('PT24H')).hour]]": [
        [12, 13]
    ],
    "[duration({months: 0.75}), duration({weeks: 2.5}), duration({minutes: 1.5, seconds: 1}), duration('P14M') * 2]": [
        *("P22DT19H51M49.5S", "P17DT12H", "PT1M31S", "P2Y4M")
    ],
    "[duration.between(date('1984-10-11'), date('1985-11-25')), "
    "duration.between(date('1985-11-25'), date('1984-10-11'))]": [*("P1Y1M14D", "P-1Y-1M-14D")],
    "[duration.inDays(date('2020-01-01'), date('2020-03-05')).days, "
    "duration.between(date('2020-01-01'), date('2020-03-05')).days]": [*(64, 4)],
    "duration.inSeconds(date('1984-10-11'), datetime('1984-10-12T01:00:32.142+01:00'))": "PT25H32.142S",
    "[date.truncate('week', date('2024-05-16')), datetime.truncate('hour', datetime('2024-05-16T10:45Z'))]": [
        *("2024-05-13", "2024-05-16T10:00:00Z")
    ],
    "[date('2020-01-01') < date('2020-01-02'), date('2020-01-01') < datetime(), datetime() = datetime()]": [
        *(True, None, True)
    ],
}


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    index = Index(tmp_path_factory.mktemp("tiny") / "index", cypher_dialect="neo4j")
    index.put_fact("Ann", "knows", "Bo")
    return index


def value(index, expression, **params):
    return index.cypher(f"RETURN {expression} AS value", params).rows[0]["value"]


@pytest.mark.parametrize("expression", VALUES)
def test_an_expression_has_neo4js_value(tiny, expression):
    # As JSON, 1, 1.0 and true differ.
    assert json.dumps(value(tiny, expression)) == json.dumps(VALUES[expression])


def test_values_of_different_kinds_are_sorted_and_grouped(tiny):
    mixed = "UNWIND [null, 2, 'a', true, [1], 1.5, {a: 1}, 2.0, 1, date('2020-01-01')] AS x"
    rows = tiny.cypher(f"{mixed} RETURN DISTINCT x ORDER BY x").rows
    assert [row["x"] for row in rows] == [{"a": 1}, [1], "2020-01-01", "a", True, 1, 1.5, 2, None]
    assert tiny.cypher(f"{mixed} RETURN max(x) AS a, count(x) AS b, count(*) AS c").rows == [{"a": 2, "b": 9, "c": 10}]


def test_aggregates_skip_null_and_have_a_value_for_no_rows(tiny):
    calls = "[sum(x), avg(x), min(x), collect(DISTINCT x), stDev(x), percentileCont(x, 0.75), percentileDisc(x, 0.5)]"
    assert tiny.cypher(f"UNWIND [1, null, 3, 5] AS x RETURN {calls} AS v").rows == [
        {"v": [9, 3, 1, [1, 3, 5], 2, 4, 3]}
    ]
    assert tiny.cypher(f"UNWIND [] AS x RETURN {calls} AS v").rows == [{"v": [0, None, None, [], 0, None, None]}]
    assert tiny.cypher("UNWIND [] AS x RETURN x, count(*)").rows == []


def test_a_parameter_may_be_a_date(tiny):
    moment = datetime(2020, 1, 2, 3, tzinfo=UTC)
    assert value(
        tiny, "[$day.year, $moment.hour, $`a b`.x]", day=date(2020, 1, 2), moment=moment, **{"a b": {"x": 1}}
    ) == [2020, 3, 1]


def test_a_comparison_that_can_never_hold_is_pointed_out(tiny):
    assert "compared a number with a string" in tiny.cypher("RETURN '32.38' > 10").warnings[0]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        (" // nothing", "is empty"),
        ("MATCH (e RETURN e", "never closed"),
        ("MATCH (e)\nRETRN e", "RETRN at line 2, column 1"),
        ("MATCH (e) WHERE RETURN e", "write a value"),
        ("MATCH (e)", "end it with RETURN"),
        ("RETURN 1; RETURN 2", "several statements"),
        ("RETURN toLowr('A')", r"did you mean tolower\(\)"),
        ("MATCH (e:Nothing) RETURN apoc.text.join([], '')", "no function apoc.text.join"),
        ("CALL apoc.meta.schema()", "no procedure"),
        ("MATCH (e:Nothing) RETURN x", "x is not defined"),
        ("MATCH (e) WITH e.name RETURN 1", "AS and a name"),
        ("MATCH (e) WHERE count(e) > 1 RETURN e", "cannot aggregate here"),
        ("MATCH (e) RETURN e.name + count(*)", "lost by aggregation"),
        ("MATCH (e) RETURN DISTINCT e.name ORDER BY e.age", "lost by aggregation or DISTINCT"),
        ("MATCH (e) WHERE (e)-->(x) RETURN e", "cannot bind x"),
        ("MATCH ((a)-->(b)){1,3} RETURN a", "repeat a step"),
        ("RETURN 1 AS a UNION RETURN 1 AS b", "different columns"),
        ("RETURN 1 AS a, 2 AS a", "two columns"),
        ("RETURN $x", "has no value"),
        ("RETURN 1 LIMIT -1", "0 or more"),
        ("RETURN 1 / 0", "divides by zero"),
        ("RETURN 9223372036854775807 + 1", "64 bits"),
        ("RETURN 'a' * 2", "cannot take a string and a number"),
        ("RETURN substring('a')", "2 to 3 arguments"),
        ("RETURN toUpper(1)", "needs a string"),
        ("RETURN 1 AND true", "needs a boolean"),
        ("UNWIND ['1'] AS x RETURN sum(x)", "needs numbers"),
        ("RETURN date('1996-07-04 00:00:00.000')", "cannot read"),
        ("RETURN date({year: 2020, month: 13})", "out of range"),
        ("RETURN date() - date()", "duration.between"),
        ("RETURN 'a' =~ '('", "no regular expression"),
        ("LOAD CSV FROM 'file:///own.csv' AS row RETURN row", "touches no file"),
        ("CREATE (n)", "read-only"),
        ("MATCH (n) CALL (n) { SET n.x = 1 } RETURN n", "read-only"),
        ("CREATE INDEX FOR (n:A) ON (n.x)", "read-only"),
        ("RETURN " + "NOT " * 5_000 + "true", "nests too deeply"),
    ],
    ids=lambda text: text[:40],
)
def test_a_mistake_gets_one_line(tiny, query, message):
    with pytest.raises(FactloomError, match=message):
        tiny.cypher(query)


@pytest.mark.parametrize(
    ("query", "setting"),
    [
        ("UNWIND range(1, 10000000000) AS x RETURN count(*)", "cypher_seconds"),
        ("WITH reduce(a = [1], x IN range(1, 50) | [a, a]) AS a RETURN a = a", "cypher_seconds"),
        (f"RETURN '{'a' * 60}!' =~ '(a|aa)+'", "cypher_seconds"),
        ("RETURN size(range(1, 10000000000))", "cypher_megabytes"),
        ("RETURN size(reduce(s = 'ab', x IN range(1, 60) | s + s))", "cypher_megabytes"),
    ],
)
def test_a_query_is_stopped_at_its_limits(tiny, query, setting):
    with pytest.raises(FactloomError, match=setting):
        Index(tiny.folder, cypher_seconds=0.3, cypher_megabytes=20).cypher(query, dialect="neo4j")


def test_rows_are_limited_and_paged(tiny):
    few, query = Index(tiny.folder, cypher_rows=3, cypher_dialect="neo4j"), "UNWIND range(1, 5) AS n RETURN n"
    pages = [few.cypher(query), few.cypher(query, offset=2), few.cypher(query, limit=1)]
    assert [([row["n"] for row in page.rows], page.truncated, len(page.warnings)) for page in pages] == [
        ([1, 2, 3], True, 1),
        ([3, 4, 5], False, 0),
        ([1], True, 0),
    ]


@settings(max_examples=40)
@given(st.text(max_size=12).filter(lambda text: "\0" not in text))
def test_any_text_stays_text_in_a_string_and_in_a_parameter(tiny, text):
    literal = text.replace("\\", "\\\\").replace("'", "\\'")
    assert value(tiny, f"['{literal}', $x]", x=text) == [text, text]


ATOMS = st.sampled_from(
    [
        *("n", "r", "p", "null", "true", "0", "-3", "2.5", "NaN", "1e308", "9223372036854775807", "'a'", "'week'"),
        *("[]", "{year: 1}", "date()", "time()", "datetime()", "localdatetime()", "duration('P1DT1S')"),
    ]
)
FUNCTIONS = "abs ceil date datetime date.truncate duration duration.between exp head keys labels left localtime nodes \
range round size split substring sum avg max stDev time time.truncate toInteger toFloat toString toBooleanList"
OPERATORS = st.sampled_from([*"+-*/%^=<", ">=", "IN", "AND", "CONTAINS", "=~", "||"])
EXPRESSIONS = st.recursive(
    ATOMS,
    lambda inner: st.one_of(
        st.builds("({} {} {})".format, inner, OPERATORS, inner),
        st.builds(
            lambda f, xs: f"{f}({', '.join(xs)})", st.sampled_from(FUNCTIONS.split()), st.lists(inner, max_size=2)
        ),
        *(st.builds(form.format, inner, inner) for form in ("({})[{}]", "[{}, {}]", "({}).day + {}", "[x IN {} | {}]")),
    ),
    max_leaves=4,
)


@settings(max_examples=300)
@given(EXPRESSIONS)
def test_any_expression_gives_json_or_one_line(tiny, expression):
    try:
        rows = tiny.cypher(f"MATCH p = (n)-[r]->() RETURN DISTINCT {expression} AS v ORDER BY v").rows
    except FactloomError as error:
        assert "; " in str(error)
    else:
        assert len(json.loads(json.dumps(rows, allow_nan=False))) == 1
