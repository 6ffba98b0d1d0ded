from surface import released, surface


def test_every_name_that_a_release_documented_is_still_there(repo):
    assert sorted(released() - surface(repo)) == [], "A program written against a release would break."
