"""Whether a noun phrase says what a thing is, and not what a writer thinks of it."""

from factloom.extract.rules.grammar import ARTICLES, POSSESSIVES, is_adverb, word_set
from factloom.extract.rules.nouns import KIN, NOUN_TYPES, OFFICES, ROLES, is_site
from factloom.extract.rules.vocabulary import is_common

_KINDS = word_set("""
    affiliate app application assistant boat brand broadcaster browser builder carrier chain channel character chip
    conductor console contractor cooperative currency database dealer disease drug duo engine epic episode exchange
    expert explorer farm format foundation framework franchise fund game genus group illustrator instrument journal lab
    laboratory language law league lender magazine marketplace medication merchant model network newsletter newspaper
    operator outlet planet platform podcast processor program programme protocol provider publication satellite seller
    series server service ship shop show software specialist species store studio supplier system tablet tool trader
    union utility vaccine vendor vessel website
""")
_OPINIONS = word_set("""
    amazing awesome bad beautiful best better big decent different enjoyable excellent fantastic favorite favourite fine
    fun good great huge ideal incredible interesting nice only other perfect poor proud real right same solid strong
    terrible terrific total tough true very wonderful worst wrong
""")
# These say nothing until it is said of what.
_RELATIVE = (
    KIN | OFFICES | word_set("head leader owner member partner parent man woman star player rival spokesperson host")
)
_AFTER_A_KIND = word_set(", . ; that which who for") | {""}


def is_kind(noun: str) -> bool:
    return (
        noun in NOUN_TYPES
        or noun in ROLES
        or noun in _KINDS
        or is_site(noun)
        or noun.endswith(("ologist", "ician", "maker"))
    )


def is_telling(words: list[str], head: str, following: str) -> bool:
    """Whether a phrase is worth showing as a description. A rare noun is trusted only where the phrase clearly ends."""
    if not _OPINIONS.isdisjoint(words) or following in ("-", "/", "of") or following.startswith("@"):
        return False
    if not is_kind(head):
        is_rare = head.isalpha() and not is_common(head) and not head.endswith(("s", "ed", "ic"))
        is_plain = words[0] in ("a", "an") and not any(map(is_adverb, words))
        return (is_rare or head.endswith("ess")) and is_plain and following in _AFTER_A_KIND
    is_bare = len([word for word in words if word not in ARTICLES | POSSESSIVES]) == 1
    return not (is_bare and (words[0] == "the" or head in _RELATIVE or head in _KINDS))
