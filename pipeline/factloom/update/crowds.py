"""File changed forms as leaders or in crowds, loading a crowd only when it has to supply a leader."""

from collections.abc import Collection, Iterable, Sequence

from factloom.graph.crowds import LEADERS, Pins, counted, key_mark, samples
from factloom.graph.decisions import MERGE, SPLIT, anchors_of
from factloom.graph.forms import claims_of
from factloom.records import CrowdRow, DecisionRow, FormRow, grouped
from factloom.shared.joins import crowds_of, leading_forms
from factloom.store.snapshot import Draft
from factloom.store.tables import CLAIMS, CROWDS, FORMS
from factloom.update.verdicts import verdicts_on


def pins_of(decisions: Iterable[DecisionRow]) -> set[tuple[str, str]]:
    regrouping = (row for row in decisions if row.action in (MERGE, SPLIT))
    return {(anchor.key, anchor.document) for row in regrouping for anchor in anchors_of(row)}


def file_forms(
    draft: Draft, old: Collection[FormRow], new: Sequence[FormRow], decisions: Sequence[DecisionRow]
) -> tuple[set[FormRow], set[FormRow]]:
    """Put new forms in the place of old ones. Returns the stored rows that went and those that came."""
    keys = {form.key for form in (*old, *new)}
    before = {*old, *leading_forms(draft, keys)}
    kept = [*before.difference(old), *new]
    stored = {crowd.id: crowd for crowd in crowds_of(draft, keys)}
    marks = {crowd.key_mark for crowd in stored.values()}
    blocks = grouped(kept, lambda form: form.key)
    busy = {key for key in keys if len(blocks.get(key, ())) > LEADERS or (marks and key_mark(key) in marks)}
    pins: Pins = pins_of([*decisions, *verdicts_on(draft, busy)])
    known = samples((form for key in busy for form in blocks.get(key, ())), pins)

    short = [id for id, crowd in stored.items() if sum(f.id < crowd.floor for f in known.get(id, ())) < LEADERS]
    recalled = [form for form in draft.find(FORMS, "filed_under", short) if form not in before]
    before.update(recalled)
    for id, forms in grouped(recalled, lambda form: form.filed_under).items():
        known[id] = sorted([*known.get(id, ()), *forms], key=lambda form: form.id)
    crowd_ids = {form.id: id for id, forms in known.items() for form in forms[LEADERS:]}
    after = {_filed(form, crowd_ids.get(form.id, form.key)) for form in (*kept, *recalled)}

    leaving, joining = (grouped((f for f in side if not f.leads), lambda f: f.filed_under) for side in (before, after))
    crowds = {id: CrowdRow(id, key_mark(forms[0].key)) for id, forms in joining.items()} | stored
    crowds |= {id: crowds[id]._replace(floor=CrowdRow._field_defaults["floor"]) for id in short}
    totals = (counted(crowd, joining.get(id, ()), leaving.get(id, ())) for id, crowd in crowds.items())
    draft.replace(CROWDS, stored.values(), [crowd for crowd in totals if crowd.forms])

    went, came = before - after, after - before
    draft.replace(FORMS, went, came)
    draft.replace(CLAIMS, *([c for form in side if form.leads for c in claims_of(form)] for side in (went, came)))
    return went, came


def _filed(form: FormRow, under: str) -> FormRow:
    return form if form.filed_under == under else form._replace(filed_under=under)
