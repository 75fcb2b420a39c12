"""B³ scores of resolution on linked mentions, given their spans and nothing else: no types, no facts, no model."""

from collections import Counter

from common import parser, read_rows
from factloom.core.ontology import Ontology
from factloom.core.records import BY_MODEL, DocumentRow, cover
from factloom.extract.entries import make_entry
from factloom.extract.findings import Findings, FoundName, Name
from factloom.extract.grounding import can_be_a_name
from factloom.extract.split import split_document
from factloom.graph.forms import name_forms
from factloom.graph.resolve import resolve


def b_cubed(pairs):
    """Of (found, gold) cluster labels, one pair a mention."""
    found, gold, both = Counter(a for a, _ in pairs), Counter(b for _, b in pairs), Counter(pairs)
    precision = sum(both[pair] / found[pair[0]] for pair in pairs) / len(pairs)
    recall = sum(both[pair] / gold[pair[1]] for pair in pairs) / len(pairs)
    f1 = 2 * precision * recall / (precision + recall)
    return f"precision {precision:.1%}, recall {recall:.1%}, F1 {f1:.1%}"


def resolved(rows):
    """Each mention as its name, its entity and its gold entity."""
    forms, mentions, ontology = [], [], Ontology.load()
    for row in rows:
        names = [FoundName(m["start"], m["end"], Name(row["text"][m["start"] : m["end"]])) for m in row["mentions"]]
        document = DocumentRow(row["id"], None, None, None, None, None, "{}", "", BY_MODEL, (), ())
        entry = make_entry(document, split_document(row["id"], None, None, row["text"]), Findings(names))
        forms += name_forms(entry.document, entry.mentions, [], ontology)
        mentions += [
            (row["id"], name.refers_to.text, m["entity"]) for name, m in zip(names, row["mentions"], strict=True)
        ]
    entity = {
        (form.document, name): at
        for at, group in enumerate(resolve(forms, [], {}))
        for form in group
        for name in form.covers
    }
    # Grounding drops pronouns before resolution sees them, so each stands alone.
    return [
        (name, entity[document, cover(name, "")] if can_be_a_name(name) else ("alone", at), gold)
        for at, (document, name, gold) in enumerate(mentions)
    ]


def main():
    mentions = resolved(read_rows(parser(__doc__).parse_args().data / "graph" / "linked-mentions.jsonl"))
    print(f"{len(mentions)} mentions")
    print("exact names:", b_cubed([(name, gold) for name, _, gold in mentions]))
    print("factloom:   ", b_cubed([(entity, gold) for _, entity, gold in mentions]))


if __name__ == "__main__":
    main()
