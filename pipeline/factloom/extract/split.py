"""Cut a document into passages and chunks.

A gap is cut when it outranks every other gap nearby, so an edit moves only the cuts around it. Sizes are in
UTF-8 bytes, which follow token counts across scripts better than characters do, and need no vocabulary.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple
from zlib import crc32

from factloom.extract.citable import citable_sentences
from factloom.extract.findings import SplitDocument
from factloom.text.sentences import Sentence, find_headings, find_sentences

_HASHED_CHARACTERS = 48


class _Size(NamedTuple):
    reach: int
    limit: int


_PASSAGE = _Size(reach=450, limit=1_150)
_CHUNK = _Size(reach=3_000, limit=8_000)


def split_document(id: str, title: str | None, date: str | None, text: str) -> SplitDocument:
    sentences = find_sentences(text)
    runs = _runs(text, sentences, _PASSAGE)
    passages = [sentences[first:last] for first, last in runs]
    return SplitDocument(id, title, date, text, passages, headings=tuple(find_headings(text)))


def chunks(document: SplitDocument) -> list[SplitDocument]:
    """The same document several times, each with the passages of one chunk."""
    spans = [passage[0]._replace(end=passage[-1].end) for passage in document.passages]
    runs = _runs(document.text, spans, _CHUNK)
    passages = [citable_sentences(document.text, passage) for passage in document.passages]
    return [document._replace(passages=passages[first:last]) for first, last in runs]


def _runs(text: str, pieces: Sequence[Sentence], size: _Size) -> list[tuple[int, int]]:
    if not pieces:
        return []
    offsets = [0, *accumulate(len(text[piece.start : piece.end].encode()) + 1 for piece in pieces)]
    if offsets[-1] <= size.limit:
        return [(0, len(pieces))]
    ranks = [
        (piece.after, crc32(text[piece.start : min(piece.end, piece.start + _HASHED_CHARACTERS)].encode()), at)
        for at, piece in enumerate(pieces)
    ]

    def gaps(low: int, high: int) -> range:
        return range(max(1, bisect_left(offsets, low)), min(len(pieces), bisect_right(offsets, high)))

    def best(choices: range) -> int:
        return min(ranks[choices.start : choices.stop])[-1]

    margin = size.reach // 2
    cuts = [
        gap
        for gap in gaps(margin, offsets[-1] - margin)
        if gap == best(gaps(offsets[gap] - size.reach, offsets[gap] + size.reach))
    ]
    runs = []
    for first, last in pairwise([0, *cuts, len(pieces)]):
        while last - first > 1 and offsets[last] - offsets[first] > size.limit:
            farthest = min(offsets[first] + size.limit, offsets[last] - margin)
            cut = best(gaps(offsets[first] + margin, farthest) or gaps(offsets[first] + 1, offsets[first + 1]))
            runs.append((first, cut))
            first = cut
        runs.append((first, last))
    return runs
