"""Tell a question about the whole corpus from one about particular things, with no call."""

import re

from factloom.text.names import NAME_WORD
from factloom.text.terms import terms

_CORPUS = r"data ?set|corpus|collection|documents|articles|texts|sources|reports|data|notes|files"
_WHOLE = re.compile(
    rf"\b(?:(?:in|across|from|of|on|throughout|do|does|are|is|to) (?:all )?"
    rf"(?:the|these|this|all|my|our) (?:{_CORPUS})\b"
    r"|(?:main|key|common|recurring|major|overall|emerging|top) (?:\w+ )?(?:themes?|topics|trends|patterns|ideas))",
    re.IGNORECASE,
)
# Nouns and verbs that ask for a synthesis, and not for a name, a date or a number.
_SYNTHESIS = re.compile(
    r"\b(?:themes?|trends?|patterns?|topics|overview|summar\w+|overall|in general|recurring|common|across|various"
    r"|factors|implications|challenges|strategies|insights|lessons|risks|approaches|perspectives|concerns|issues|ways"
    r"|roles?|impacts?|influenc\w+|effects?|affects?|discussed|evolv\w+|emerg\w+|typically|different)\b",
    re.IGNORECASE,
)
_OPEN_ENDED = re.compile(
    r"\W*(?:how (?:do|does|are|is|has|have|can)|what (?:are|role)|in what ways?|are there|why (?:do|are)|to what extent"
    r"|summari[sz]e|describe|give|list|what \w+ (?:\w+ )?(?:are|do|can|emerge))\b",
    re.IGNORECASE,
)
_GLOBAL_SCORE = 2
_SHORT_QUESTION = 10


def is_global(question: str, names: int) -> bool:
    """`names` counts the known entities in the question, which matters where it is typed in lower case."""
    words = NAME_WORD.findall(question)
    is_name = [word[0].isupper() and bool(terms(word)) for word in words]
    capitalized = sum(is_name[at] and (at == 1 or not is_name[at - 1]) for at in range(1, len(words)))
    particulars = (capitalized or (names if question.islower() else 0)) + bool(re.search(r"\d", question))
    synthesis = min(2, len(_SYNTHESIS.findall(question)))
    score = 3 * bool(_WHOLE.search(question)) + synthesis + bool(_OPEN_ENDED.match(question))
    return score - particulars >= _GLOBAL_SCORE or (not particulars and synthesis > 0 and len(words) > _SHORT_QUESTION)
