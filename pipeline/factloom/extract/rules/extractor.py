"""The order of the rule extractor's steps."""

from collections.abc import Iterator

from factloom.extract.findings import Findings, FoundFact, FoundName, Name, SplitDocument
from factloom.extract.rules.attachments import find_attachments
from factloom.extract.rules.cast import Cast
from factloom.extract.rules.clauses import Clauses
from factloom.extract.rules.context import Context
from factloom.extract.rules.descriptions import describe
from factloom.extract.rules.dialogue import find_conversations
from factloom.extract.rules.lines import read_lines
from factloom.extract.rules.origins import find_origins
from factloom.extract.rules.places import find_places, sites_of
from factloom.extract.rules.profiles import find_associations, find_works
from factloom.extract.rules.roles import find_roles
from factloom.extract.rules.sketch import Sketch, sketch_of
from factloom.extract.rules.spans import find_spans


def extract_by_rules(document: SplitDocument) -> Findings:
    lines = read_lines(document)
    spans = find_spans(lines, document.text, document.title)
    sketches = [sketch_of(line, found) for line, found in zip(lines, spans, strict=True)]
    cast = Cast(sketches, document.text, document.title)
    context = Context(cast)
    facts, origins = [], []
    for sketch in sketches:
        _describe_pronoun(sketch, cast, context, document.text)
        found = _read(sketch, cast, context, document.text)
        facts += found.facts
        origins += found.names
    stated = {(fact.subject, fact.object) for fact in facts}
    facts += [
        fact
        for fact in find_conversations(sketches, cast)
        if fact.relation != "mentioned" or (fact.subject, fact.object) not in stated
    ]
    names = [name for sketch in sketches for name in _names(sketch, cast)]
    return Findings(sorted(names + origins, key=lambda name: name.start), facts)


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


def _read(sketch: Sketch, cast: Cast, context: Context, text: str) -> Findings:
    """A sentence's facts, and the names that only its facts bring in."""
    line, topic = sketch.line, cast.topic
    names = [cast.name(sketch, span) for span in sketch.spans]

    def lookup(word: str) -> Name | None:
        return names[int(word[1:])] if word.startswith("@") else context.pronoun(word)

    context.speaker = cast.named(line.speaker)
    clauses = Clauses(sketch, lookup, context)
    claims = clauses.claims()
    is_opening = sketch is cast.opening and clauses.is_plainly_true
    origins = []
    if names:
        claims += [*find_roles(sketch, lookup), *find_attachments(sketch, lookup, cast), *find_works(sketch, lookup)]
        if topic and is_opening and cast.is_site(topic):
            claims += sites_of(topic, sketch, lookup)
        claims += list(find_places(sketch, lookup, claims))
    if clauses.is_plainly_true and (topic or clauses.is_definition):
        is_defined = clauses.is_definition and len(clauses.subjects) == 1
        defined = topic if is_opening else clauses.subjects[0] if is_defined else None
        origins = list(find_origins(sketch, lookup, text, defined, bool(topic)))
        claims += [claim for _, claim in origins]
        if topic and (is_opening or (clauses.subjects == [topic] and clauses.is_definition)):
            claims += list(find_associations(topic, sketch, lookup, claims))
    context.end_sentence(clauses.subjects, [name for name in names if name], clauses.is_about_its_subject)
    start, end, _ = line.sentence
    facts = [FoundFact(start, end, *claim) for claim in dict.fromkeys(claims) if claim.subject != claim.object]
    return Findings([name for name, _ in origins], facts)
