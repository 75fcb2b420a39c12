"""What an ingest would spend, worked out with no call."""

from collections.abc import Sequence
from math import ceil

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
    new_tokens = 0
    for text in (render_chunk(chunk) for document in documents for chunk in chunks(split(document))):
        if chat and chat.is_cached(EXTRACTION, text):
            meter.record(EXTRACTION.name, cached=1)
            continue
        new_tokens += (tokens := count_tokens(text))
        if chat:
            output = min(round(_EXTRACTED_TOKENS * tokens), chat.settings.max_output_tokens)
            meter.record(
                EXTRACTION.name, calls=1, input_tokens=chat.prompt_tokens(EXTRACTION, text), output_tokens=output
            )
    for task, (prompt, reply) in _TOKENS_OF_A_CALL.items() if chat else ():
        calls = round(new_tokens / _TEXT_TOKENS_IN_A_CALL[task])
        meter.record(task, calls=calls, input_tokens=calls * prompt, output_tokens=calls * reply)
    if embeds_remotely:
        meter.record(EMBEDDING, calls=ceil(new_tokens / 10_000), input_tokens=round(_EMBEDDED_TOKENS * new_tokens))
