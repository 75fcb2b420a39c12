"""Tell what a sentence asserts from what it asks, supposes or passes on."""

from factloom.extract.rules.grammar import word_set

# After one of these, the rest of the sentence is not put forward as true.
_DOUBT = word_set("""
    unless whether suppose supposing imagine assuming assume denied denies deny rumor rumors rumour rumours rumored
    rumoured false untrue doubt doubts hope hopes hoped wish wishes maybe perhaps possibly speculation pretend neither
    nor predict predicts predicted should alleged alleges claims claimed
""")


def first_doubt(words: list[str]) -> int:
    """The position from which a sentence is a question, a condition or hearsay."""
    if "?" in words[-3:] or "if" in words or "unless" in words:
        return 0
    denies = [at for at, word in enumerate(words) if word in ("not", "no") and "that" in words[at : at + 4]]
    return min([len(words), *denies, *(at for at, word in enumerate(words) if word in _DOUBT)])
