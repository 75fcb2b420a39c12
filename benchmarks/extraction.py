"""Score an extractor on Re-DocRED (Tan et al. 2022): the embedded default, or with --model a chat model.

A found name matches a gold mention when each covers more than half of the other.
"""

import re
from collections import Counter, defaultdict
from typing import Any, NamedTuple

from common import parser, read_rows
from factloom.core.settings import Settings
from factloom.errors import ReplyError
from factloom.extract.findings import Findings, Name
from factloom.extract.model import extract_by_model
from factloom.extract.rules import extract_by_rules
from factloom.extract.split import chunks, split_document
from factloom.models.meter import Meter
from factloom.repository.setup import Setup
from factloom.repository.tables import Repository
from factloom.store.store import Store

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
    counts.update(entities=len({mention.entity for mention in gold}), found=len(found))
    related = {frozenset((fact["subject"], fact["object"])) for fact in row["facts"]}
    pairs = {frozenset((fact.subject, fact.object)) for fact in findings.facts if isinstance(fact.object, Name)}
    for first, second in pairs:
        choices = {frozenset((a, b)) for a in entities[first] for b in entities[second]}
        counts.update(pairs=bool(choices), related_pairs=bool(choices & related))
    return counts


def extractor(arguments):
    settings = Settings.load().overridden({"model": arguments.model, "base_url": arguments.base_url})
    chat = (
        Setup.remembered(Repository(Store(arguments.work / "none").head(may_be_new=True)))
        .overridden(settings)
        .chat(settings, Meter(settings))
    )

    def by_model(document):
        parts = [extract_by_model(chunk, chat)[0] for chunk in chunks(document)]
        return Findings(
            [name for part in parts for name in part.names], [fact for part in parts for fact in part.facts]
        )

    return by_model if chat else extract_by_rules


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--model")
    options.add_argument("--base-url")
    options.add_argument("--documents", type=int, help="score only the first so many")
    arguments = options.parse_args()
    rows = read_rows(arguments.data / "graph" / "redocred.jsonl")[: arguments.documents]
    extract = extractor(arguments)
    counts: Counter[str] = Counter()
    for row in rows:
        text, spans = join_tokens(row["sentences"])
        document = split_document("", row["title"], None, text)
        try:
            findings = extract(document)
        except ReplyError as error:
            print(f"{row['title']}: counted as nothing found, since {error}")
            findings = Findings()
        counts += score(row, text, gold_mentions(row, spans), findings)
    print(f"documents                          {len(rows)}")
    print(f"gold entities found                {counts['found'] / counts['entities']:.1%}")
    print(f"found names that are gold          {counts['gold_names'] / counts['names']:.1%}")
    print(f"gold names given a type            {counts['typed'] / counts['gold_names']:.1%}")
    print(f"  given the gold type              {counts['rightly_typed'] / max(1, counts['typed']):.1%}")
    print(f"joined pairs with a gold relation  {counts['related_pairs'] / counts['pairs']:.1%}")
    print(f"joined pairs a document            {counts['pairs'] / len(rows):.2f}")
    print(f"  with a gold relation             {counts['related_pairs'] / len(rows):.2f}")


if __name__ == "__main__":
    main()
