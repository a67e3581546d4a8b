"""The periods that a page can show. Each is whole local days."""

from datetime import date, datetime, time, timedelta

NAMES = {"7": "7 days", "30": "30 days", "90": "90 days", "all": "All time"}


def start(days: str) -> float:
    return 0 if days == "all" else datetime.combine(date.today() - timedelta(int(days) - 1), time()).timestamp()
