"""The verbs that are served, and the checking of their arguments."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ValidationError

from factloom import results as r
from factloom.apps.serve import arguments as a
from factloom.apps.serve.failures import Refusal
from factloom.apps.serve.schemas import Schema, input_schema
from factloom.core.writes import EntityWrite, FactWrite
from factloom.errors import did_you_mean

_UNION_MEMBERS = {"str", "int", "float", "bool", "date", "constrained-str"}


class Verb(NamedTuple):
    """`name` is a method of `Index`. Only a verb that adds can make an index."""

    name: str
    effect: Literal["reads", "adds", "removes"]
    arguments: type[BaseModel]
    result: type[r.Result]
    summary: str

    @property
    def reads(self) -> bool:
        return self.effect == "reads"

    def schema(self) -> Schema:
        """Of its arguments: first those that it needs, and last the filters."""
        schema = input_schema(self.arguments)
        required = schema.get("required", [])
        order = sorted(schema["properties"], key=lambda key: (key not in required, key in a.FILTERS, key in a.PAGING))
        return schema | {"properties": {key: schema["properties"][key] for key in order}}

    def checked(self, given: Mapping[str, Any]) -> dict[str, Any]:
        known = self.arguments.model_fields
        for name in sorted(given.keys() - known.keys()):
            remedy = "only the command line can purge" if name == "purge" else did_you_mean(name, known)
            raise Refusal(422, f"{self.name} has no argument {name!r}; {remedy}")
        try:
            values = self.arguments.model_validate({name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            raise Refusal(422, f"{_problem(error)}; correct the arguments of {self.name}") from error
        return values.model_dump(exclude_unset=True)


def _problem(error: ValidationError) -> str:
    """Each member of a union complains. The one that got furthest is the one that the caller meant."""
    problems = error.errors()
    problem = max((p for p in problems if p["loc"][:1] == problems[0]["loc"][:1]), key=lambda p: len(p["loc"]))
    first, *rest = list(map(str, problem["loc"])) or [""]
    place = ".".join([first, *(part for part in rest if "[" not in part and part not in _UNION_MEMBERS)])
    worded = {"missing": "it is missing", "extra_forbidden": "there is no such key"}
    cause = worded.get(problem["type"], problem["msg"].removeprefix("Value error, "))
    return f"{place}: {cause}" if place else cause


VERBS = {
    verb.name: verb
    for verb in [
        Verb("search", "reads", a.Search, r.SearchResult, "Find evidence, with no chat call."),
        Verb("query", "reads", a.Query, r.QueryResult, "Answer a question, with citations."),
        Verb("context", "reads", a.Context, r.ContextResult, "A block of current facts for a prompt."),
        Verb("entity", "reads", a.Named, r.EntityResult, "One entity, with its properties and facts."),
        Verb("entities", "reads", a.Entities, r.EntitiesResult, "Entities, the best-connected first."),
        Verb("facts", "reads", a.MaybeNamed, r.FactsResult, "The facts about an entity, or all of them."),
        Verb("traverse", "reads", a.Traverse, r.TraverseResult, "The facts within some steps of an entity."),
        Verb("path", "reads", a.Path, r.PathResult, "A shortest chain of facts between two entities."),
        Verb("history", "reads", a.Named, r.HistoryResult, "An entity's facts and versions, in the order of time."),
        Verb("timeline", "reads", a.MaybeNamed, r.TimelineResult, "The starts and ends of facts, in order."),
        Verb("diff", "reads", a.Diff, r.DiffResult, "What began and ended between two times."),
        Verb("schema", "reads", a.Filtered, r.SchemaResult, "What a Cypher query can use."),
        Verb("cypher", "reads", a.Cypher, r.CypherResult, "Run a read-only Cypher query."),
        Verb("subgraph", "reads", a.Subgraph, r.SubgraphResult, "Nodes and edges to draw."),
        Verb("communities", "reads", a.Communities, r.CommunitiesResult, "Communities, with their reports."),
        Verb("documents", "reads", a.Paged, r.DocumentsResult, "Documents, without their text."),
        Verb("document", "reads", a.DocumentPart, r.DocumentResult, "A document's text, or a part of it."),
        Verb("stats", "reads", a.Filtered, r.StatsResult, "Counts, and what is still to catch up."),
        Verb("remember", "adds", a.Remember, r.WriteResult, "Extract and keep a note or a conversation."),
        Verb("put_entity", "adds", EntityWrite, r.WriteResult, "Make or patch an entity."),
        Verb("put_fact", "adds", FactWrite, r.WriteResult, "State a fact."),
        Verb("write", "adds", a.Write, r.WriteResult, "Many entities and facts, in one commit."),
        Verb("add", "adds", a.Add, r.IngestResult, "Add documents, or replace those with the same ids."),
        Verb("remove", "removes", a.Remove, r.IngestResult, "Remove writes or documents. History keeps them."),
        Verb("retract", "removes", a.Retract, r.DecisionResult, "Take a fact out of the graph."),
    ]
}
