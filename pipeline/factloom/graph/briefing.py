"""What a model is shown to write a report from: its parts' reports, and statements that cover the rest."""

import heapq
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from factloom.core.records import EvidenceRow, FactRow, Finding, ReportRow, grouped
from factloom.graph.excerpts import Excerpt
from factloom.text.terms import terms

_LEAST_TOKENS = 250
_LONGEST_SUMMARY = 900
# A parent tells less of each part than the part's own report does.
_SHARE_OF_REPORTS_READ = 0.3
_SHARE_FOR_DESCRIPTIONS = 0.12
_SHARE_FOR_REPORTS = 0.6
# Another source's statement of a fact that is already shown must bring this many new words.
_LEAST_NEWS_IN_A_REPEAT = 4
_DECAY_IN_A_PASSAGE = 0.85


class Material(NamedTuple):
    """All that a report could be written from.

    Attributes:
        parts: The reports that a model wrote on the community's children.
        excerpts: Those of the facts that the parts do not cover, with the clearest of each fact first.
        weights: How much each of those facts matters.
        entities: The community's members.
        positions: Where each piece of evidence starts in its document.
    """

    parts: Sequence[ReportRow]
    excerpts: Sequence[Excerpt]
    weights: Mapping[FactRow, float]
    entities: Collection[str]
    positions: Mapping[EvidenceRow, int]


class Briefing(NamedTuple):
    """A prompt. Its line `[n]` stands for the facts `cites[n - 1]`, and it rests on `parts` and `excerpts`."""

    text: str
    cites: list[tuple[str, ...]]
    parts: list[ReportRow]
    excerpts: list[Excerpt]

    @property
    def rests_on(self) -> list[tuple[str, str]]:
        """Each fact's id with its basis. A part's summary may draw on anything that the part's writer saw."""
        inherited = (pair for part in self.parts for pair in zip(part.shown, part.basis, strict=True))
        return list(dict.fromkeys([*((excerpt.fact.id, excerpt.basis) for excerpt in self.excerpts), *inherited]))


def brief(material: Material, most_tokens: int) -> Briefing:
    """Fill a budget that grows with the text behind the community, so that cost follows the corpus's length."""
    own = {e.quote for e in material.excerpts if all(id in material.entities for id in e.fact.entities)}
    for_statements = sum(map(_tokens, own))
    lines = [[_tokens(part.title), *(_tokens(line.text) for line in _numbered_in(part))] for part in material.parts]
    for_reports = sum(max(sum(costs[:2]), int(_SHARE_OF_REPORTS_READ * sum(costs))) for costs in lines)
    budget = min(most_tokens, max(_LEAST_TOKENS, for_statements + for_reports))

    share = _SHARE_FOR_REPORTS if material.excerpts else 1
    parts, spent = _fitting_parts(material.parts, max(budget - for_statements, min(for_reports, int(share * budget))))
    budget -= spent
    has_descriptions = any(any(excerpt.descriptions) for excerpt in material.excerpts)
    for_descriptions = int(_SHARE_FOR_DESCRIPTIONS * budget) if has_descriptions else 0
    chosen = _covering(material, budget - for_descriptions)
    descriptions, chosen = _described(chosen, for_descriptions)
    chosen.sort(key=lambda e: (e.evidence.stated or "", e.evidence.document, material.positions[e.evidence]))
    return _laid_out(parts, descriptions, chosen)


def _tokens(line: str) -> int:
    """About what a numbered line costs in any script. An ingest does not wait for a tokenizer's vocabulary."""
    return len(line.encode(errors="replace")) // 4 + 3


def _numbered_in(part: ReportRow) -> list[Finding]:
    summary = part.summary if len(part.summary) <= _LONGEST_SUMMARY else f"{part.summary[:_LONGEST_SUMMARY]} …"
    return [Finding(summary, part.facts), *map(Finding.unpacked, part.findings)]


def _fitting_parts(parts: Sequence[ReportRow], budget: int) -> tuple[dict[ReportRow, list[Finding]], int]:
    """Every part's summary before any part's findings, the highest rated first. Also returns the tokens spent."""
    ranked = sorted(parts, key=lambda part: (-part.rating, -len(part.shown), part.community))
    offers = [(depth, part, finding) for part in ranked for depth, finding in enumerate(_numbered_in(part))]
    kept: dict[ReportRow, list[Finding]] = {}
    spent = 0
    for depth, part, finding in sorted(offers, key=lambda offer: offer[0]):
        cost = _tokens(finding.text) + (0 if depth else _tokens(part.title))
        if not kept or (spent + cost <= budget and (part in kept or not depth)):
            kept.setdefault(part, []).append(finding)
            spent += cost
    return kept, spent


