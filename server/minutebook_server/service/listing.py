"""A page of a user's sessions or messages, as they stood at one moment."""

from minutebook_server.service.state import Service
from minutebook_server.store import listing
from minutebook_server.store.keys import key_of
from minutebook_server.wire.listing import ListRequest, write_messages, write_sessions


def list_sessions(service: Service, request: ListRequest) -> bytes:
    with service.reading.connect() as connection:
        return write_sessions(request, listing.sessions(connection, key_of(request.user_id), request.with_one_more))


def list_messages(service: Service, request: ListRequest) -> bytes:
    with service.reading.transaction(snapshot=True) as connection:
        found = listing.messages(connection, key_of(request.user_id), request.session_id, request.with_one_more)
        return write_messages(request, found)
