"""What an ingest would spend, worked out with no call."""

from collections.abc import Sequence
from math import ceil

from factloom.extract.packs import Copies, plan_calls, prompt_tokens
from factloom.extract.reply import EXTRACTION, render_chunk
from factloom.extract.split import chunks
from factloom.models.chat import Chat
from factloom.models.meter import EMBEDDING, Meter
from factloom.models.tokens import count_tokens
from factloom.operations.ingest.extraction import split
from factloom.read.listing import Incoming
from factloom.update.alignment import ALIGNMENT
from factloom.update.reporting import REPORT
from factloom.update.verdicts import VERDICTS

# Extraction's input is counted. The rest depends on the graph that comes out, so it is scaled from the text's
# tokens by the ratios that `benchmarks/cost.py` finds on encyclopedia text.
_EXTRACTED_TOKENS = 4.5
_TEXT_TOKENS_IN_A_CALL = {ALIGNMENT.name: 5_000, REPORT.name: 480, VERDICTS.name: 7_500}
_TOKENS_OF_A_CALL = {ALIGNMENT.name: (2_400, 700), REPORT.name: (750, 450), VERDICTS.name: (3_300, 300)}
_EMBEDDED_TOKENS = 2.0


def estimate(documents: Sequence[Incoming], chat: Chat | None, meter: Meter, *, embeds_remotely: bool) -> None:
    """Record the expected spending on the meter."""
    splits = list(map(split, documents))
    if chat:
        new_tokens = sum(_record(call, chat, meter) for call in plan_calls(splits, chat))
    else:
        new_tokens = sum(count_tokens(render_chunk(chunk)) for document in splits for chunk in chunks(document))
    for task, (prompt, reply) in _TOKENS_OF_A_CALL.items() if chat else ():
        calls = round(new_tokens / _TEXT_TOKENS_IN_A_CALL[task])
        meter.record(task, calls=calls, input_tokens=calls * prompt, output_tokens=calls * reply)
    if embeds_remotely:
        meter.record(EMBEDDING, calls=ceil(new_tokens / 10_000), input_tokens=round(_EMBEDDED_TOKENS * new_tokens))


def _record(call: Sequence[Copies], chat: Chat, meter: Meter) -> int:
    """Record one extraction call, and return the tokens of its new text."""
    texts = [render_chunk(copies[0]) for copies in call]
    if chat.cached_among(EXTRACTION, texts[:1]):
        meter.record(EXTRACTION.name, cached=1)
        return 0
    tokens = sum(map(count_tokens, texts))
    output = min(round(_EXTRACTED_TOKENS * tokens), chat.settings.max_output_tokens)
    meter.record(EXTRACTION.name, calls=1, input_tokens=prompt_tokens(call, chat), output_tokens=output)
    return tokens
