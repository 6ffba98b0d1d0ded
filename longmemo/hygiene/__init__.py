"""Hygiene: keeping memory small, current and readable, with nothing important gone."""
