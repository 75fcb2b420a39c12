"""Set a question up for a search or an answer, doing without a part that is down if the settings allow it."""

from factloom.answer.citations import OnText
from factloom.answer.modes import QUERY_MODES, QUOTING_NOTICE, query
from factloom.core.settings import Settings
from factloom.errors import ModelError, ReplyError
from factloom.models.meter import Meter
from factloom.query.view import View
from factloom.repository.setup import Setup
from factloom.results import QueryResult
from factloom.search.candidates import Candidates
from factloom.search.question import Question
from factloom.store.lance import Lance

Asking = tuple[Question, Candidates, str]


def ask(view: View, lance: Lance, text: str, mode: str, settings: Settings, meter: Meter) -> Asking:
    """The question, the source of its candidates, and the mode that can be run."""
    embedder = Setup.remembered(view.head).open_embedder(settings, meter)
    question = Question(text, view, embedder, respell=mode in ("local", "auto"))
    if settings.fall_back and mode != "keyword" and mode in QUERY_MODES:
        try:
            _ = question.vector
        except ModelError as error:
            view.warnings.append(f"the embedder is down, so this was a keyword search: {error}")
            mode = "keyword"
    return question, Candidates(view, lance, embedder), mode


def answer(asking: Asking, top_k: int, settings: Settings, meter: Meter, on_text: OnText) -> QueryResult:
    setup = Setup.remembered(asking[1].view.head).with_models(settings)
    try:
        return query(*asking, top_k, setup.chat(settings, meter), on_text)
    except (ModelError, ReplyError) as error:
        if not settings.fall_back or not setup.model:
            raise
        quoted = query(*asking, top_k, None)
        warnings = [warning for warning in quoted.warnings if warning != QUOTING_NOTICE]
        return quoted.model_copy(update={"warnings": [*warnings, f"the model is down, so this answer quotes: {error}"]})
