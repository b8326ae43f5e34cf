"""Times in words. A time is seconds since 1970."""

import time
from datetime import UTC, datetime


def moment(seconds: float) -> str:
    """Such as "05 Mar 14:30", in UTC."""
    return datetime.fromtimestamp(max(0, min(seconds, 2**37)), UTC).strftime("%d %b %H:%M")


def ago(seconds: float) -> str:
    """Such as "3 minutes ago"."""
    passed = time.time() - seconds
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60), ("seconds", 1)):
        if passed >= 2 * length:
            return f"{passed // length:.0f} {unit} ago"
    return "just now"
