"""A Delete: the user leaves the database, and this process's cache."""

from minutebook_server.service.state import Service
from minutebook_server.store.forgetting import forget
from minutebook_server.store.keys import key_of


def delete_user(service: Service, user_id: str) -> dict[str, int]:
    counts = forget(service.writing, key_of(user_id), "request")
    service.cache.drop(key_of(user_id))
    return counts
