"""How the commands name users: the flags that choose some, and ids as a terminal may show them."""

import json
import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from datetime import UTC, datetime

from minutebook_indexing.errors import ConfigurationError
from minutebook_server.config.settings import LONGEST_DAYS
from minutebook_server.store.database import Database
from minutebook_server.store.roster import Selection, User, chosen_users, days_ago
from minutebook_server.terminal import table

# A shell acts on these even between double quotes, and a listed id gets pasted into one.
_SHELL_SPECIAL = '"\\$`!'


def add_user_flags(parser: ArgumentParser, id_flag: str | None = None) -> None:
    group = parser.add_argument_group("which users (those who meet every condition)")
    if id_flag:
        group.add_argument(id_flag, dest="ids", metavar="ID", action="append", default=[], help="this one; repeatable")
    else:
        group.add_argument("ids", metavar="ID", nargs="*", help="these ones")
    group.add_argument("--prefix", type=_prefix, default=None, help="those whose id starts with this")
    group.add_argument("--idle-days", type=_days, metavar="DAYS", help="those who have not written for this long")
    group.add_argument("--escaped", action="store_true", help=r"read \uXXXX in ids and the prefix, as `users` shows it")


def selection_from(args: Namespace, database: Database) -> Selection:
    read = _unescaped if args.escaped else str
    idle_since = None if args.idle_days is None else days_ago(database, args.idle_days)
    return Selection([read(user_id) for user_id in args.ids], read(args.prefix or ""), idle_since)


def require_known(database: Database, selection: Selection) -> None:
    """A mistyped id must not pass for a user who has been deleted or saved."""
    if selection.ids:
        known = {user.id for user in chosen_users(database, Selection(selection.ids))}
        if unknown := [quoted(user_id) for user_id in selection.ids if user_id not in known]:
            raise ConfigurationError(
                f"There is no user {', '.join(unknown)}, so nothing was done: see `minutebook users`"
            )


def quoted(user_id: str) -> str:
    """The id as a JSON string that neither a terminal nor a shell acts on."""

    def escaped(character: str) -> str:
        units = character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
        return "".join(rf"\u{unit}" for unit in units)

    return '"' + "".join(c if c.isprintable() and c not in _SHELL_SPECIAL else escaped(c) for c in user_id) + '"'


def user_table(users: Sequence[User]) -> str:
    """The id goes last, where one of 4,096 characters does not widen the others' rows."""
    header = ("last write", "Adds", "messages", "passages")
    rows = [(shown_time(it.written_at), f"{it.requests:,}", f"{it.messages:,}", f"{it.passages:,}") for it in users]
    ids = ("user", "----", *(quoted(user.id) for user in users))
    return "\n".join(f"{line}  {name}" for line, name in zip(table(header, rows).split("\n"), ids, strict=True))


def shown_time(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def _unescaped(text: str) -> str:
    try:
        return str(json.loads(f'"{text}"'))
    except ValueError:
        raise ConfigurationError("--escaped: write an id as `minutebook users` shows it, within its quotes") from None


def _prefix(text: str) -> str:
    if not text:  # as from a shell variable that is not set
        raise ArgumentTypeError("it is empty, and would match everyone")
    return text


def _days(text: str) -> float:
    try:
        days = float(text)
    except ValueError:
        days = math.nan
    if not 0 <= days <= LONGEST_DAYS:
        raise ArgumentTypeError(f"give a number of days from 0 to {LONGEST_DAYS}, such as 30 or 0.5")
    return days
