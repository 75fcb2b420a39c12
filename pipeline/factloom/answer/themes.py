"""Choose the community reports that matter to a question, at a cost that does not grow with the corpus."""

from collections import Counter
from collections.abc import Sequence
from math import log
from typing import NamedTuple

from factloom.answer.labels import labels_for
from factloom.answer.routing import asking_terms
from factloom.core.records import UNRATED, CommunityRow, PassageRow, ReportRow, grouped
from factloom.graph.excerpts import Excerpt
from factloom.graph.summarize import HIGHEST_RATING
from factloom.graph.wording import quotation
from factloom.query.present import Span, span_of
from factloom.query.reports import reports_in_view
from factloom.query.view import View
from factloom.repository.excerpts import excerpts_of
from factloom.repository.joins import members_of, with_ancestors
from factloom.search.candidates import Candidates
from factloom.search.modes import find_passages
from factloom.search.question import Question
from factloom.search.reading import read
from factloom.text.subjects import searched_terms, searched_text
from factloom.text.terms import terms

_CANDIDATES = 60
_SIZE_WEIGHT = 0.03
# Three points of rating count for about as much as twice the entities.
_RATING_WEIGHT = 0.25
_VOTE_WEIGHT = 0.5
_VOTERS = 60
_LEAST_SHARE_OF_BEST_COSINE = 0.7
_QUOTABLE_TERMS = range(6, 45)
_KEYWORD_WEIGHT = 0.3
_MOST_SHARED_FACTS = 0.5


class Theme(NamedTuple):
    """`passages` match the question, and name the community's entities."""

    community: CommunityRow
    report: ReportRow
    passages: list[PassageRow]


def find_themes(question: Question, candidates: Candidates) -> list[Theme]:
    """The largest top communities, and those at any level that are near the question, without repeats."""
    view, repo = candidates.view, candidates.view.repo
    top = repo.communities.find(parent=[""])
    if not top:
        return []
    if view.is_filtered:
        passing = Counter(id for fact in view.for_text().keep_facts(repo.facts.all()) for id in fact.entities)
        sizes = {id: sum(entity in passing for entity in entities) for id, entities in members_of(repo, top).items()}
        top = [row._replace(size=sizes[row.id]) for row in top if sizes[row.id]]
    near = [
        *candidates.nearest(ReportRow, question.vector, _CANDIDATES),
        *candidates.matching(ReportRow, question.weights, _CANDIDATES),
    ]
    largest = sorted(top, key=lambda row: (-row.size, row.id))[:_CANDIDATES]
    votes, voters = _votes(question, candidates)
    most_voted = sorted(votes, key=lambda id: (-votes[id], id))[:_CANDIDATES]
    communities = with_ancestors(repo, [*most_voted, *(report.community for report in near)])
    communities |= {row.id: row for row in largest}

    reports = reports_in_view(view, list(communities.values()))
    vectors = candidates.vectors(reports.values())
    unembedded = [report for report in reports.values() if report not in vectors]
    vectors |= dict(zip(unembedded, candidates.embedder.embed(list(map(searched_text, unembedded))), strict=True))

    def worth(report: ReportRow) -> float:
        keywords = question.share(set(searched_terms(report)))
        # A quoted report's rating only counts its evidence, which its size tells already.
        is_rated = report.model and report.rating != UNRATED
        rating = report.rating - HIGHEST_RATING / 2 if is_rated else 0
        size = log(1 + communities[report.community].size) + _RATING_WEIGHT * rating
        voted = (votes.get(report.community, 0) / max(votes.values(), default=1)) ** 0.5
        match = float(vectors[report] @ question.vector) + _KEYWORD_WEIGHT * keywords + _VOTE_WEIGHT * voted
        return match + _SIZE_WEIGHT * size if has_a_topic else size

    has_a_topic = bool(topic_terms(question))
    chosen: list[ReportRow] = []
    overlapping: list[ReportRow] = []
    cited: set[str] = set()
    for report in sorted(reports.values(), key=lambda report: (-worth(report), report.community)):
        if len(cited.intersection(report.facts)) < _MOST_SHARED_FACTS * len(report.facts):
            chosen.append(report)
            cited.update(report.facts)
        elif report.model and report.findings:
            overlapping.append(report)
    # A parent cites its children's facts and tells less of them, so such reports are still read if there is room.
    return [Theme(communities[r.community], r, voters.get(r.community, [])) for r in (*chosen, *overlapping)]


