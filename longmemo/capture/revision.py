"""Decide whether a new statement changes the user's mind about an older one.

A wrong yes hides a memory that still holds, while a wrong no only leaves two standing, so every doubt is a no.
"""

from functools import lru_cache

from longmemo.capture.claims import Claim, Claims, claims_of
from longmemo.text.terms import GROUP_OF, MANY_PURPOSE_GROUPS, PURPOSES, SOLE_GROUPS, stem

_LONGEST = 300  # A longer memory says more than one sentence can overturn.
_new_claims = lru_cache(maxsize=1)(claims_of)  # One statement is compared with many memories.


def replaces(new: str, old: str, revises: bool) -> bool:
    """`revises` is true when `new` is worded as a change. Of an `old` with several clauses, the first value counts."""
    if max(len(new), len(old)) > _LONGEST:
        return False
    now, before = _new_claims(new), claims_of(old)
    if now.adds or now == before:
        return False
    if now.terms == before.terms and not any(claim.names for claim in now.claims + before.claims):
        return len(now.terms) >= 2 and now.negated != before.negated
    held = before.claims[0]
    if any(_restates(claim, held) for claim in now.claims):
        return False
    return any(_overturns(claim, now, held, before, revises) for claim in now.claims)


def _restates(claim: Claim, held: Claim) -> bool:
    given, had = claim.names | claim.amounts, held.names | held.amounts
    return bool(given and had) and (given <= had or had <= given)


def _overturns(claim: Claim, now: Claims, held: Claim, before: Claims, revises: bool) -> bool:
    groups = _groups(held.names)
    rivals = groups & _groups(claim.names - held.names)
    implied = {stem(word) for group in groups for word in PURPOSES.get(group, "").split()}
    about, was_about = claim.subject - implied, held.subject - implied
    had = held.names | held.amounts
    if had and had <= now.rejected and (claim.names or claim.amounts or now.rejected <= had | implied):
        any_purpose = not about and not claim.subject and bool(groups) and not groups & MANY_PURPOSE_GROUPS
        return any_purpose or (about == was_about and bool(held.names or about))
    if about != was_about:
        return False
    if revises and claim.names and claim.names <= before.rejected:
        return True
    if claim.names == held.names:
        changed = bool(claim.amounts and held.amounts) and _is_date(claim) == _is_date(held)
        # Without a verb that sets it, a number may only name one of many: "never touch migration 42".
        identified = bool(claim.subject or claim.names) or (revises and _is_date(claim))
        return changed and identified and (revises or now.assigns or _is_date(claim))
    if not (claim.names and held.names):
        return False
    named_slot = bool(claim.subject) and claim.subject == held.subject
    if rivals:
        return named_slot or bool(rivals & SOLE_GROUPS) or (revises and not now.rejected)
    # Two tools of different trades serve one subject side by side: React and Tailwind for the frontend.
    return named_slot and (revises or now.names_it) and not now.rejected and not (groups and _groups(claim.names))


def _groups(names: frozenset[str]) -> frozenset[str]:
    return frozenset(GROUP_OF[name] for name in names if name in GROUP_OF)


def _is_date(claim: Claim) -> bool:
    return any(not amount[:1].isdigit() or amount.count("-") == 2 for amount in claim.amounts)
