"""Several short documents in one `extraction` call, which then pays for the instructions only once."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from threading import Lock

from factloom.core.records import in_parts
from factloom.errors import BudgetError, RefusedError, ReplyError, ServerError, TooLongError
from factloom.extract.findings import Findings, SplitDocument
from factloom.extract.grounding import ChunkText, ground
from factloom.extract.model import extract_by_model
from factloom.extract.reply import EXTRACTION, RawExtraction, parse_extraction, render_chunk
from factloom.extract.shares import share_out
from factloom.extract.split import chunks
from factloom.models.chat import Chat

Outcome = tuple[Findings, Counter[str]] | ReplyError | BudgetError
# Chunks that read the same to the model, so that one reply serves them all.
Copies = list[SplitDocument]

_PACKED = replace(EXTRACTION, further_prompts=("packing",))
# A pack is no longer than an average chunk, so that a model which copes with the one copes with the other.
_PACK_BYTES = 6_000
# A strong model writes about one token for each byte that it reads. The rest of the limit is room to spare.
_BYTES_FOR_A_REPLY_TOKEN = 0.75
_FEWEST_THAT_FIT = 3


def plan_calls(documents: Sequence[SplitDocument], chat: Chat) -> list[list[Copies]]:
    """The chunks of each call. Only whole, short documents with no cached reply share one."""
    most = chat.settings.pack_documents
    room = min(_PACK_BYTES, _BYTES_FOR_A_REPLY_TOKEN * chat.settings.max_output_tokens)
    calls: list[list[Copies]] = []
    packed: dict[str, Copies] = {}
    pack: list[Copies] = []
    filled = 0
    chunked = list(map(chunks, documents))
    texts = [render_chunk(parts[0]) if len(parts) == 1 and most > 1 else "" for parts in chunked]
    short = {text for text in texts if 0 < len(text.encode()) <= room / _FEWEST_THAT_FIT}
    may_share = short - chat.cached_among(EXTRACTION, short)
    for parts, text in zip(chunked, texts, strict=True):
        size = len(text.encode())
        if text in packed:
            packed[text] += parts
        elif text not in may_share:
            calls += [[[chunk]] for chunk in parts]
        else:
            if len(pack) in (0, most) or filled + size > room:
                calls.append(pack := [])
                filled = 0
            pack.append(packed.setdefault(text, parts))
            filled += size
    return calls


def prompt_tokens(call: Sequence[Copies], chat: Chat) -> int:
    if len(call) == 1:
        return chat.prompt_tokens(EXTRACTION, render_chunk(call[0][0]))
    return chat.prompt_tokens(_PACKED, _render(call))


def extract_call(
    call: Sequence[Copies], chat: Chat, turn: Lock, *, has_coped: bool = False
) -> Iterator[tuple[SplitDocument, Outcome]]:
    """Each chunk's outcome. What a pack leaves unanswered is asked again in smaller ones, so a fault ends up alone.

    A reply with no fact at all is believed only if the model `has_coped` with the pack that these were left out of.
    Threads share out their replies in `turn`: if all computed at once, each would send its next call late.
    """
    if len(call) == 1:
        yield from ((chunk, _alone(chunk, chat)) for chunk in call[0])
        return
    outcomes: dict[int, list[Outcome]] = {}
    size = (len(call) + 1) // 2
    try:
        whole = chat.attempt(_PACKED, _render(call))
        if whole.facts or has_coped:
            outcomes = _shared_out(whole, call, chat, turn)
        else:
            size = 1
    except TooLongError as error:
        with suppress(ReplyError):
            outcomes = _shared_out(parse_extraction(error.partial), call, chat, turn, is_cut=True)
    except (ReplyError, BudgetError) as error:
        # Only the failures of single documents stop a run, and a server that is down must do so soon.
        if isinstance(error, ServerError) and not isinstance(error, RefusedError):
            size = 1
    for at, found in outcomes.items():
        yield from zip(call[at], found, strict=True)
    for left in in_parts((copies for at, copies in enumerate(call) if at not in outcomes), size):
        yield from extract_call(left, chat, turn, has_coped=has_coped or bool(outcomes))


def _shared_out(
    whole: RawExtraction, call: Sequence[Copies], chat: Chat, turn: Lock, *, is_cut: bool = False
) -> dict[int, list[Outcome]]:
    """Ground and cache each answered document's share. Gives the outcomes of its copies, by its position."""
    replies: dict[int, str] = {}

    def outcome(at: int, text: ChunkText) -> Outcome:
        findings, counts = ground(parse_extraction(replies[at]), text)
        return findings, counts + shares[at].dropped

    try:
        with turn:
            texts = [ChunkText(copies[0]) for copies in call]
            shares = share_out(whole, texts, chat.prompts[EXTRACTION.name], is_cut=is_cut)
            replies = {at: _as_reply(share.extraction) for at, share in shares.items()}
            return {at: [outcome(at, text) for text in (texts[at], *map(ChunkText, call[at][1:]))] for at in shares}
    finally:
        # They are paid for, however grounding ends. No other thread is to wait while they are written.
        ids = [[chunk.id for chunk in copies] for copies in call]
        chat.keep(EXTRACTION, [(render_chunk(call[at][0]), reply, ids[at]) for at, reply in replies.items()])


def _alone(chunk: SplitDocument, chat: Chat) -> Outcome:
    try:
        return extract_by_model(chunk, chat)
    except (ReplyError, BudgetError) as error:
        return error


def _render(call: Sequence[Copies]) -> str:
    blocks, first = [], 1
    for number, (chunk, *_) in enumerate(call, 1):
        blocks.append(f"Document {number}\n{render_chunk(chunk, first)}")
        first += sum(map(len, chunk.passages))
    return "\n\n".join(blocks)


def _as_reply(share: RawExtraction) -> str:
    """What the model would have replied to the document alone, which is how it is cached."""
    facts = [
        {name: value for name, value in fact._asdict().items() if name != "faults"}
        | {"qualifiers": [{"name": name, "value": value} for name, value in fact.qualifiers]}
        for fact in share.facts
    ]
    reply = json.dumps(
        {"entities": [entity._asdict() for entity in share.entities], "facts": facts}, ensure_ascii=False
    )
    # A closing tag in the text would be read as the end of a model's thinking.
    return reply.replace("</", "<\\/")
