"""Score the rule extractor on Re-DocRED (Tan et al. 2022): python benchmarks/extraction.py redocred.jsonl

A found name matches a gold mention when each covers more than half of the other. The gold entities include
nationality adjectives, which the extractor leaves out on purpose, so recall is also given without them.
"""

import argparse
import json
import re
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from factloom.extract.findings import Findings, Name
from factloom.extract.rules import extract_by_rules
from factloom.extract.rules.vocabulary import is_nationality
from factloom.extract.split import split_document

_CLOSES = re.compile(r"[,.;:!?)\]%-]|['’]s?|n't")
_TYPES = {"PER": {"person"}, "ORG": {"organization"}, "LOC": {"place"}, "MISC": {"product", "work", "event", "project"}}


class Mention(NamedTuple):
    start: int
    end: int
    entity: int
    type: str


def join_tokens(sentences: list[list[str]]) -> tuple[str, list[list[tuple[int, int]]]]:
    """The text as it was likely written, and the span of each token in it."""
    text, spans = "", []
    for sentence in sentences:
        row, is_quoting, is_glued = [], False, False
        for token in sentence:
            closes = bool(_CLOSES.fullmatch(token)) or (token == '"' and is_quoting)
            text += "" if closes or is_glued or not text else " "
            row.append((len(text), len(text) + len(token)))
            text += token
            is_quoting ^= token == '"'
            is_glued = token in ("(", "[", "-", "$") or (token == '"' and is_quoting)
        spans.append(row)
    return text, spans


def gold_mentions(row: dict[str, Any], spans: list[list[tuple[int, int]]]) -> list[Mention]:
    return [
        Mention(spans[m["sent_id"]][m["pos"][0]][0], spans[m["sent_id"]][m["pos"][1] - 1][1], entity, m["type"])
        for entity, mentions in enumerate(row["entities"])
        for m in mentions
        if m["type"] not in ("TIME", "NUM")
    ]


def score(row: dict[str, Any], text: str, gold: list[Mention], findings: Findings) -> Counter[str]:
    counts: Counter[str] = Counter()
    entities: dict[Name, set[int]] = defaultdict(set)
    for name in findings.names:
        matches = [
            mention
            for mention in gold
            if 2 * (min(name.end, mention.end) - max(name.start, mention.start))
            > max(name.end - name.start, mention.end - mention.start)
        ]
        entities[name.refers_to].update(mention.entity for mention in matches)
        counts.update(names=1, gold_names=bool(matches))
        if matches and name.refers_to.type:
            counts.update(typed=1, rightly_typed=name.refers_to.type in _TYPES[matches[0].type])
    found = set().union(*entities.values())
    nouns = {mention.entity for mention in gold if not is_nationality(text[mention.start : mention.end].lower())}
    counts.update(entities=len({mention.entity for mention in gold}), found=len(found))
    counts.update(nouns=len(nouns), found_nouns=len(found & nouns))
    related = {frozenset((fact["subject"], fact["object"])) for fact in row["facts"]}
    relations: dict[frozenset[Name], set[str]] = defaultdict(set)
    for fact in findings.facts:
        if isinstance(fact.object, Name):
            relations[frozenset((fact.subject, fact.object))].add(fact.relation)
    for (first, second), names in relations.items():
        choices = {frozenset((a, b)) for a in entities[first] for b in entities[second]}
        counts.update(pairs=bool(choices), related_pairs=bool(choices & related))
        counts.update(named_pairs=bool(choices & related) and names != {"associated_with"})
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    rows = [json.loads(line) for line in parser.parse_args().path.read_bytes().splitlines()]
    counts: Counter[str] = Counter()
    seconds = 0.0
    for row in rows:
        text, spans = join_tokens(row["sentences"])
        document = split_document("", row["title"], None, text)
        started = time.process_time()
        findings = extract_by_rules(document)
        seconds += time.process_time() - started
        counts += score(row, text, gold_mentions(row, spans), findings) + Counter(words=len(text.split()))
    print(f"documents                          {len(rows)}")
    print(f"gold entities found                {counts['found'] / counts['entities']:.1%}")
    print(f"  without nationality adjectives   {counts['found_nouns'] / counts['nouns']:.1%}")
    print(f"found names that are gold          {counts['gold_names'] / counts['names']:.1%}")
    print(f"gold names given a type            {counts['typed'] / counts['gold_names']:.1%}")
    print(f"  given the gold type              {counts['rightly_typed'] / counts['typed']:.1%}")
    print(f"joined pairs with a gold relation  {counts['related_pairs'] / counts['pairs']:.1%}")
    print(f"joined pairs a document            {counts['pairs'] / len(rows):.2f}")
    print(f"  with a gold relation             {counts['related_pairs'] / len(rows):.2f}")
    print(f"  and more than `associated_with`  {counts['named_pairs'] / len(rows):.2f}")
    print(f"CPU ms per 100 words               {100_000 * seconds / counts['words']:.2f}")


if __name__ == "__main__":
    main()
