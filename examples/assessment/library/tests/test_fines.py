from datetime import date

from fines import fine_for


def test_a_fine_grows_by_the_day_up_to_a_limit():
    due = date(2030, 1, 10)
    assert fine_for(due, date(2030, 1, 9)) == 0
    assert fine_for(due, date(2030, 1, 13)) == 60
    assert fine_for(due, date(2031, 1, 1)) == 500
