"""What tests read off a server: errors, rows, metrics; and requests that no HTTP client would send."""

import socket
from contextlib import contextmanager
from http.client import HTTPResponse

import httpx
from prometheus_client.parser import text_string_to_metric_families

from minutebook_server.store.keys import key_of

_USER_TABLES = """
    SELECT table_name::text FROM information_schema.columns
    WHERE table_schema = current_schema() AND column_name = 'user_key'
"""


def refusal(response):
    """The status and code of an error, which must have the one shape that all errors have."""
    body = response.json()
    assert list(body) == ["detail"], body
    assert list(body["detail"]) == ["code", "reason"]
    assert response.headers["content-type"] == "application/json"
    return response.status_code, body["detail"]["code"]


def reason(response):
    return response.json()["detail"]["reason"]


def stored(server, user):
    """The parts of each of the user's messages, in order."""
    rows = server.sql("SELECT parts FROM messages WHERE user_key = %(u)s ORDER BY request, position", u=key_of(user))
    return [parts for (parts,) in rows]


def rows_of(server, user):
    """How many rows the user has in each table that has any. The database lists the tables, so none is missed."""
    counts = (
        f"(SELECT count(*) FROM {table} WHERE user_key = %(u)s) AS {table}" for (table,) in server.sql(_USER_TABLES)
    )
    (row,) = server.sql(f"SELECT {', '.join(counts)}", u=key_of(user))
    return {table: count for table, count in row._asdict().items() if count}


def metric(server, name, **labels):
    families = text_string_to_metric_families(server.http.get("/metrics").text)
    samples = (sample for family in families for sample in family.samples)
    return sum(one.value for one in samples if one.name == name and labels.items() <= one.labels.items())


@contextmanager
def begun(server, path, length, body=b"", key=None):
    """A connection on which a POST has declared its length, and sent as much of its body as is given."""
    url, key = httpx.URL(server.url), key or server.http.headers.get("x-api-key", "")
    with socket.create_connection((url.host, url.port), timeout=60) as connection:
        head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nX-Api-Key: {key}\r\nContent-Length: {length}\r\n\r\n"
        connection.sendall(head.encode() + body)
        yield connection


def answer(connection):
    with HTTPResponse(connection) as response:
        response.begin()
        return httpx.Response(response.status, headers=response.getheaders(), content=response.read())
