from semlens.models import OpenQuestion
from semlens.models.orders import rotations


def test_options_that_depend_on_their_place_keep_it():
    def orders(*options):
        return [own.options for own in rotations(OpenQuestion("What is it?", options)).values()]

    last = "None of the above"
    assert orders("dog", "cat", last) == [("dog", "cat", last), ("cat", "dog", last)]
    assert orders("dog", "cat", "Both A and B") == []
