"""Store a small index in the present format: run it when a new format is made, and never over a released one."""

import json
import shutil
import tempfile
from pathlib import Path

from factloom import Document, Index
from factloom.store.manifest import FORMAT_VERSION

with tempfile.TemporaryDirectory() as folder:
    index = Index(folder, model="none")
    index.add(
        [Document(id="acme", text="Alice Moyo joined Acme in January 2023. Acme is based in Oslo.", date="2023-02-01")]
    )
    index.add(
        [Document(id="bigtech", title="News", text="Alice Moyo joined BigTech in June 2025.", metadata={"team": "hr"})]
    )
    index.add([Document(id="other", text="Ali Moya founded Hooli. Ali Moya was born on 3 May 1990.")])
    index.add([Document(id="gone", text="Bo Lind lives in Bergen.")])
    index.remove("gone")
    index.put_entity("Ticket 7", type="ticket", ref="crm://7", properties={"open": True})
    index.merge("Alice Moyo", "Ali Moya")
    index.retract(index.facts("Oslo").facts[0].id)
    # These two stay in the journal.
    index.put_entity(ref="crm://7", properties={"open": False})
    last = index.remember("I live in Turku.", speaker="Cy Oduya", date="2025-08-01").commit
    expected = {
        commit: [
            [f.id, f.subject, f.relation, f.object, f.valid_from, f.valid_to, f.evidence[0].text]
            for f in index.facts(commit=commit).facts
        ]
        for commit in range(1, last + 1)
    }
    stored = Path(__file__).with_name(f"format-{FORMAT_VERSION}")
    shutil.make_archive(str(stored), "zip", folder)
    stored.with_suffix(".json").write_text(json.dumps(expected) + "\n")
