"""Run a query: check it, translate it, load what it needs, and put the engine's errors in plain words."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from factloom.core.records import HOLDING_KINDS, digest
from factloom.core.settings import Settings
from factloom.cypher.ladybug import guard
from factloom.cypher.ladybug.dialect import Translation, column_names, with_limit
from factloom.cypher.ladybug.graph import Graph, graph_of
from factloom.cypher.ladybug.loading import MOST_RELATION_TABLES, load, table_of
from factloom.cypher.ladybug.process import CrashError, EngineError, Pool, Process
from factloom.cypher.ladybug.tokens import everywhere, tokenize
from factloom.cypher.parameters import read_parameters
from factloom.errors import FactloomError, UsageError
from factloom.query.view import View
from factloom.results import CypherResult

_MOST_OFFSET = 2**62
_OUT_OF_MEMORY = re.compile("bad_alloc|Buffer manager exception|Cannot allocate memory")
_SEE_SCHEMA = "`schema` shows what can be written"
_REMEDIES = {
    "parsing date": "dates such as valid_from are text, so compare a date with first_day, last_day or day",
    "parsing interval": "write one like interval('1 month 7 days')",
    "(NODE,REL,STRUCT": "each property is a column of its own, so write e.role and not e.properties.role",
    "Conversion exception": "compare text with text and numbers with numbers; as text, --param K=2024 is K='\"2024\"'",
    "invalid literal": "give a list parameter items of one type",
}

_pool = Pool()


def cypher(
    view: View,
    query: str,
    params: Mapping[str, Any] | Sequence[str] | None,
    limit: int | None,
    offset: int,
    settings: Settings,
) -> CypherResult:
    if not isinstance(query, str):
        raise UsageError(f"the query is a {type(query).__name__}; give it as text")
    tokens = guard.check(tokenize(query))
    values = read_parameters(params, {token.name for token in everywhere(tokens) if token.kind == "parameter"})
    graph = graph_of(view)
    translation = Translation(tokens, graph, values)
    if len(translation.relations) > MOST_RELATION_TABLES:
        raise UsageError(f"the query names over {MOST_RELATION_TABLES} relations; write WHERE f.relation IN [...]")
    most = settings.cypher_rows if limit is None else min(limit, settings.cypher_rows)
    offset = min(offset, _MOST_OFFSET)
    # The engine's client looks for parameters' names inside strings too, so they get names that no query can hold.
    renamed = {name: f"p{digest(query, name)}" for name, value in values.items() if value is not None}
    spellings = {name: f"${renamed[name]}" if name in renamed else "NULL" for name in values}
    text = guard.written(with_limit(translation.tokens, offset + most + 1), spellings)

    named = {token.name.lower() for token in everywhere(translation.tokens) if token.is_name}
    with _pool.borrowed(
        lambda idle: bool(idle.holds and graph.touched_since(idle.holds.mark)), view.repo.folder
    ) as process:
        _load(process, graph, translation, named & graph.properties, settings.cypher_megabytes)
        try:
            arguments = {renamed[name]: values[name] for name in renamed}
            reply = process.ask("run", text, arguments, offset, most, seconds=settings.cypher_seconds)
        except TimeoutError:
            raise UsageError(
                f"the query ran for over {settings.cypher_seconds:g} seconds; start from named entities and bound "
                "each path, as in *1..3, or raise cypher_seconds"
            ) from None
        except EngineError as error:
            if isinstance(error, CrashError) or _OUT_OF_MEMORY.search(str(error)):
                process.close()
            originals = {table_of(name): name for name in translation.relations} | {v: k for k, v in renamed.items()}
            explained = _explained(error, graph, originals, settings)
            raise UsageError(". Note that ".join([str(explained), *translation.notes])) from error

    columns = _columns(column_names(tokens), reply["columns"])
    warnings = [*view.warnings, *_absent(graph, translation, view.is_filtered), *translation.notes]
    # A program that asks for no other kinds means its own property, and needs no warning.
    if not view.kinds.issubset(HOLDING_KINDS):
        warnings += graph.flat.facts.notes
    if reply["truncated"] and len(reply["rows"]) != limit:
        warnings.append(f"the result was cut at {len(reply['rows']):,} rows, by cypher_rows or by its size")
    rows = [dict(zip(columns, row, strict=True)) for row in reply["rows"]]
    return CypherResult(columns=columns, rows=rows, truncated=reply["truncated"], warnings=warnings)


def _load(process: Process, graph: Graph, translation: Translation, properties: set[str], megabytes: int) -> None:
    try:
        load(process, graph, translation.relations, properties, translation.label_columns, megabytes)
    except EngineError as error:
        process.close()
        if _OUT_OF_MEMORY.search(str(error)):
            raise UsageError(
                f"the graph does not fit in {megabytes:,} MB; narrow it with filters, or raise cypher_megabytes"
            ) from error
        raise FactloomError(
            f"the Cypher engine could not load the graph ({str(error)[:300]}); check that `import ladybug` works"
        ) from error


def _explained(error: EngineError, graph: Graph, originals: Mapping[str, str], settings: Settings) -> UsageError:
    memory = f"{settings.cypher_megabytes:,} MB"
    if isinstance(error, CrashError):
        return UsageError(f"the query stopped the engine ({error}), perhaps by needing over {memory}; simplify it")
    if _OUT_OF_MEMORY.search(str(error)):
        return UsageError(f"the query needs over {memory} of memory; narrow it, or raise cypher_megabytes")
    # After its first line, a syntax error repeats the translated query, and its place is a place in that.
    message = re.sub(r"\(line: \d+, offset: \d+\).*|: expected rule \w+|`", "", str(error), flags=re.DOTALL)
    message = re.sub(r"\w+", lambda word: originals.get(word[0], word[0]), message).strip().rstrip(".")
    message = re.sub(r"expecting \{.{60,}", "", message if len(message) < 400 else f"{message[:200]}…{message[-150:]}")
    remedy = next((remedy for sign, remedy in _REMEDIES.items() if sign in message), _SEE_SCHEMA)
    if missing := re.search(r"Cannot find property (\w+)", message):
        remedy = _nearest(
            missing[1],
            {name for sheet in (*graph.sheets.values(), graph.flat.named_in) for name in sheet.columns}
            | graph.properties,
        )
    return UsageError(f"the query failed: {message.strip()}; {remedy}")


def _absent(graph: Graph, translation: Translation, is_filtered: bool) -> Iterator[str]:
    """A relation or a type that is not there matches nothing, as in any Cypher, but it may be a slip."""
    passing = " that passes the filters" * is_filtered
    for relation in sorted(translation.relations):
        if not graph.meant_by(relation):
            yield f"no fact{passing} has the relation {relation!r}; {_nearest(relation, graph.relations)}"
    for type in sorted(translation.types - graph.types.keys() - graph.further_labels):
        yield f"no entity{passing} has the type {type!r}; {_nearest(type, graph.types)}"


def _nearest(word: str, known: Collection[str]) -> str:
    near = get_close_matches(word, sorted(set(known) - {word}), n=1)
    return f"did you mean {near[0]!r}?" if near else _SEE_SCHEMA


def _columns(written: list[str] | None, given: list[str]) -> list[str]:
    columns = written if written and len(written) == len(given) else given
    for name in columns:
        if columns.count(name) > 1:
            raise UsageError(f"the query returns two columns called {name}; rename one with AS")
    return columns
