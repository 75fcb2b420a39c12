"""Tell a question about the whole corpus from one about particular things, with no call."""

import re

_CORPUS = r"data ?set|corpus|collection|documents|articles|texts|sources|reports|data|stories|coverage"
_BREADTH = re.compile(
    rf"\b(?:(?:the|these|this|all|across) (?:\w+ )?(?:{_CORPUS})|themes?|trends?|patterns?|topics|overall|overview"
    r"|summari[sz]e|in general|recurring|big picture)\b",
    re.IGNORECASE,
)


def is_global(question: str) -> bool:
    return bool(_BREADTH.search(question))
