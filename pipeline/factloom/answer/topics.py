"""A global answer with no model: passages grouped by meaning, whether or not the graph has facts from them."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import product
from math import isqrt

import numpy as np

from factloom.answer.citations import Answer, Numbering, unmarked
from factloom.answer.routing import kinds_of
from factloom.answer.sentences import Sentence, notes_for, quotable_sentences
from factloom.answer.themes import topic_terms
from factloom.core.periods import Period, between, period_of
from factloom.core.records import DOCUMENT, PassageRow, digest
from factloom.graph.wording import quotation
from factloom.models.embedder import Vector, normalized
from factloom.query.view import View
from factloom.search.candidates import Candidates
from factloom.search.modes import find_passages
from factloom.search.question import Question
from factloom.search.reading import Statistics, read
from factloom.search.window import day_of
from factloom.text.dates import find_dates
from factloom.text.names import NAME_WORD
from factloom.text.terms import terms

_UNSURE = "No passage is near to the question, so these are the themes of the whole index, which may not answer it."
_MOST_READ, _MOST_GROUPED = 20_000, 2_000
_MOST_ON_A_SUBJECT = 100
# A question on an abstract subject is never very near to a passage.
_LEAST_COSINE, _NEAR_COSINE = 0.2, 0.3
_LEAST_LIKENESS_TO_WHOLE = 0.3
_LEAST_SHARE_OF_BEST_COSINE = 0.6
_MOST_THEMES = 8
_STARTS, _ROUNDS = 4, 15
_QUOTES_IN_A_THEME = 3
_PASSAGES_QUOTED_FROM = 8
_PASSAGES_FOR_A_TITLE = 60
_NAMES_IN_A_TITLE = _WORDS_IN_A_TITLE = 3
_QUOTABLE_TERMS = range(4, 45)
# The name of a field, or front matter.
_FIELD = re.compile(r"^\w+:(?= )|\A---\n.*?(?:\n---|\Z)", re.MULTILINE | re.DOTALL)


def quote_topics(question: Question, candidates: Candidates) -> Answer:
    """Themes, the largest first, each with its size and with quotations from its most typical passages."""
    view = candidates.view.for_text()
    passages = _on_the_subject(question, candidates)
    is_unsure = passages == [] and kinds_of(question, candidates)["whole"] >= _LEAST_LIKENESS_TO_WHOLE
    passages = None if is_unsure else passages
    subject = set() if passages is None else topic_terms(question)
    if passages is None:
        passages, is_sample = _sample(view)
        basis = f"a sample of {len(passages):,} passages" if is_sample else f"all {_counted(len(passages))}"
        basis += " that pass the filters" if view.is_filtered else ""
        if question.period and not question.timing.prefers_newest:
            passages = _about_the_period(view, passages, question.period.period)
            basis = f"the {_counted(len(passages))} on {question.period.text}, of {basis}"
    else:
        basis = (
            f"the {_counted(len(passages))} nearest to the question, of {question.statistics.passages:,} in the index"
        )
    vectors = candidates.vectors(passages)
    unembedded = [row for row in passages if row not in vectors]
    vectors |= dict(zip(unembedded, candidates.embedder.embed([row.text for row in unembedded]), strict=True))

    numbering, sections, covered = Numbering(), [], 0
    seen: set[str] = set()
    for group in _groups(np.array([vectors[row] for row in passages])) if passages else ():
        rows = [passages[at] for at in group]
        telling = _telling_terms(question, rows[:_PASSAGES_FOR_A_TITLE])
        quotes = _quotes(quotable_sentences(view, question, rows[:_PASSAGES_QUOTED_FROM]), telling, subject, seen)
        if not quotes:
            continue
        notes = notes_for(view, question, quotes)
        lines = [f"- {unmarked(quotation(s.text) + notes[s])} {numbering.mark(s.span)}" for s in quotes]
        title = _title(view, question, rows[:_PASSAGES_FOR_A_TITLE], telling)
        sections.append("\n".join([f"{unmarked(title)} ({_counted(len(rows))})".lstrip(), *lines]))
        seen.update(s.text for s in quotes)
        covered += len(rows)
    if not sections:
        return Answer()
    share = "" if covered == len(passages) else f"{covered:,} of "
    text = "\n\n".join([*[_UNSURE] * is_unsure, *sections, f"These themes group {share}{basis}."])
    return Answer(text, numbering.spans, is_unsure=is_unsure)


def _counted(passages: int) -> str:
    return f"{passages:,} passage{'s' * (passages != 1)}"


def _on_the_subject(question: Question, candidates: Candidates) -> list[PassageRow] | None:
    """The passages near the question's subject, or None if it has no subject and so asks about all of them."""
    subject = topic_terms(question)
    if not subject:
        return None
    rows = [hit.row for hit in find_passages(question, candidates, "fused", _MOST_ON_A_SUBJECT)]
    cosines = {row: float(vector @ question.vector) for row, vector in candidates.vectors(rows).items()}
    best = max(cosines.values(), default=0.0)
    holding = [row for row in cosines if question.share(subject & read(row).terms.keys()) > question.share(subject) / 2]
    kinds = kinds_of(question, candidates)
    is_named = bool(question.names or question.capitalized)
    if kinds["whole"] > kinds["subject"] and not is_named and all(cosines[row] < _NEAR_COSINE for row in holding):
        # "The big picture" is no subject, though some passage may have those words.
        return None
    if best < _LEAST_COSINE or question.names_a_stranger:
        return holding
    return [
        row for row in cosines if cosines[row] >= _LEAST_SHARE_OF_BEST_COSINE * best or (is_named and row in holding)
    ]


