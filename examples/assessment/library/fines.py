CENTS_A_DAY = 20
MOST_CENTS = 500


def fine_for(due, today):
    return min(MOST_CENTS, max(0, (today - due).days) * CENTS_A_DAY)
