"""Keeping a note's reviews valid through a repair that changes its bytes but not what it says."""

from typing import Any

from senses.notes import frontmatter, okf, splice


def keeping_reviews(before: str, after: str) -> str:
    """The repaired text, in which each review of the old body is one of the new. A void review stays void."""
    old, new = frontmatter.parse(before), frontmatter.parse(after)
    value = new.meta.get("verified")
    reviews: list[Any] = value if isinstance(value, list) else [value]
    if not value or new.problem or not all(isinstance(review, dict) for review in reviews):
        return after
    old_digest, new_digest = okf.body_digest(old.body), okf.body_digest(new.body)
    carried = []
    for review in reviews:
        is_of_old_body = okf.text_of(review, "digest") == old_digest
        carried.append(review | {"digest": new_digest} if is_of_old_body else review)
    if carried == reviews:
        return after
    return splice.set_keys(after, {"verified": carried})
