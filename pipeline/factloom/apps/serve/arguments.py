"""What a remote caller may pass to each verb. No setting is here: one could name a file or an endpoint."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from pydantic_core import from_json

from factloom.core.writes import EntityWrite, FactWrite, Message
from factloom.document import Document


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _paired(value: object) -> object:
    """A URL can only spell a mapping as JSON, or as KEY=VALUE."""
    return from_json(value, allow_inf_nan=False) if isinstance(value, str) and value[:1] == "{" else _listed(value)


_Short = Annotated[str, Field(max_length=2_000)]
_Question = Annotated[str, Field(max_length=20_000)]
_Several = Annotated[list[_Short], Field(max_length=10_000), BeforeValidator(_listed)]
_Pairs = Annotated[dict[str, Any] | list[str], BeforeValidator(_paired)]
_Count = Annotated[int, Field(ge=0, le=2**31)]
_Passages = Annotated[int, Field(ge=0, le=1_000)]
_Tokens = Annotated[int, Field(ge=1, le=200_000)]
_Name = Annotated[_Short, Field(description="A name, an alias or an id.")]
_Direction = Literal["out", "in", "both"]


class Arguments(BaseModel):
    """An argument that is left out, or null, gets the default of the `Index` method."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True)


class Filtered(Arguments):
    at: _Short | None = Field(None, description="Only facts that held then: now, 2024-03, 2023..2025.")
    known_at: _Short | None = Field(None, description="Read the index as it was at this time.")
    commit: _Count | None = Field(None, description="Read the index as it was at this commit.")
    published: _Short | None = Field(None, description="Only documents dated in this period.")
    source: _Several | None = Field(None, description="Only documents of these sources.")
    where: _Pairs | None = Field(None, description="Only documents with this metadata or these tags.")
    relation: _Several | None = Field(None, description="Only facts with these relations.")


class Paged(Filtered):
    limit: _Count | None = None
    offset: _Count | None = None


FILTERS = frozenset(Filtered.model_fields)
PAGING = frozenset(Paged.model_fields) - FILTERS


class Search(Filtered):
    text: _Question
    mode: Literal["local", "fused", "vector", "keyword"] | None = None
    top_k: _Passages | None = Field(None, description="How many passages.")
    limit: _Passages | None = Field(None, description="Another name for top_k.")
    offset: _Passages | None = None


class Query(Filtered):
    text: _Question
    mode: Literal["auto", "global", "drift", "local", "fused", "vector", "keyword"] | None = None
    top_k: _Passages | None = Field(None, description="How many passages.")
    context_tokens: _Tokens | None = Field(None, description="How much evidence the model sees.")


class Named(Paged):
    name: _Name


class MaybeNamed(Paged):
    name: _Name | None = None


class Entities(Paged):
    text: _Short | None = Field(None, description="Words of a name or a description.")
    type: _Short | None = None


class Traverse(Named):
    depth: _Count | None = None
    direction: _Direction | None = None
    order: Literal["bfs", "dfs"] | None = None


class Path(Filtered):
    a: _Name
    b: _Name
    depth: _Count | None = None
    direction: _Direction | None = None


class Diff(MaybeNamed):
    since: _Short | None = None
    until: _Short | None = None
    recorded: bool | None = Field(None, description="Compare what the index knew, not what held.")


class Context(Filtered):
    name: _Name | None = None
    text: _Question | None = Field(None, description="A task or a message that the facts should bear on.")
    context_tokens: _Tokens | None = Field(None, description="The most tokens that the block may take.")


class Cypher(Paged):
    query: _Question
    params: _Pairs | None = Field(None, description="The values of the query's $parameters.")


class Subgraph(Filtered):
    names: _Several | None = None
    community: _Short | None = None
    limit: _Count | None = None


class Communities(Paged):
    level: _Count | None = None


class DocumentPart(Filtered):
    id: _Short
    start: _Count | None = None
    end: _Count | None = None


class Remember(Arguments):
    text: str | list[Message] = Field(description="A note, or the messages of a conversation.")
    id: _Short | None = Field(None, description="Using an id again replaces what it held.")
    date: _Short | None = Field(None, description="When it was said, such as 2025-06-03.")
    speaker: _Short | None = Field(None, description='Who "I" is.')
    tags: _Several | None = None
    metadata: dict[str, Any] | None = None


class Write(Arguments):
    entities: list[EntityWrite] | None = Field(None, description="Each has the arguments of put_entity.")
    facts: list[FactWrite] | None = Field(None, description="Each has the arguments of put_fact.")


class Add(Arguments):
    documents: Annotated[list[Document], BeforeValidator(lambda value: [value] if isinstance(value, dict) else value)]


class Remove(Arguments):
    ids: _Several | None = Field(None, description="Ids that writes returned, ids of documents, or refs.")
    source: _Several | None = Field(None, description="All documents of these sources.")
    where: _Pairs | None = Field(None, description="All documents with this metadata or these tags.")
    dry_run: bool | None = Field(None, description="Only list what would go.")


class Retract(Arguments):
    fact_id: _Short
