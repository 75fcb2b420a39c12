"""The default extractor: names and facts found by rules for English, with no model.

`extractor` runs the steps in this order:

1. `tokens` splits each sentence into tokens.
2. `names` finds the spans of names.
3. `masking` replaces names and dates with placeholders, so that patterns can match a sentence.
4. `entities` gives each thing one name, type and description, and resolves pronouns.
5. `facts` finds what verbs, nouns and dialogue state about them.

Every step uses the word lists in `words`. Raise `RULES_VERSION` when a change here alters the output.
"""

from factloom.extract.rules.extractor import extract_by_rules

__all__ = ["extract_by_rules"]
