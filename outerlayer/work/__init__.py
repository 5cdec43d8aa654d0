"""Factories, items, claims and evidence: their rules, inside transactions."""
