"""When goods are handed to a carrier."""

from datetime import datetime, time

from courier.depot import MAIN_DEPOT

CUT_OFF = time(15, 0)


def handover(moment: datetime):
    return MAIN_DEPOT.next_run(moment.date(), is_too_late=moment.time() >= CUT_OFF)
