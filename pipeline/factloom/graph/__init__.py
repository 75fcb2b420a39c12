"""The pure functions from a ledger to entities, facts, communities and reports."""
