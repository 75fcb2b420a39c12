"""Add 100 news articles one by one to the other 509, and see how communities and reports hold up.

The last addition is to the other 608. Automatic reclustering is off, and there is no model.
It also counts the entities that have no fact once all the articles are in.
"""

import random
import shutil
from statistics import mean

import networkx

from common import corpus, parser
from factloom import Index
from factloom.store.store import Store
from factloom.store.tables import REPORTS


def modularity(index):
    graph = networkx.MultiGraph((f.subject_id, f.object_id) for f in index.facts().facts if f.object_id)
    parts = (set(community.entity_ids) & set(graph) for community in index.communities(level=0).communities)
    return networkx.community.modularity(graph, list(filter(None, parts)))


def main():
    arguments = parser(__doc__).parse_args()
    shutil.rmtree(arguments.work / "communities", ignore_errors=True)
    index = Index(arguments.work / "communities", model="none", recluster_share="never")
    articles = corpus(arguments.data, "news")
    random.Random(1).shuffle(articles)
    index.add(articles[100:])
    store, shares = Store(index.folder), []
    for article in articles[:100]:
        before = store.head().commit
        index.add([article])
        head = store.head()
        shares.append(sum(new is not None for _, new in head.changes(REPORTS, before)) / len(head.scan(REPORTS)))
    print(f"reports written or rewritten by one article: {mean(shares):.2%} on average, {max(shares):.2%} at most")
    entities = index.entities().entities
    alone = sum(not entity.degree for entity in entities)
    print(f"entities with no fact: {alone} of {len(entities)}, or {alone / len(entities):.1%}")
    updated = modularity(index)
    index.recluster()
    fresh = modularity(index)
    print(f"modularity after 100 updates: {updated:.3f}; after recluster: {fresh:.3f}; ratio {updated / fresh:.3f}")


if __name__ == "__main__":
    main()
