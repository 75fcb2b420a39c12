from itertools import pairwise, product

import networkx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from factloom import Index
from loopback import ModelServer
from support import cli, notes, triples

NODES = st.integers(0, 7).map("Node{}".format)


@settings(max_examples=10)
@given(st.lists(st.tuples(NODES, NODES).filter(lambda pair: pair[0] != pair[1]), min_size=5, max_size=14, unique=True))
def test_walks_agree_with_networkx(tmp_path_factory, edges):
    with ModelServer() as server:
        index = Index(tmp_path_factory.mktemp("walks"), model="mock", base_url=server.url)
        index.add(notes(" ".join(f"{a} acquired {b}." for a, b in edges)))
    directed = networkx.DiGraph(edges)
    start = edges[0][0]
    assert index.stats().components == networkx.number_weakly_connected_components(directed)
    for direction, graph in {"out": directed, "in": directed.reverse(), "both": directed.to_undirected()}.items():
        distance = networkx.single_source_shortest_path_length(graph, start)
        for depth, order in product([1, 2, 3, 10], ["bfs", "dfs"]):
            near = {node for node, steps in distance.items() if steps < depth}
            expected = [
                (a, "acquired", b)
                for a, b in edges
                if (direction != "in" and a in near) or (direction != "out" and b in near)
            ]
            assert sorted(triples(index.traverse(start, depth=depth, direction=direction, order=order))) == sorted(
                expected
            )
        for goal in set(graph) - {start}:
            result = index.path(start, goal, direction=direction)
            assert len(result.facts) == distance.get(goal, 0)
            for found in result.paths:
                assert (found.entities[0], found.entities[-1]) == (start, goal)
                assert all(graph.has_edge(*step) for step in pairwise(found.entities))


def test_breadth_first_goes_level_by_level_and_depth_first_does_not(sample):
    bfs, dfs = (
        [step.depth for step in sample.traverse("Tern Battery", depth=3, order=order).steps] for order in ("bfs", "dfs")
    )
    assert bfs == sorted(bfs)
    assert dfs[:3] == [1, 2, 3]


def test_an_inverse_name_turns_a_walk_around(sample):
    result = sample.traverse("Brightwater Energy", direction="out", relation="employs")
    assert triples(result) == [("Brightwater Energy", "employs", "Alice Moyo")]
    assert sample.traverse("Brightwater Energy", direction="out", relation="works_at").facts == []


def test_under_at_every_step_held_in_that_period(sample):
    assert (
        sample.path("Alice", "Brightwater Energy", at=2026).paths[0].text == "Alice Moyo ─works_at→ Brightwater Energy"
    )
    earlier = sample.path("Alice", "Brightwater Energy", at=2024)
    assert (earlier.facts, "no path" in earlier.warnings[0]) == ([], True)


@pytest.mark.parametrize("order", ["bfs", "dfs"])
def test_a_walk_from_a_hub_is_paged_and_its_depth_is_capped(model_index, order):
    model_index.add(notes(" ".join(f"Hub acquired Firm{n}." for n in range(620))), report_min_entities=9_999)
    first, second = (
        model_index.traverse("Hub", depth=99, order=order, limit=9_999, offset=offset) for offset in (0, 500)
    )
    assert (len(first.facts), first.truncated, len(second.facts), second.truncated) == (500, True, 120, False)
    assert len({fact.id for fact in first.facts + second.facts}) == 620
    assert "depth 10" in first.warnings[0]


def test_a_cycle_is_walked_once(index):
    index.add(notes("Acme acquired Globex. Globex acquired Acme."))
    assert len(index.traverse("Acme", depth=10, order="dfs").facts) == 2


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        (["traverse", "Tern Battery"], "  Voltaic Cells ←founded─ Henrik Aalto"),
        (["path", "Petrel", "Turku"], "Henrik Aalto lives in Turku."),
    ],
    ids=["traverse", "path"],
)
def test_walks_print_for_people(sample, arguments, shown):
    assert shown in cli(*arguments, "--index", sample.folder).stdout