def cited_excerpts(view: View, ids: Sequence[str]) -> list[Excerpt]:
    """The clearest excerpt that passes the filters, for each of these facts of a report."""
    excerpts = excerpts_of(view.repo, view.repo.facts.get(ids).values(), view.keep_evidence)
    return [excerpts[id][0] for id in ids]


def topic_terms(question: Question) -> set[str]:
    """The terms of a question that say what it is about, and not just that it wants themes."""
    return question.weights.keys() - asking_terms()


def sentences_of(view: View, question: Question, theme: Theme) -> list[tuple[str, Span]]:
    """The sentence nearest to the question in each of a theme's passages."""
    topic, found = topic_terms(question), []
    for row in theme.passages:
        reading = read(row)
        whole = [
            (question.share(words & topic), start, end)
            for (start, end, _), words in zip(reading.sentences, reading.sentence_terms, strict=True)
            if len(words) in _QUOTABLE_TERMS and row.text[start:end].rstrip("\"'”’)").endswith((".", "。"))
        ]
        if whole and (best := max(whole))[0]:
            found.append((quotation(row.text[best[1] : best[2]]), Span(row.id, *best[1:])))
    labels = labels_for(view, [span for _, span in found])
    return [(quote + labels[span], span) for quote, span in found]


def evidence_of(view: View, question: Question, theme: Theme) -> list[tuple[str, Span]]:
    """Sentences on the question first, then those that the report cites."""
    topic = topic_terms(question)
    excerpts = cited_excerpts(view, theme.report.facts)
    labels = labels_for(view, [span_of(excerpt.evidence) for excerpt in excerpts])
    cited = [
        (e.text if e.evidence.wording else e.quote + labels[span_of(e.evidence)], span_of(e.evidence)) for e in excerpts
    ]
    cited.sort(key=lambda pair: -question.share(topic.intersection(terms(pair[0]))))
    return [*sentences_of(view, question, theme), *cited]


def _votes(question: Question, candidates: Candidates) -> tuple[dict[str, float], dict[str, list[PassageRow]]]:
    """Each passage that matches the question votes for the community that most of its names are in.

    A report is too short to show all that its community's documents discuss, and these votes make up for that.
    """
    repo = candidates.view.repo
    hits = find_passages(question, candidates, "fused", _VOTERS) if topic_terms(question) else []
    # Abstract words such as "risks" match passages on any subject, which their vectors show to be far off.
    cosines = {
        row: float(vector @ question.vector) for row, vector in candidates.vectors([h.row for h in hits]).items()
    }
    hits = [hit for hit in hits if cosines[hit.row] >= _LEAST_SHARE_OF_BEST_COSINE * max(cosines.values())]
    forms = repo.forms.find(document=(hit.row.document for hit in hits))
    leaves = repo.members.get(form.entity for form in forms)
    in_documents = grouped((form for form in forms if form.entity in leaves), lambda form: form.document)
    votes: dict[str, float] = {}
    voters: dict[str, list[PassageRow]] = {}
    for rank, hit in enumerate(hits):
        shares: Counter[str] = Counter()
        for form in in_documents.get(hit.row.document, ()):
            shares[leaves[form.entity].leaf] += form.mentions * (4 if hit.row.id in form.passages else 1)
        for leaf, _ in shares.most_common(1):
            votes[leaf] = votes.get(leaf, 0) + 1 / (10 + rank)
            voters.setdefault(leaf, []).append(hit.row)
    return votes, voters


def coverage_note(candidates: Candidates, themes: list[Theme]) -> str:
    """An entity with no fact is in no community, so the share is of the others."""
    repo = candidates.view.repo
    covered = {id for ids in members_of(repo, (theme.community for theme in themes)).values() for id in ids}
    share = 100 * len(covered) // max(1, sum(row.size for row in repo.communities.find(parent=[""])))
    reports = f"{len(themes)} community reports, which cover" if len(themes) > 1 else "1 community report, which covers"
    return f"Drawn from {reports} {share or 'under 1'}% of the entities that have a fact."
