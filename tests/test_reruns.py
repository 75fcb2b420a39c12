"""A write with an id can be run again."""

import pytest

from factloom import Document
from factloom.errors import UsageError
from support import check_invariants, files_holding, triples

ENTITIES = [{"name": "Atlas", "type": "project", "properties": {"budget": 5}}, {"name": "Ticket 9", "ref": "jira://9"}]
FACTS = [{"subject": "Mira Holt", "relation": "leads", "object": "Atlas"}]


def test_the_same_write_again_makes_no_commit_in_any_order(index):
    first = index.write(ENTITIES, FACTS, id="nightly")
    again = index.write(ENTITIES[::-1], FACTS, id="nightly")
    assert (first.id, again.id, again.commit) == ("nightly", "nightly", 1)
    assert triples(again) == triples(first) == [("Atlas", "budget", 5), ("Mira Holt", "leads", "Atlas")]


def test_a_changed_write_replaces_the_earlier_one_and_keeps_ids_and_dates(index):
    first = index.write(ENTITIES, FACTS, id="nightly")
    atlas = index.entity("Atlas").id
    index.put_fact("Atlas", "uses", "Postgres")

    index.write([{"name": "Atlas", "type": "programme of work", "properties": {"owner": "ops"}}], FACTS, id="nightly")

    now = index.entity("Atlas")
    assert (now.id, now.type, now.properties) == (atlas, "programme_of_work", {"owner": "ops"})
    assert sorted(fact.relation for fact in now.facts) == ["leads", "owner", "uses"]
    assert index.facts("Mira Holt").facts[0].valid_from == first.facts[1].valid_from
    assert "Ticket 9" not in [entity.name for entity in index.entities().entities]
    index.revert(3)
    assert index.entity("Atlas").properties == {"budget": 5}
    assert index.write(ENTITIES, FACTS, id="nightly").commit == 4


def test_a_record_is_replaced_unless_another_write_has_touched_it(index):
    def put(**properties):
        index.write([{"name": "Ticket 9", "ref": "jira://9", "properties": properties}], id="sync")
        return index.entity("jira://9").properties

    put(state="open", points=3)
    assert put(state="done") == {"state": "done"}
    index.put_entity(ref="jira://9", properties={"owner": "Mira"})
    assert put(state="reopened") == {"state": "reopened", "owner": "Mira"}


def test_its_id_removes_it_and_a_purge_keeps_it_out(index):
    index.write(ENTITIES, FACTS, id="nightly")
    index.put_fact("Oslo", "capital_of", "Norway")
    index.remove("nightly", purge=True)
    assert sorted(entity.name for entity in index.entities().entities) == ["Norway", "Oslo"]
    assert files_holding(index.folder, "Holt") == files_holding(index.folder, "Ticket") == []
    check_invariants(index)
    with pytest.raises(UsageError, match="was purged"):
        index.write(ENTITIES, id="nightly")


def test_it_cannot_take_the_id_of_a_document(index):
    index.add(Document(id="memo", text="Mira Holt joined Acme."))
    with pytest.raises(UsageError, match="give the write another id"):
        index.write(ENTITIES, id="memo")
