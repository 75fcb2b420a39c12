"""The default extractor: names and facts found by rules for English, with no model.

Sentences become tokens (`lines`), capitalised runs become names (`runs`, `spans`), and each sentence becomes a `sketch`
for patterns to read. The `cast` gives each thing one name and type (`naming`). Facts come from nouns (`roles`,
`attachments`, `places`, `origins`), from verbs (`clauses`, which reads `predicates` and names their `relations`), from
`profiles` and from `dialogue`.
"""

from factloom.extract.rules.extractor import extract_by_rules

__all__ = ["extract_by_rules"]
