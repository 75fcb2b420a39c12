"""The order of the rule extractor's steps."""

from collections.abc import Iterator

from factloom.extract.findings import Findings, FoundFact, FoundName, Name, SplitDocument
from factloom.extract.rules.attachments import find_attachments
from factloom.extract.rules.cast import Cast
from factloom.extract.rules.claims import Claim
from factloom.extract.rules.clauses import Clauses
from factloom.extract.rules.context import Context
from factloom.extract.rules.descriptions import describe
from factloom.extract.rules.dialogue import find_conversations
from factloom.extract.rules.lines import read_lines
from factloom.extract.rules.roles import find_roles
from factloom.extract.rules.sketch import Sketch, sketch_of
from factloom.extract.rules.spans import find_spans

RULES_VERSION = 1
_MOST_ASSOCIATIONS = 5


def extract_by_rules(document: SplitDocument) -> Findings:
    lines = read_lines(document)
    spans = find_spans(lines, document.text, document.title)
    sketches = [sketch_of(line, found) for line, found in zip(lines, spans, strict=True)]
    cast = Cast(sketches, document.text, document.title)
    context = Context(cast)
    facts = []
    for sketch in sketches:
        _describe_pronoun(sketch, cast, context, document.text)
        facts += _facts(sketch, cast, context)
    stated = {(fact.subject, fact.object) for fact in facts}
    facts += [
        fact
        for fact in find_conversations(sketches, cast)
        if fact.relation != "mentioned" or (fact.subject, fact.object) not in stated
    ]
    return Findings([name for sketch in sketches for name in _names(sketch, cast)], facts)


def _names(sketch: Sketch, cast: Cast) -> Iterator[FoundName]:
    tokens = sketch.line.tokens
    for span in sketch.spans:
        if name := cast.name(sketch, span):
            description = cast.descriptions.get(name)
            phrase = description.phrase if description else ""
            yield FoundName(tokens[span.first].start, tokens[span.stop - 1].end, name, phrase)


def _describe_pronoun(sketch: Sketch, cast: Cast, context: Context, text: str) -> None:
    """ "She is a battery engineer"."""
    pronoun, verb, article = map(sketch.word, range(3))
    if pronoun in ("he", "she") and verb in ("is", "was") and article in ("a", "an"):
        person, found = context.pronoun(pronoun), describe(sketch, 2, text)
        if person and found:
            cast.describe(person, *found)


def _facts(sketch: Sketch, cast: Cast, context: Context) -> list[FoundFact]:
    line = sketch.line
    names = [cast.name(sketch, span) for span in sketch.spans]

    def lookup(word: str) -> Name | None:
        return names[int(word[1:])] if word.startswith("@") else context.pronoun(word)

    context.speaker = cast.named(line.speaker)
    clauses = Clauses(sketch, lookup, context)
    claims = clauses.claims()
    if names:
        claims += [*find_roles(sketch, lookup), *find_attachments(sketch, lookup)]
    if cast.topic and clauses.subjects == [cast.topic] and clauses.is_plainly_true and clauses.is_definition:
        claims += _associations(cast.topic, names, claims)
    context.end_sentence(clauses.subjects, [name for name in names if name], clauses.is_about_its_subject)
    start, end, _ = line.sentence
    return [FoundFact(start, end, *claim) for claim in dict.fromkeys(claims) if claim.subject != claim.object]


def _associations(topic: Name, names: list[Name | None], claims: list[Claim]) -> list[Claim]:
    """The names in a profile's account of what its subject is belong with it, even if no rule can say how."""
    linked = {end for claim in claims for end in (claim.subject, claim.object)}
    return [Claim(topic, "associated_with", name) for name in names[:_MOST_ASSOCIATIONS] if name and name not in linked]
