"""Compose questions on a graph from `phrases.yaml`. Their answers come from a plain walk, not from graph search."""

import random
from collections import defaultdict
from typing import NamedTuple

from factloom.query.present import value_of

REQUESTS = ["What is {}?", "What are {}?", "List {}.", "Show me {}", "{}?", "Give me the names of {}."]
VAGUE_VERBS = ["have", "get", "manage", "work on", "look after", "deal with", "bring in", "cover", "arrange"]
# No set of ends answers these.
BEYOND_PATHS = [
    "Which {kind} never {clause}?",
    "Which of the {kind} that {clause} is the largest?",
    "What are the top 3 {kind} that {clause}?",
    "Which {kind} that {clause} cost more than 20?",
    "Why is it that some {kind} {clause}?",
    "Which {kind} do not {clause}?",
    "Tell me about {name}.",
    "Are there {kind} that {clause}?",
    "What did the critics think of the {kind} that {clause}?",
]


class Phrase(NamedTuple):
    steps: list
    nouns: list
    kinds: list
    clauses: list
    questions: list


def reverse(steps):
    return [f"^{step}".replace("^^", "") for step in steps[::-1]]


class Composer:
    def __init__(self, repo, phrases, stored):
        self.random = random.Random(0)
        self.names = {row.id: row.name for row in repo.entities.all()}
        self.types = {row.id: row.type for row in repo.entities.all()}
        self.edges = defaultdict(lambda: defaultdict(set))
        for fact in repo.facts.all():
            self.names.setdefault(fact.object, fact.value_type and str(value_of(fact)))
            self.edges[fact.relation][fact.subject].add(fact.object)
            self.edges[f"^{fact.relation}"][fact.object].add(fact.subject)
        self.phrases = [
            Phrase(self.steps(key, stored), *([text for text in part.split("|") if text] for part in parts))
            for key, parts in phrases.items()
        ]

    def steps(self, key, stored):
        name = stored.get(key.lstrip("^"), key.lstrip("^"))
        step = ("^" * key.startswith("^") + name).replace("^^", "")
        return [step] if step in self.edges else step.split()

    def walk(self, nodes, steps):
        for step in steps:
            nodes = {end for node in nodes for end in self.edges[step].get(node, ())}
        return nodes

    def questions(self, count):
        makers = [self.chain] * 7 + [self.conjunction] * 3 + [self.unanswerable] * 2 + [self.both] + [self.fork] * 2
        makers += [self.in_a_year, self.of_a_type] * ("SOLD" in self.edges)
        found = {}
        while len(found) < count:
            maker, made = self.random.choice(makers), None
            while not made:
                made = maker()
            found[made[0]] = {
                "question": made[0],
                "answers": sorted({self.names[end] for end in made[1]}),
                "steps": made[2],
            }
        return list(found.values())

    def start(self):
        phrase = self.random.choice(self.phrases)
        starts = sorted(self.edges[phrase.steps[0]])
        return (phrase, self.random.choice(starts)) if starts else self.start()

    def kind(self, phrase, ends):
        """Where the ends are of several types, a question that names one of them would need a smaller answer."""
        types = {self.types.get(end) for end in ends}
        return (
            self.random.choice(phrase.kinds)
            if phrase.kinds
            else f"{types.pop()}s".lower()
            if len(types) == 1 and all(types)
            else ""
        )

    def noun_phrase(self, phrase, inner, ends):
        kind = self.kind(phrase, ends)
        choices = [f"the {noun} of {inner}" for noun in phrase.nouns]
        choices += 2 * [f"{inner}'s {noun}" for noun in phrase.nouns if not inner.startswith("the ")]
        choices += [f"the {kind} that {clause.format(inner)}" for clause in phrase.clauses if kind]
        return self.random.choice(choices) if choices else None

    def question(self, phrase, inner, ends):
        kind, noun = self.kind(phrase, ends), self.noun_phrase(phrase, inner, ends)
        choices = [question.format(inner) for question in phrase.questions]
        opener = self.random.choice(["Which", "Which", "What", "How many"])
        choices += [f"{opener} {kind} {clause.format(inner)}?" for clause in phrase.clauses if kind]
        # A verb that says little leaves only the kind of thing to go by.
        is_typed = kind and {f"{self.types.get(end)}s".lower() for end in ends} == {kind} and len(phrase.steps) == 1
        choices += [f"Which {kind} did {inner} {verb}?" for verb in self.random.sample(VAGUE_VERBS, 2) if is_typed]
        requests = REQUESTS + ["Who is {}?"] * 3 * ("people" in phrase.kinds)
        choices += [request.format(noun) for request in self.random.sample(requests, 3) if noun]
        return self.random.choice(choices) if choices else None

    def onward(self, ends):
        entities = ends & self.types.keys()
        choices = [phrase for phrase in self.phrases if len(phrase.steps) == 1 and self.walk(entities, phrase.steps)]
        return self.random.choice(choices) if choices else None

    def chain(self):
        phrase, node = self.start()
        text, ends = self.names[node], self.walk({node}, phrase.steps)
        steps = max(self.random.choice([1, 1, 2, 2, 2, 3]), len(phrase.steps))
        for _ in range(steps - len(phrase.steps)):
            text, phrase = self.noun_phrase(phrase, text, ends), self.onward(ends)
            if not text or not phrase or len(ends) > 150:
                return None
            ends = self.walk(ends, phrase.steps)
        text = ends and ends != {node} and self.question(phrase, text, ends)
        return text and (text, ends, steps)

    def conjunction(self):
        one, node = self.start()
        ends = self.walk({node}, one.steps)
        if not one.clauses or not ends or not ends <= self.types.keys():
            return None
        end = self.random.choice(sorted(ends))
        others = [
            (phrase, other)
            for phrase in self.phrases
            if phrase.clauses
            for other in sorted(self.walk({end}, reverse(phrase.steps)))[:1]
            if other != node
        ]
        if not others:
            return None
        two, other = self.random.choice(others)
        ends &= self.walk({other}, two.steps)
        first = self.random.choice(one.clauses).format(self.names[node])
        second, kind = self.random.choice(two.clauses).format(self.names[other]), self.kind(one, ends)
        if kind and self.random.random() < 0.2 and (onward := self.onward(ends)):
            ends = self.walk(ends, onward.steps)
            text = self.question(onward, f"the {kind} that {first} and {second}", ends)
            return text and (text, ends, len(one.steps + two.steps) + 1)
        forms = [f"Which {kind} {first} and {second}?", f"List the {kind} that {first} and {second}."]
        forms += [f"Which {kind} {second.removeprefix('are ').removeprefix('were ')} {first}?"] * second.startswith(
            ("are ", "were ")
        )
        forms += [f"Which {self.names[other]} {kind} {first}?"] * (len(two.steps) == 1)
        return kind and (self.random.choice(forms), ends, len(one.steps + two.steps))

    def fork(self):
        """Only the grammar tells the answer where a relation leads both to and from the same thing."""
        phrase, node = self.start()
        ends, others = self.walk({node}, phrase.steps), self.walk({node}, reverse(phrase.steps))
        text = others and others != ends and len(phrase.steps) == 1 and self.question(phrase, self.names[node], ends)
        return text and (text, ends, 1)

    def both(self):
        phrase, node = self.start()
        ends = self.walk({node}, phrase.steps)
        others = sorted(self.walk(ends, reverse(phrase.steps)) - {node})
        if not others or not phrase.clauses or not phrase.kinds:
            return None
        other = self.random.choice(others)
        pair = f"{self.random.choice(['both ', ''])}{self.names[node]} and {self.names[other]}"
        text = f"Which {self.kind(phrase, ends)} {self.random.choice(phrase.clauses).format(pair)}?"
        return text, ends & self.walk({other}, phrase.steps), 2 * len(phrase.steps)

    def of_a_type(self):
        phrase, node = self.start()
        ends = self.walk({node}, phrase.steps)
        types = sorted({self.types.get(end, "") for end in ends})
        if len(types) < 2 or not phrase.clauses:
            return None
        type = self.random.choice(types)
        ends, phrase = {end for end in ends if self.types[end] == type}, phrase._replace(kinds=[f"{type.lower()}s"])
        if self.random.random() < 0.5 or not (onward := self.onward(ends)):
            return self.question(phrase, self.names[node], ends), ends, 1
        inner, ends = self.noun_phrase(phrase, self.names[node], ends), self.walk(ends, onward.steps)
        text = self.question(onward, inner, ends)
        return text and (text, ends, 2)

    def in_a_year(self):
        phrase, node = self.start()
        ends, year = self.walk({node}, phrase.steps), self.random.choice(["1996", "1997", "1998"])
        ends = {end for end in ends if any(day.startswith(year) for day in self.walk({end}, ["orderDate"]))}
        text = ends and self.question(phrase, self.names[node], ends)
        return text and (f"{text.rstrip('?.')} in {year}?", ends, len(phrase.steps) + 1)

    def unanswerable(self):
        """The graph lacks the relation that is asked for, or the question needs more than a path."""
        (phrase, node), (lacking, _) = self.start(), self.start()
        ends, text = self.walk({node}, phrase.steps), None
        if self.random.random() < 0.6:
            if phrase.clauses and (kind := self.kind(phrase, ends)):
                clause = self.random.choice(phrase.clauses).format(self.names[node])
                text = self.random.choice(BEYOND_PATHS).format(kind=kind, clause=clause, name=self.names[node])
        elif lacking.kinds or lacking.nouns:
            inner, nodes = self.random.choice(
                [(self.names[node], {node}), (self.noun_phrase(phrase, self.names[node], ends), ends)]
            )
            text = inner and not self.walk(nodes, lacking.steps) and self.question(lacking, inner, set())
        return text and (text, set(), 0)
