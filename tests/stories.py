"""A small story with facts of every kind, and a mock model that reads it as a strong one would."""

from factloom import Document, Index
from loopback import ModelServer

MARKUP = "=1+1 </script><img src=x onerror='window.ran = 1'> [bold]"
FIRING = "Acme fired Bo Lind on 17 November 2023 for misleading its board."
DENYING = "Acme denies that it supplies Globex."
FINDING = f"The board lost faith in Bo Lind. {MARKUP}"
_TYPES = {"Acme": "organization", "Globex": "organization", "Bo Lind": "person", "Cy Rao": "person", "Oslo": "place"}


def _fact(subject, relation, target, kind, statement, qualifiers=(), **dates):
    fact = {"subject": subject, "relation": relation, "object": target, "kind": kind, "statement": statement}
    return fact | dates | {"qualifiers": [{"name": name, "value": value} for name, value in dict(qualifiers).items()]}


_NEWS = {
    "Acme fired Bo Lind yesterday for misleading its board.": _fact(
        "Acme", "fired", "Bo Lind", "event", FIRING, {"reason": "misleading its board"}, valid_from="2023-11-17"
    ),
    "Cy Rao once advised Acme.": _fact("Cy Rao", "advises", "Acme", "state", "Cy Rao advised Acme.", ended=True),
    "Acme hosted Globex from 2 May 2023 to 4 May 2023.": _fact(
        *("Acme", "hosted", "Globex", "event", f"Acme hosted Globex. {MARKUP}"),
        {"kind": "a summit", "from": MARKUP, "to": "the end"},
        valid_from="2023-05-02",
        valid_to="2023-05-04",
    ),
    "Acme says that it does not supply Globex.": _fact("Acme", "supplies", "Globex", "denial", DENYING),
    "Acme will expand to Oslo in 2025.": _fact(
        "Acme", "expands_to", "Oslo", "plan", "Acme plans to expand to Oslo in 2025.", valid_from="2025"
    ),
    "Acme is said to have a headcount of 900.": _fact("Acme", "headcount", "900", "claim", "Acme may employ 900."),
}
_MEMO = {
    "Acme fired Bo Lind on Friday, with a secret payoff.": _fact(
        *("Acme", "fired", "Bo Lind", "event", f"{FIRING} It gave him a secret payoff."),
        {"payoff": "a secret sum"},
        valid_from="2023-11-17",
    )
}
NEWS = Document(id="news", text=" ".join(_NEWS), date="2023-11-18", metadata={"team": "press"})
MEMO = Document(id="memo", text=" ".join(_MEMO), date="2023-11-20", metadata={"team": "legal"})


def respond(call):
    if call.task == "extraction":
        facts = [(_NEWS | _MEMO)[text] | {"sentences": [number]} for number, text in call.numbered.items()]
        entities = [{"name": name, "type": type} for name, type in _TYPES.items() if name in call.text.split("[1]")[-1]]
        return {"entities": entities, "facts": facts}
    if call.task == "alignment":
        return {"relations": [{"name": "advises", "one_at_a_time": "object"}]}
    if call.task == "report":
        findings = [{"text": FINDING, "facts": [1]}]
        return {"title": "Trouble at Acme", "summary": "Acme changed course.", "rating": 7, "findings": findings}
    return None


def story_index(folder, *documents):
    with ModelServer() as server:
        server.respond = respond
        Index(folder, model="mock", base_url=server.url, retries=0, report_min_entities=2).add(documents)
    return Index(folder)