def _covering(material: Material, budget: int) -> list[Excerpt]:
    """Choose greedily, by a fact's weight and by how much of what it says is still unsaid.

    A gain only falls as more is chosen, so one is worked out again only when it reaches the top of the heap.
    """
    excerpts = material.excerpts
    words = [_words_of(excerpt) for excerpt in excerpts]
    said: set[str] = set()
    said_of: dict[frozenset[str], set[str]] = {}
    facts: set[str] = set()
    quotes: set[str] = set()
    passages: Counter[str] = Counter()

    def gain(at: int) -> float:
        excerpt, novelty = excerpts[at], len(words[at] - said) / len(words[at])
        news = len(words[at] - said_of.get(frozenset(excerpt.fact.entities), set()))
        is_repeat = excerpt.fact.id in facts
        if not news or (is_repeat and (news < _LEAST_NEWS_IN_A_REPEAT or not excerpt.evidence.wording)):
            return 0
        # The root keeps a hub's many facts from crowding out all the others.
        weight: float = (1 + material.weights[excerpt.fact]) ** 0.5 * (0.5 if is_repeat else 1)
        return weight * (0.3 + novelty) * _DECAY_IN_A_PASSAGE ** passages[excerpt.evidence.passage]

    heap = [(-gain(at), at) for at in range(len(excerpts))]
    heapq.heapify(heap)
    chosen: list[Excerpt] = []
    while heap:
        _, at = heapq.heappop(heap)
        excerpt, worth = excerpts[at], gain(at)
        cost = _tokens(excerpt.text if excerpt.quote in quotes else excerpt.line)
        if not worth or (chosen and cost > budget):
            continue
        if heap and (-worth, at) > heap[0]:
            heapq.heappush(heap, (-worth, at))
            continue
        chosen.append(excerpt)
        budget -= cost
        said.update(words[at])
        said_of.setdefault(frozenset(excerpt.fact.entities), set()).update(words[at])
        facts.add(excerpt.fact.id)
        quotes.update([] if excerpt.evidence.wording else [excerpt.quote])
        passages[excerpt.evidence.passage] += 1
    return chosen


def _words_of(excerpt: Excerpt) -> set[str]:
    """What it says of its entities. Its kind and bounds count too, as a return to a post may have no new word."""
    fact = excerpt.fact
    words = set(terms(excerpt.line)).difference(terms(" ".join(excerpt.names)))
    return words | {f"{fact.kind} {fact.relation} {fact.valid_from} {fact.valid_to}"}


def _described(excerpts: Sequence[Excerpt], budget: int) -> tuple[list[str], list[Excerpt]]:
    """Describe the entities that are named most. Only an excerpt that lent a description keeps its own."""
    offers = grouped(
        (
            (id, f"- {name}: {description}", excerpt)
            for excerpt in excerpts
            for id, name, description in zip(excerpt.fact.entities, excerpt.names, excerpt.descriptions, strict=False)
            if description
        ),
        lambda offer: offer[0],
    )
    lines, lenders = [], set()
    for (_, line, excerpt), *_ in sorted(offers.values(), key=len, reverse=True):
        if _tokens(line) <= budget:
            budget -= _tokens(line)
            lines.append(line)
            lenders.add(excerpt)
    return lines, [excerpt if excerpt in lenders else excerpt._replace(descriptions=()) for excerpt in excerpts]


def _laid_out(parts: Mapping[ReportRow, list[Finding]], descriptions: list[str], excerpts: list[Excerpt]) -> Briefing:
    lines = ["Entities:", *descriptions] if descriptions else []
    cites: list[tuple[str, ...]] = []

    def number(text: str, facts: tuple[str, ...]) -> None:
        cites.append(facts)
        lines.append(f"[{len(cites)}] {text}")

    for part, findings in parts.items():
        lines.append(f"Report on a part: {part.title}")
        for finding in findings:
            number(*finding)
    heading, quoted = "" if lines else "Statements:", set()
    for excerpt in excerpts:
        # Only a model's statement has its source's date in its basis.
        date = excerpt.evidence.wording and excerpt.evidence.stated
        if heading != (heading := f"Stated on {date[:10]}:" if date else "Statements:"):
            lines.append(heading)
        number(excerpt.text if excerpt.quote in quoted else excerpt.line, (excerpt.fact.id,))
        quoted.update([] if excerpt.evidence.wording else [excerpt.quote])
    return Briefing("\n".join(lines), cites, list(parts), excerpts)
