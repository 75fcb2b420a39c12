"""What the usual keys of memos, minutes, mail, standards and static sites mean. Keys are in snake case."""

from factloom.text.names import snake_case


def _keys(text: str) -> frozenset[str]:
    return frozenset(text.split())


TITLES = _keys("title subject re")
ALIASES = _keys("alias aliases")
AUTHORS = _keys("author authors by written_by prepared_by writer writers creator creators byline")
SENDERS = _keys("from sender")
RECIPIENTS = {"to": "sent_to", "cc": "copied_to", "bcc": "copied_to"}
# The last word of a key whose values are people, as in "Code owners".
_ROLES = _keys("""
    approver assignee attendee author chair contact contributor decider delegate editor facilitator lead maintainer
    manager owner participant presenter reporter reviewer secretary speaker sponsor stakeholder translator
""")
# The roles that also label the turns of a transcript.
SPEAKING = _keys("chair facilitator lead manager participant presenter reporter reviewer secretary speaker")
_GROUPS = _keys("present absent apologies attendance consulted informed assigned_to")
_NOT_BY_PEOPLE = _keys("due_by review_by sort_by order_by group_by generated_by powered_by")
# These also name a link that follows them, as in "Superseded by [...](...)".
SUCCESSIONS = _keys("supersedes superseded_by replaces replaced_by obsoletes obsoleted_by amends amended_by")
# Keys whose values are other documents.
REFERENCES = SUCCESSIONS | _keys("""
    updates updated_by extends extended_by requires required_by depends_on blocks blocked_by implements references
    related related_to relates_to see_also
""")
LISTS = _keys("tags keywords categories labels topics")
_DESCRIPTIVE = _keys("""
    category classification created date deadline department due id language licence license location modified
    priority project published publisher reference revision status type updated version
""")
# These tell a program how to show or carry the document, and say nothing of it.
_TECHNICAL = _keys("layout template slug permalink toc menu cssclass cssclasses return_path message_id in_reply_to")
_TECHNICAL_PREFIXES = ("content_", "mime_", "nav_", "redirect_", "sidebar", "x_")
_USUAL = TITLES | AUTHORS | SENDERS | RECIPIENTS.keys() | REFERENCES | LISTS


def as_key(text: str) -> str:
    return snake_case(text.replace("(s)", ""))


def role_of(key: str) -> str | None:
    """The relation from a document to each of the people under this key, if it is a key for people."""
    if key in _GROUPS or (key.endswith("_by") and key not in REFERENCES and key not in _NOT_BY_PEOPLE):
        return key
    singular = key.removesuffix("s")
    return singular if singular.rpartition("_")[2] in _ROLES else RECIPIENTS.get(key)


def is_usual(key: str) -> bool:
    return key in _USUAL or key.rpartition("_")[2] in _DESCRIPTIVE or bool(role_of(key))


def is_technical(key: str) -> bool:
    return key in _TECHNICAL or (key.startswith(_TECHNICAL_PREFIXES) and not role_of(key))