def _about_the_period(view: View, passages: Sequence[PassageRow], period: Period) -> list[PassageRow]:
    """Those that were written in it, or that name a date in it."""
    days = {id: day_of(row) for id, row in view.repo.documents.get(row.document for row in passages).items()}

    def is_about(row: PassageRow) -> bool:
        if (day := days[row.document]) and period_of(day).overlaps(period):
            return True
        return any(between(found.first, found.last).overlaps(period) for found in find_dates(row.text, day))

    return list(filter(is_about, passages))


def _sample(view: View) -> tuple[list[PassageRow], bool]:
    """The passages that pass the filters, or a fixed random sample of them, and whether it is a sample."""
    rows: list[PassageRow] = []
    # An id opens with a hash of its document, so a large index is read only as far as is needed.
    prefixes = ["p" + "".join(digits) for digits in product("0123456789abcdef", repeat=2)]
    is_small = Statistics(view.repo).passages <= _MOST_READ
    for prefix in ["p"] if is_small else prefixes:
        if len(rows) >= _MOST_READ:
            break
        rows += view.keep_passages(view.repo.passages.with_prefix(prefix))
    return sorted(rows, key=lambda row: digest(row.id))[:_MOST_GROUPED], len(rows) > _MOST_GROUPED


def _groups(vectors: Vector) -> list[list[int]]:
    """Spherical k-means. The largest group comes first, and in each the vector that is nearest to its centre."""
    count, random = min(_MOST_THEMES, isqrt(len(vectors))), np.random.default_rng(0)

    def cosines_from_a_start() -> Vector:
        centres = vectors[random.choice(len(vectors), count, replace=False)]
        for _ in range(_ROUNDS):
            centres = normalized(np.eye(count, dtype=np.float32)[(vectors @ centres.T).argmax(axis=1)].T @ vectors)
        return vectors @ centres.T

    cosines = max((cosines_from_a_start() for _ in range(_STARTS)), key=lambda found: float(found.max(axis=1).sum()))
    order, nearest = np.argsort(-cosines.max(axis=1), kind="stable"), cosines.argmax(axis=1)
    groups = (order[nearest[order] == number].tolist() for number in range(count))
    return sorted(filter(None, groups), key=len, reverse=True)


def _telling_terms(question: Question, rows: Sequence[PassageRow]) -> dict[str, float]:
    """Each term, by how much more often these passages have it than the index does."""
    counts, statistics = Counter(term for row in rows for term in read(row).terms), question.statistics
    common = dict(counts.most_common(300))
    statistics.load(common)
    return {
        term: count
        / len(rows)
        * float(np.log1p(count / len(rows) * statistics.passages / max(1, statistics.count(term)) / 4))
        for term, count in common.items()
    }


def _title(view: View, question: Question, rows: Sequence[PassageRow], telling: dict[str, float]) -> str:
    """The names that most of a theme's documents share, then its most telling common words."""
    ids = {row.id for row in rows}
    named = [row for row in view.repo.named.find(document=(row.document for row in rows)) if row.passage in ids]
    counts = Counter(id for id, _ in {(id, row.document) for row in named for id in row.entities})
    entities = view.repo.entities.get(id for id in counts if counts[id] > 1 or len(rows) < _PASSAGES_QUOTED_FROM)
    ranked = sorted(
        (row for row in entities.values() if row.type != DOCUMENT),
        key=lambda row: (-counts[row.id] * question.statistics.specificity(row.passages), row.name),
    )
    names = list(dict.fromkeys(row.name for row in ranked))[:_NAMES_IN_A_TITLE]
    taken = set(terms(" ".join(names)))
    spellings = Counter(word for row in rows for word in NAME_WORD.findall(_FIELD.sub("", row.text)))
    usual = {found[0]: word for word, _ in reversed(spellings.most_common()) if len(found := terms(word)) == 1}
    plain = (t for t in telling if t not in taken and usual.get(t, "").islower() and len(usual[t]) > 3)
    words = [usual[term] for term in sorted(plain, key=lambda term: (-telling[term], term))[:_WORDS_IN_A_TITLE]]
    return ": ".join(filter(None, [", ".join(names), ", ".join(words)]))


def _quotes(
    sentences: Sequence[Sentence], telling: dict[str, float], subject: set[str], seen: set[str]
) -> list[Sentence]:
    """Whole sentences with the theme's telling terms and the question's, each adding to those before it."""
    left = [s for s in sentences if s.text not in seen and not s.is_retracted]
    chosen: list[Sentence] = []

    def worth(sentence: Sentence) -> tuple[bool, float]:
        new = sentence.terms.difference(*(s.terms for s in chosen))
        told = sum(telling.get(term, 0.0) for term in sorted(new)) / (5 + len(sentence.terms)) ** 0.5
        is_repeat = any(s.passage.document == sentence.passage.document for s in chosen)
        is_whole = len(sentence.terms) in _QUOTABLE_TERMS and sentence.text.rstrip("\"'”’)").endswith((".", "。"))
        # One that does not open with a name often leans on the sentence before it.
        stands_alone = any(sentence.text.removeprefix("The ").startswith(form.name) for form in sentence.named)
        return is_whole, told * (1 + len(subject & sentence.terms)) * (1 + stands_alone) / (1 + is_repeat)

    while left and len(chosen) < _QUOTES_IN_A_THEME:
        chosen.append(max(left, key=worth))
        left = [s for s in left if s.text != chosen[-1].text]
    return chosen
