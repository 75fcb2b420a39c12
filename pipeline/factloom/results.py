"""What the verbs return. `--json` prints `model_dump(mode="json")` of one of these."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, JsonValue


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Result(_Frozen):
    warnings: list[str] = []


class Page(Result):
    """`total` counts the whole list, and `truncated` says that more follows this part of it."""

    total: int
    truncated: bool


class Evidence(_Frozen):
    """`text` is the document's stored text from `start` to `end`."""

    document: str
    start: int
    end: int
    text: str
    date: str | None
    uri: str | None
    page: int | None = None
    metadata: dict[str, JsonValue]


class Passage(Evidence):
    title: str | None
    score: float
    via: list[str]


class Fact(_Frozen):
    """With a `value_type`, `object` is a value. A bound with a cause was inferred from that document."""

    id: str
    subject: str
    relation: str
    object: JsonValue
    subject_id: str
    object_id: str | None
    value_type: str | None
    valid_from: str | None
    valid_to: str | None
    start_cause: str | None
    end_cause: str | None
    status: Literal["open", "ended", "conflicting"]
    uncertain: bool = False
    first_stated: str | None
    last_stated: str | None
    properties: dict[str, JsonValue] = {}
    evidence: list[Evidence]
    statement: str = ""
    kind: Literal["state", "event", "plan", "claim", "denial"] = "state"
    inferred: list[Literal["valid_from", "valid_to"]] = []
    end_is_limit: bool = False
    evidence_total: int = 0


class FactPath(_Frozen):
    """Facts that each share an entity with the one before. `entities` names the stops, one more than the facts."""

    entities: list[str]
    facts: list[Fact]
    text: str


class Entity(_Frozen):
    """`degree` counts its facts."""

    id: str
    name: str
    type: str | None
    description: str
    aliases: list[str]
    mentions: int
    documents: int
    degree: int


class Community(_Frozen):
    """`model` wrote the report, or is None if the report is made of quotations."""

    id: str
    level: int
    parent: str | None
    size: int
    entity_ids: list[str]
    title: str
    summary: str
    fact_ids: list[str]
    model: str | None


class DocumentInfo(_Frozen):
    id: str
    title: str | None
    date: str | None
    date_source: str | None
    source: str | None
    uri: str | None
    metadata: dict[str, JsonValue]
    passages: int
    stale: bool


class SourceInfo(_Frozen):
    name: str
    path: str
    documents: int
    options: dict[str, JsonValue]


class StageUsage(_Frozen):
    calls: int = 0
    cached: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None


class Usage(StageUsage):
    stages: dict[str, StageUsage] = {}


class Skipped(_Frozen):
    source: str
    cause: str


class Change(_Frozen):
    document: str
    action: Literal["added", "changed", "moved", "removed"]
    moved_from: str | None = None


class Commit(_Frozen):
    commit: int
    time: str
    action: str
    actor: str
    counts: dict[str, int]
    usage: Usage


class IngestResult(Result):
    """`commit` is the index's newest. `pending` documents wait for a later run; a dry run lists `changes`.

    For a dry run, `usage` is an estimate.
    """

    commit: int
    added: int = 0
    changed: int = 0
    moved: int = 0
    removed: int = 0
    unchanged: int = 0
    pending: int = 0
    stale: int = 0
    undated: int = 0
    skipped: list[Skipped] = []
    usage: Usage = Usage()
    model: str | None = None
    dropped: dict[str, int] = {}
    stopped_at_budget: bool = False
    dry_run: bool = False
    changes: list[Change] = []


class SearchResult(Result):
    mode: str
    passages: list[Passage]
    facts: list[Fact]
    entities: list[Entity]
    paths: list[FactPath]


class QueryResult(Result):
    """`[n]` in the answer is `citations[n - 1]`. `answered` is false when the index holds no answer."""

    answer: str
    answered: bool
    mode: str
    model: str | None
    citations: list[Evidence] = []
    paths: list[FactPath] = []
    period: str | None = None
    usage: Usage = Usage()


class EntityResult(Page, Entity):
    """An entity with a page of its facts, and the ids of its communities from the top down.

    `properties` are the values that hold now, or under `at`. `content`, `tags` and `ref` come from `put_entity`.
    """

    facts: list[Fact]
    communities: list[str]
    properties: dict[str, JsonValue] = {}
    content: str | None = None
    tags: list[str] = []
    ref: str | None = None


class EntitiesResult(Page):
    entities: list[Entity]


class FactsResult(Page):
    facts: list[Fact]


class CommunitiesResult(Page):
    communities: list[Community]


class DocumentsResult(Page):
    documents: list[DocumentInfo]


class DocumentResult(Result, DocumentInfo):
    """`text` is the part of the stored text from `start` on, and `length` counts all of it."""

    text: str
    start: int
    length: int


class SourcesResult(Result):
    sources: list[SourceInfo]


class LogResult(Page):
    commits: list[Commit]


