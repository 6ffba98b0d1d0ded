import pytest
from surface import released, surface


@pytest.mark.thorough
def test_the_public_surface_is_the_released_one(repo):
    now, before = surface(repo), released()
    assert sorted(before - now) == [], "A program written against a release would break."
    assert sorted(now - before) == [], "These will be kept for good. If they are meant, run `python tests/surface.py`."
