"""Store a small index that a mock model built, with reports, a verdict, decisions and names in other scripts.

`format-1-model.zip` was made by running this with the release that wrote format 1. Never run it over that file.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from factloom import Document, Index
from factloom.store.manifest import FORMAT_VERSION
from loopback import ModelServer

RINA, RANI, DELHI = "रीना शर्मा", "सुनीता वर्मा", "दिल्ली"
SAID = {
    "Ann Ash plays for Rovers.": ("Ann Ash/person", "plays_for", "Rovers/organization", False),
    "Bob Birch played for Rovers.": ("Bob Birch/person", "played_for", "Rovers/organization", True),
    "Cy Cole is interim coach of Rovers.": ("Cy Cole/person", "interim_coach_of", "Rovers/organization", False),
    "Ledger runs MySQL.": ("Ledger/product", "runs", "MySQL/product", False),
    "Ash lives in Oslo.": ("Ash/person", "lives_in", "Oslo/place", False),
    f"{RINA} {DELHI} में रहती हैं।": (f"{RINA}/person", "lives_in", f"{DELHI}/place", False),
    f"{RANI} Rovers में काम करती हैं।": (f"{RANI}/person", "works_at", "Rovers/organization", False),
    "Işıl Yıldız knows Bob Birch.": ("Işıl Yıldız/person", "knows", "Bob Birch/person", False),
}


def respond(call):
    if call.task == "verdicts":
        return {"verdicts": [{"pair": number, "verdict": "same"} for number in call.numbered]}
    if call.task != "extraction":
        return None
    subject, relation, target, ended = SAID[call.numbered[1]]
    ends = [dict(zip(("name", "type"), end.split("/"), strict=True)) for end in (subject, target)]
    fact = {"subject": ends[0]["name"], "relation": relation, "object": ends[1]["name"], "sentences": [1]}
    return {"entities": ends, "facts": [fact | {"ended": ended}]}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, ModelServer() as server:
        server.respond = respond
        index = Index(folder, model="mock", base_url=server.url, report_min_entities=2)
        index.add([Document(id=f"d{number}", text=text, date="2024-03-01") for number, text in enumerate(SAID)])
        index.retract(index.facts("Işıl Yıldız").facts[0].id)
        last = index.merge(RINA, RANI).commit
        expected = {
            commit: [
                [f.id, f.subject, f.relation, f.object, f.valid_from, f.valid_to, f.evidence[0].text]
                for f in index.facts(commit=commit).facts
            ]
            for commit in range(1, last + 1)
        }
        stored = Path(__file__).with_name(f"format-{FORMAT_VERSION}-model")
        shutil.make_archive(str(stored), "zip", folder)
        stored.with_suffix(".json").write_text(json.dumps(expected) + "\n")