class StatsResult(Result):
    """`lag` counts what is still to catch up: commits for `search_index` and `communities`, and `reports`.

    `components` are those among entities with a fact. `degree_distribution` counts entities by their facts.
    """

    commit: int
    model: str | None
    embedder: str | None
    documents: int
    passages: int
    entities: int
    facts: int
    communities: int
    reports: int
    stale: int
    undated: int
    conflicts: int
    entity_types: dict[str, int]
    relations: dict[str, int]
    components: int
    largest_component: int
    degree_distribution: dict[int, int]
    lag: dict[str, int]


class FilesResult(Result):
    files: list[str]


class VerifyResult(Result):
    """Each problem names a file, and what can be done about it."""

    ok: bool
    commit: int | None
    files: int
    problems: list[str]


class TuneResult(FilesResult):
    """How often each type and relation came up in the sample."""

    types: dict[str, int]
    relations: dict[str, int]
    skipped: list[Skipped]
    usage: Usage


class DecisionResult(Result):
    """`id` is what `undo` takes."""

    id: str
    summary: str
    commit: int
    usage: Usage


class Pair(_Frozen):
    first: Entity
    second: Entity
    reason: str


class Decision(_Frozen):
    """With a `model`, it is that model's verdict. A dormant one has lost its anchor, and waits for its return."""

    id: str
    action: str
    names: list[str]
    relation: str | None
    documents: list[str]
    model: str | None
    dormant: bool
    effect: str = ""


class ReviewResult(Page):
    pairs: list[Pair]
    conflicts: list[Fact]
    decisions: list[Decision]
    usage: Usage = Usage()


class Step(_Frozen):
    """How a walk came to a fact. `to_id` is None where the fact ends in a value."""

    depth: int
    from_id: str
    to_id: str | None


class TraverseResult(Result):
    """There is one of `steps` for each of `facts`, in the order of the walk."""

    start: str
    facts: list[Fact]
    steps: list[Step]
    truncated: bool


class PathResult(Result):
    facts: list[Fact]
    paths: list[FactPath]


class Version(_Frozen):
    """An entity's properties from one change to the next. One with several values at once has a list."""

    valid_from: str | None
    valid_to: str | None
    properties: dict[str, JsonValue]
    fact_ids: list[str]


class HistoryResult(Page):
    name: str
    facts: list[Fact]
    versions: list[Version]


class Event(_Frozen):
    """A fact whose start is unknown is `stated` at the date of the first document that says it."""

    date: str
    event: Literal["started", "ended", "stated"]
    fact: Fact


class TimelineResult(Page):
    events: list[Event]


class FactChange(_Frozen):
    before: Fact
    after: Fact


class DiffResult(Page):
    """Only the recorded axis has `removed` and `changed`. There, `ended` is a part of `changed`."""

    axis: Literal["valid", "recorded"]
    added: list[Fact]
    ended: list[Fact]
    removed: list[Fact] = []
    changed: list[FactChange] = []


class Estimate(_Frozen):
    """A mean over questions, with its 95% confidence interval."""

    mean: float
    low: float
    high: float


class Miss(_Frozen):
    question: str
    recall: float
    missing: list[str]
    found: list[str]


class ModeScores(_Frozen):
    """`tokens` are those of the passages returned, or with a model those of its calls."""

    mode: str
    recall: Estimate | None
    seconds: Estimate | None
    tokens: Estimate | None
    exact_match: Estimate | None
    f1: Estimate | None
    misses: list[Miss]


class EvalResult(Result):
    questions: int
    modes: list[ModeScores]
    skipped: list[Skipped]
    usage: Usage


class WriteResult(Result):
    """`id` is what `remove` takes. `entities` and `facts` are those that the write states, as they now stand."""

    id: str
    commit: int
    entities: list[Entity]
    facts: list[Fact]
    usage: Usage = Usage()


class ContextResult(Result):
    """`text` is a block for a prompt, with a line for each of `facts`."""

    text: str
    tokens: int
    facts: list[Fact]
    truncated: bool


class CypherResult(Result):
    """Each row maps `columns` to values."""

    columns: list[str]
    rows: list[dict[str, JsonValue]]
    truncated: bool


class SchemaResult(Result):
    """`text` is all that a model needs to write Cypher. `nodes` and `relationships` map labels to typed columns."""

    text: str
    nodes: dict[str, dict[str, str]]
    relationships: dict[str, dict[str, str]]
    entity_types: dict[str, int]
    relations: dict[str, int]
    examples: list[str]


class Node(_Frozen):
    """`communities` are its communities' ids, from the top down."""

    id: str
    name: str
    type: str | None
    degree: int
    communities: list[str]


class Edge(_Frozen):
    """A fact between two entities, without its evidence."""

    id: str
    subject_id: str
    relation: str
    object_id: str
    valid_from: str | None
    valid_to: str | None
    status: Literal["open", "ended", "conflicting"]


class SubgraphResult(Result):
    """`earliest` and `latest` are the outermost dates of the edges."""

    nodes: list[Node]
    edges: list[Edge]
    earliest: str | None
    latest: str | None
    truncated: bool


class HealthResult(Result):
    """Each part is `ok`, `unused`, or the reason why it does not work. `ready` needs only the index."""

    ready: bool
    parts: dict[str, str]
