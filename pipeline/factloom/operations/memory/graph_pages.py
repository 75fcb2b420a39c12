"""The nodes and relationships that Cypher writes, as documents. Each has one, of which `SET` makes a new version."""

import json
from collections.abc import Mapping
from typing import Any

from factloom.core.deltas import ChangedNode, CreatedNode, GraphDelta, PropertyValue, Relationship
from factloom.core.ontology import Ontology
from factloom.core.periods import period_of
from factloom.core.records import EVENT, NO_VALUE, Entry, digest
from factloom.extract.entries import as_version
from factloom.extract.findings import FoundFact, Name, Value
from factloom.graph.profiles import Profile, profile_of
from factloom.graph.wording import quotation
from factloom.operations.memory.meanings import Meaning, Meanings, told_apart
from factloom.operations.memory.pages import Page
from factloom.repository.ledger import read_entries
from factloom.repository.tables import Repository
from factloom.text.encoding import one_line
from factloom.text.names import is_keyed, keyed_name, name_key

NODE, RELATIONSHIP = "node-", "relationship-"
_LONGEST_NAME = 500
_LONGEST_MADE_UP_NAME = 60
_NOTHING = PropertyValue(NO_VALUE, "")


class GraphPages:
    """`documents` holds the ids of the documents that are new, by the provisional ids of what they create."""

    def __init__(self, repo: Repository, ontology: Ontology, write: str, time: str) -> None:
        self._repo, self._write, self._time = repo, write, time
        self._meanings = Meanings(repo, ontology)
        self._nodes: dict[str, Meaning] = {}
        self.entries: dict[str, Entry] = {}
        self.documents: dict[str, str] = {}

    def write(self, delta: GraphDelta) -> None:
        for created in delta.created_nodes:
            self._create_node(created)
        for changed in delta.changed_nodes:
            self._change_node(changed)
        for relationship in delta.created_relationships:
            self._create_relationship(relationship)
        for relationship in delta.changed_relationships:
            self._change_relationship(relationship)

    def _node(self, id: str) -> Meaning:
        if id not in self._nodes:
            meaning = self._meanings.by_id(id)
            assert meaning
            self._nodes[id] = meaning
        return self._nodes[id]

    def _token(self) -> str:
        return digest(self._write, len(self.documents), length=16)

    def _create_node(self, node: CreatedNode) -> None:
        """A key of its own keeps it from other nodes of its name, and prose still finds it by that name."""
        type = next(iter(node.labels), "")
        meaning = Meaning(Name(keyed_name(type, self._token()), type), "", "", type, is_new=True)
        self.documents[node.id] = _document_of(meaning)
        self._put_node(meaning, ChangedNode(node.id, node.labels, True, node.name, node.properties), None, True)

    def _change_node(self, node: ChangedNode) -> None:
        meaning = self._node(node.id)
        assert meaning.entity
        earlier = read_entries(self._repo, [id := _document_of(meaning)]).get(id)
        was_nameless = bool(profile_of(meaning.entity.profile).is_nameless)
        self._put_node(meaning._replace(type=meaning.entity.type), node, earlier, was_nameless)

    def _put_node(self, meaning: Meaning, node: ChangedNode, earlier: Entry | None, was_nameless: bool) -> None:
        # The text holds all that Cypher has set, since earlier versions are not searched.
        carried = self._state_of(earlier) if earlier else {}
        said = {**node.properties, **dict.fromkeys(node.removed, _NOTHING)}
        name = node.name if node.name and node.name.strip() and len(node.name) <= _LONGEST_NAME else None
        if node.is_renamed and node.name is not None and not name:
            said["name"] = PropertyValue("text", node.name)
        elif node.is_renamed and "name" in carried:
            said["name"] = _NOTHING
        state = {key: value for key, value in (carried | said).items() if value != _NOTHING}
        type = meaning.type if node.labels is None else next(iter(node.labels), "")
        is_nameless = not name if node.is_renamed else was_nameless
        # A row's entity goes on being known by its type and key.
        if is_nameless and (node.is_renamed or (earlier and earlier.document.title == _made_up(meaning.type, carried))):
            name = _made_up(type, state)
        meaning = self._nodes[node.id] = meaning._replace(shown=one_line(name or meaning.shown))

        described = said.get("description")
        profile = Profile(
            at=self._time,
            name=name,
            type=None if node.labels is None else type,
            description=described and quotation(described.text),
            labels=None if node.labels is None else list(node.labels[1:]),
            is_nameless=is_nameless if node.is_renamed else None,
        )
        page = Page()
        page.name(meaning, profile=profile.packed())
        page.add(f" ({type})" if type and not is_nameless else "")
        for key, value in (state | said).items():
            span = page.line(key, "none" if value == _NOTHING else value.text)
            if key in said:
                fact = FoundFact(*span, meaning.name, key, Value(value.text, value.value_type), self._time)
                page.findings.facts.append(fact._replace(replace=not meaning.is_new, is_verbatim=True))
        self._file(_document_of(meaning), page, meaning.shown, earlier)

    def _state_of(self, record: Entry) -> dict[str, PropertyValue]:
        statements = self._repo.statements.find(document=[*record.document.versions, record.document.id])
        in_order = sorted(statements, key=lambda s: (period_of(s.valid_from or self._time), s.document, s.start))
        state = {s.relation: PropertyValue(s.value_type or "", s.object) for s in in_order}
        return {key: value for key, value in state.items() if value != _NOTHING}

    def _create_relationship(self, relationship: Relationship) -> None:
        token = self._token()
        self.documents[relationship.id] = id = RELATIONSHIP + token
        self._put_relationship(id, relationship, relationship.properties, None, valid_from=self._time, instance=token)

    def _change_relationship(self, relationship: Relationship) -> None:
        """A further statement of the same fact, whose properties outrank the earlier ones."""
        fact = self._repo.facts.get([relationship.id])[relationship.id]
        stating = {row.document for row in self._repo.evidence.find(fact=[fact.id])}
        own = read_entries(self._repo, [id for id in stating if id.startswith(RELATIONSHIP) and "@" not in id])
        id = min(own, default=RELATIONSHIP + digest(self._write, fact.id, length=16))
        before = json.loads(fact.properties or "{}")
        patch = dict.fromkeys(before.keys() - relationship.properties.keys())
        patch |= {key: value for key, value in relationship.properties.items() if repr(before.get(key)) != repr(value)}
        stored = Relationship(fact.id, fact.relation, fact.subject, fact.object, relationship.properties)
        start = fact.valid_from if fact.kind == EVENT else None
        self._put_relationship(id, stored, patch, own.get(id), valid_from=start, instance=fact.instance, kind=fact.kind)

    def _put_relationship(
        self, id: str, relationship: Relationship, patch: Mapping[str, Any], earlier: Entry | None, **details: Any
    ) -> None:
        subject = self._node(relationship.start)
        target = told_apart(self._node(relationship.end), subject)
        page = Page()
        page.name(subject)
        page.add(f" {one_line(relationship.type).replace('_', ' ').lower()} ")
        page.name(target)
        end = page.add(".")[1]
        properties = json.dumps(dict(patch), ensure_ascii=False) if patch else ""
        fact = FoundFact(0, end, subject.name, relationship.type, target.name, properties=properties, is_verbatim=True)
        page.findings.facts.append(fact._replace(**details))
        # What other documents say of the fact must go when they do.
        for key, value in relationship.properties.items():
            if key in patch or (earlier and f"\n{key}: " in earlier.text):
                page.line(key, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
        self._file(id, page, None, earlier)

    def _file(self, id: str, page: Page, title: str | None, earlier: Entry | None) -> None:
        versions: tuple[str, ...] = ()
        if earlier:
            version = as_version(earlier)
            self.entries[version.document.id] = version
            versions = (*earlier.document.versions, version.document.id)
        self.entries[id] = page.entry(id, title, self._time, "{}", versions)


def _document_of(node: Meaning) -> str:
    key = name_key(node.name.text)
    return NODE + digest(key, "" if is_keyed(key) else node.anchor, length=16)


def _made_up(type: str, properties: Mapping[str, PropertyValue]) -> str:
    """A node with no name is shown by its label and its first property, which is usually what it was merged on."""
    first = next((value.text for value in properties.values()), "")
    return one_line(f"{type or 'node'} {first[:_LONGEST_MADE_UP_NAME]}")
