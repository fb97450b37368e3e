"""Reads a request that destroys something of a user's."""

from minutebook_server.errors import Invalid
from minutebook_server.wire.body import check_names, read_id, read_object
from minutebook_server.wire.policy import Flaw, Review


def read_delete(body: bytes, query_string: str, review: Review) -> str:
    """The user. Anything more, such as `id` or `?dry_run`, is refused under every policy."""
    fields = read_object(body, review)
    user_id = read_id(fields, "user_id")
    check_names(fields, ("user_id",), "this route acts on a whole user, and the request", review, Flaw.UNHEEDED)
    if query_string:
        raise Invalid("this route acts on a whole user, and the URL has a query: send only user_id, in the body")
    return user_id
