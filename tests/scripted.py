"""A mock model that extracts exactly what a test dictates."""

import re

from factloom import Document
from loopback import Reply

_LINE = re.compile(
    r"(?P<subject>.+?)(?:/(?P<left>\w+))? (?P<relation>[a-z]\w+) (?P<object>[A-Z\d][^=]*?)(?:/(?P<right>\w+))?"
)


def sentence(line):
    """A line is `Subject[/type] relation Object[/type]`, and then any of from=, to=, kind= and ended=yes."""
    return f"{line} ."


def extraction(call):
    entities, facts = {}, []
    for number, text in call.numbered.items():
        line = text.removesuffix(" .")
        options = dict(re.findall(r"(\w+)=(\S+)", line))
        if not (said := _LINE.fullmatch(re.sub(r" \w+=\S+", "", line))):
            continue
        for name, type in ((said["subject"], said["left"]), (said["object"], said["right"])):
            if not name.isdigit() and (type or name not in entities):
                entities[name] = {"name": name, "type": type or "", "description": "", "aliases": []}
        facts.append(
            {part: said[part] for part in ("subject", "relation", "object")}
            | {"sentences": [number], "kind": options.get("kind", "state"), "ended": "ended" in options}
            | {"valid_from": options.get("from"), "valid_to": options.get("to")}
        )
    return {"entities": list(entities.values()), "facts": facts}


class Script:
    """`verdicts` holds what the model says of each relation name when it is asked to align them, or a Reply."""

    def __init__(self, index, server):
        self.index, self.verdicts = index, {}
        server.respond = self.respond

    def respond(self, call):
        if call.task == "alignment":
            if isinstance(self.verdicts, Reply):
                return self.verdicts
            asked = re.findall(r"^(\w+)(?: \(event\))?: ", call.text.partition("\nNew:")[2], re.MULTILINE)
            said = (name for name in self.verdicts if name in asked or name == "unasked")
            return {"relations": [{"name": name, **self.verdicts[name]} for name in said]}
        return extraction(call) if call.task == "extraction" else None

    def add(self, id, *lines, date=None):
        return self.index.add([Document(id=id, text="\n\n".join(map(sentence, lines)), date=date)])

    def spans(self, relation, **filters):
        return [(f.subject, f.valid_from, f.valid_to) for f in self.index.facts(relation=relation, **filters).facts]
