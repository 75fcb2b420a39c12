"""What an index remembers, and how a command's settings combine with it."""

from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Self

from factloom.errors import FactloomError, ModelError, UsageError, did_you_mean
from factloom.extract import RULES_VERSION, SPLITTER_VERSION
from factloom.models.chat import Cache, Chat
from factloom.models.embedder import DEFAULT_EMBEDDER
from factloom.models.endpoint import api_key, configured_endpoint
from factloom.ontology import Ontology
from factloom.read.sources import Source
from factloom.records import digest
from factloom.resources import packaged, read_text
from factloom.settings import NO_MODEL, Settings
from factloom.store.snapshot import Draft, Snapshot
from factloom.store.tables import SETTINGS
from factloom.text.names import NAME_KEY_VERSION

_SOURCE = "source "


@dataclass(frozen=True)
class Setup:
    """`own_prompts` are those that replace built-in ones. `endpoint` is the one last used, never one to trust."""

    embedder: str
    model: str | None
    endpoint: str | None
    own_prompts: dict[str, str]
    ontology: Ontology

    @classmethod
    def remembered(cls, snapshot: Snapshot) -> Self:
        return cls(
            snapshot.recall(SETTINGS, "embedder", DEFAULT_EMBEDDER),
            snapshot.recall(SETTINGS, "model"),
            snapshot.recall(SETTINGS, "endpoint"),
            snapshot.recall(SETTINGS, "prompts", {}),
            ontology_of(snapshot),
        )

    def overridden(self, settings: Settings) -> "Setup":
        model = self.model if settings.model is None else settings.model
        return Setup(
            _embedder_name(settings.embedder) if settings.embedder else self.embedder,
            None if not model or model.lower() == NO_MODEL else model,
            self.endpoint,
            _read_prompts(settings.prompts) if settings.prompts else self.own_prompts,
            Ontology.load(settings.ontology) if settings.ontology else self.ontology,
        )

    def save(self, draft: Draft) -> None:
        draft.remember(SETTINGS, "embedder", self.embedder)
        draft.remember(SETTINGS, "model", self.model)
        draft.remember(SETTINGS, "endpoint", self.endpoint)
        draft.remember(SETTINGS, "prompts", self.own_prompts or None)
        draft.remember(SETTINGS, "ontology", self.ontology.model_dump_json(exclude_defaults=True))

    def chat(self, settings: Settings, cache: Cache | None = None) -> Chat | None:
        """An index may have come from anyone, so its word alone sends no key or document anywhere."""
        if self.model is None:
            return None
        endpoint = configured_endpoint(settings)
        if self.endpoint not in (None, endpoint) and "base_url" not in settings.given:
            raise ModelError(
                f"the index was built with the endpoint {self.endpoint}, but {endpoint} is configured; "
                "give the one to use with --base-url, or use --model none"
            )
        api_key(settings, endpoint)
        return Chat(self.model, endpoint, settings, self.prompts, cache)

    @cached_property
    def prompts(self) -> dict[str, str]:
        relations = ", ".join(self.ontology.relations) or "any"
        return {name: text.replace("{relations}", relations) for name, text in (_built_in() | self.own_prompts).items()}

    @cached_property
    def extraction(self) -> str:
        """A hash of all that decides what is extracted from a text. A document with another one is stale."""
        extractor = (self.model, self.prompts["extraction"]) if self.model else (None, RULES_VERSION)
        return digest(SPLITTER_VERSION, *extractor, length=12)

    @property
    def versions(self) -> dict[str, str]:
        return {
            "splitter": str(SPLITTER_VERSION),
            "name_keys": str(NAME_KEY_VERSION),
            "prompts": digest(sorted(self.prompts.items()), length=12),
            "ontology": digest(self.ontology.model_dump_json(exclude_defaults=True), length=12),
        }


def ontology_of(snapshot: Snapshot) -> Ontology:
    return _parse_ontology(snapshot.recall(SETTINGS, "ontology"))


def check_embedder(snapshot: Snapshot, embedder: str) -> None:
    if (stored := snapshot.recall(SETTINGS, "embedder", embedder)) != embedder:
        raise FactloomError(
            f"the index uses the embedder {stored}; run `factloom rebuild --embedder {embedder}` to change it"
        )


def sources_of(snapshot: Snapshot) -> dict[str, Source]:
    sources = (Source.model_validate_json(row.value) for row in snapshot.find_prefix(SETTINGS, _SOURCE))
    return {source.name: source for source in sources}


def save_source(draft: Draft, name: str, source: Source | None) -> None:
    draft.remember(SETTINGS, _SOURCE + name, source.model_dump(mode="json", exclude_none=True) if source else None)


@lru_cache(maxsize=16)
def _parse_ontology(stored: str | None) -> Ontology:
    return Ontology.model_validate_json(stored) if stored else Ontology.load()


def _embedder_name(name: str) -> str:
    folder = Path(name).expanduser()
    return str(folder.resolve()) if folder.is_dir() else name


@cache
def _built_in() -> dict[str, str]:
    return {path.stem: read_text(path) for path in packaged("prompts").glob("*.md")}


def _read_prompts(folder: Path) -> dict[str, str]:
    if not folder.is_dir():
        raise UsageError(f"the folder of prompts {folder} does not exist; check the setting `prompts`")
    prompts = {path.stem: read_text(path) for path in folder.glob("*.md")}
    for name in prompts.keys() - _built_in().keys():
        raise UsageError(f"{folder / name}.md is no prompt of factloom's; {did_you_mean(name, _built_in())}")
    return {name: text for name, text in prompts.items() if text != _built_in()[name]}
