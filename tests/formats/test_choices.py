import pytest

import semlens
from semlens.core import InputError
from semlens.formats.choices import as_slots


@pytest.mark.parametrize(
    ("text", "options"),
    [("2014,2015,2016", ("2014", "2015", "2016")), ("1,000, 2,000", ("1,000", "2,000")), ("none,100", ("none", "100"))],
)
def test_a_comma_parts_options_unless_it_marks_thousands(text, options):
    assert as_slots(text) == options


def test_commas_that_may_be_either_are_refused():
    with pytest.raises(InputError, match="mark thousands"):
        semlens.ask("a.png", "How many?", lambda image, question: 0.9, choices="1,2,100,200")
