"""Small catalogue files in NOAA's layouts, with made-up flares."""

from datetime import datetime, timedelta

NCEI_HEADER = (
    "time,start_time,end_time,xrsb_irrad,flare_class,xrsb_irrad_source,"
    "flare_loc_swpc_hgs_lon,flare_loc_xrs_hgs_lon,active_region\n"
)


def xrs_line(start, goes_class, region="", position="N10W10"):
    """A flare that peaks 5 minutes after `start` and ends 5 minutes later."""
    start = datetime.fromisoformat(start)
    peak, end = (start + timedelta(minutes=minutes) for minutes in (5, 10))
    size = round(float(goes_class[1:]) * 10)
    times = f"31777{start:%y%m%d  %H%M} {end:%H%M} {peak:%H%M} {position}"
    return f"{times:59}{goes_class[0]}{size:3}    G15  1.0E-03 {region}\n"


def xrs_year(year, *flares):
    """A file that covers the whole year: it starts and ends with a flare of no region."""
    rows = [(f"{year}-01-01 00:00", "B1.0"), *flares, (f"{year}-12-31 23:00", "B1.0")]
    return "".join(xrs_line(*row) for row in rows)


def swpc_line(event, begin, peak, end, observer, kind, place, size, region=""):
    times = f"{event} +    {begin:>5}  {peak:>5}     {end:>5}"
    return f"{times}  {observer}  5   {kind}  {place:10}{size:8}1.0E-03   {region}\n"


def swpc_event(begin, size="", region=None, kind="XRA"):
    """An entry of edited_events.json. A flare without a `size` has not peaked."""
    peak = size and (datetime.fromisoformat(begin) + timedelta(minutes=5)).isoformat()
    times = {"begin_datetime": begin, "max_datetime": peak or None, "end_datetime": None}
    return times | {"type": kind, "observatory": "G18", "particulars1": size, "region": region, "bin": 10}


def swpc_day(day, *lines, created_after=3):
    day = datetime.fromisoformat(day)
    created = day + timedelta(days=created_after)
    top = f":Product: {day:%Y%m%d}events.txt\n:Created: {created:%Y %b %d} 0357 UT\n:Date: {day:%Y %m %d}\n"
    return top + "#Event    Begin    Max       End\n\n" + ("\n".join(lines) or "NO EVENT REPORTS.\n")
