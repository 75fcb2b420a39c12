"""The model extractor: one call for each chunk, halved where the model's limits demand it."""

from collections import Counter

from factloom.errors import ReplyError, TooLongError
from factloom.extract.findings import Findings, SplitDocument
from factloom.extract.grounding import ChunkText, ground
from factloom.extract.reply import EXTRACTION, parse_extraction, render_chunk
from factloom.models.chat import Chat

_MOST_HALVINGS = 3


def extract_by_model(chunk: SplitDocument, chat: Chat, halvings: int = 0) -> tuple[Findings, Counter[str]]:
    text = render_chunk(chunk)
    try:
        return ground(chat.ask(EXTRACTION, text, [chunk.id]), ChunkText(chunk))
    except TooLongError as error:
        if halvings == _MOST_HALVINGS or sum(map(len, chunk.passages)) < 2:
            return _salvaged(error, chunk)
    (first, first_counts), (second, second_counts) = (
        extract_by_model(half, chat, halvings + 1) for half in _halves(chunk)
    )
    chat.note_too_long(EXTRACTION, text, [chunk.id])
    return Findings(first.names + second.names, first.facts + second.facts), first_counts + second_counts


def _salvaged(error: TooLongError, chunk: SplitDocument) -> tuple[Findings, Counter[str]]:
    """A model that overruns on so little text is repeating itself, and the facts before the cut still hold."""
    try:
        findings, counts = ground(parse_extraction(error.partial), ChunkText(chunk))
    except ReplyError:
        raise error from None
    if not findings.facts:
        raise error
    return findings, counts + Counter({"replies cut off": 1})


def _halves(chunk: SplitDocument) -> list[SplitDocument]:
    passages = chunk.passages
    if len(passages) == 1:
        middle = len(passages[0]) // 2
        passages = [passages[0][:middle], passages[0][middle:]]
    middle = len(passages) // 2
    return [chunk._replace(passages=passages[:middle]), chunk._replace(passages=passages[middle:])]
