"""A run's changes in an address, where `tau@500=0.2` sets tau after tick 500."""

from collections.abc import Iterable
from urllib.parse import parse_qsl, urlencode

from .run import MOST_TICKS, Change
from .settings import as_text

LONGEST = 8_000  # characters of changes. Servers and mail programs refuse or cut much longer addresses
TOO_LONG = "This run has more changes than a link can hold. Save run keeps them all."


def written_changes(changes: Iterable[Change]) -> str:
    """The changes as part of a query. If they are too many, it ends with the first that does not fit."""
    parts, length = [], -1
    for tick, name, value, _ in changes:
        parts.append(urlencode({f"{name}@{tick}": as_text(value)}, safe="@"))
        length += len(parts[-1]) + 1
        if length > LONGEST:
            break
    return "&".join(parts)


def divided(query: str) -> tuple[str, list[Change], list[str]]:
    """The query without its changes, those in order and with their values still as text, and any complaints."""
    settings, changes, complaints = [], [], []
    for key, text in parse_qsl(query, keep_blank_values=True):
        name, at, tick = key.partition("@")
        if not at:
            settings.append((key, text))
        elif tick.isdecimal() and len(tick) <= len(str(MOST_TICKS)) and int(tick) <= MOST_TICKS:
            changes.append(Change(int(tick), name, text))
        else:
            complaints.append(f"In {key!r:.40}, write a whole number up to {MOST_TICKS:,} after the @.")
    changes.sort(key=lambda change: change.tick)
    if len(fitting := written_changes(changes)) > LONGEST:
        changes = changes[: fitting.count("&")]
        complaints.insert(0, TOO_LONG)
    return urlencode(settings), changes, complaints
