"""A database given by URL: what the server says when it cannot use it."""

import socket
import uuid
from contextlib import closing

import pytest
from sqlalchemy import make_url

from minutebook_indexing import ConfigurationError
from minutebook_server.store.database import Database, parse_url
from minutebook_server.store.migrate import migrate
from tests.servers import eventually, minutebook
from tests.wire import refusal, stored


def run(url, *statements):
    with closing(Database(url, 1)) as database, database.connect() as connection:
        for statement in statements:
            connection.exec_driver_sql(statement)


def complaint(url):
    with pytest.raises(ConfigurationError) as raised:
        migrate(url)
    assert "\n" not in str(raised.value) and "hush" not in str(raised.value)
    return str(raised.value)


def changed(url, **parts):
    return make_url(url).set(**parts).render_as_string()


@pytest.mark.parametrize("url", ["postgres://h/db", "postgresql+asyncpg://h/db", " postgresql://h/db\r\n"])
def test_a_url_is_read_as_providers_write_it(url):
    assert parse_url(url) == parse_url("postgresql://h/db")


@pytest.mark.parametrize(
    "url", ["hush", "mysql://ana:hush@localhost/db", "host=localhost password=hush", "postgresql://localhost:hush/db"]
)
def test_what_is_no_postgres_url_is_told_the_form(url):
    assert "postgresql://USER:PASSWORD@HOST:PORT/DATABASE" in complaint(url)


def test_an_unescaped_password_is_not_taken_for_a_host():
    with pytest.raises(ConfigurationError, match="%40"):
        parse_url("postgresql://ana:pass@hush@localhost/db")


def test_an_unreachable_database_is_one_line_without_its_password():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"postgresql://ana:hush@127.0.0.1:{deaf.getsockname()[1]}/db"
        said = complaint(url)
    assert "Cannot reach the database" in said and "refused" in said


def test_a_database_that_does_not_exist(postgres):
    assert '"nowhere" does not exist' in complaint(changed(postgres, database="nowhere"))


def test_a_postgres_without_pgvector(new_database):
    url = new_database()
    run(url, f"ALTER DATABASE {make_url(url).database} SET extension_control_path = '/nowhere'")
    assert "lacks pgvector" in complaint(url)


def test_an_owner_who_may_not_enable_pgvector_is_told_who_can(new_database):
    url, role = new_database(), f"owner_{uuid.uuid4().hex}"
    run(url, f"CREATE ROLE {role}", f"ALTER DATABASE {make_url(url).database} OWNER TO {role}")
    as_owner = make_url(url).update_query_dict({"options": f"-crole={role}"}).render_as_string()
    assert "superuser" in complaint(as_owner)
    run(url, "CREATE EXTENSION vector")
    migrate(as_owner)


def test_a_database_in_another_encoding(postgres):
    name = f"latin_{uuid.uuid4().hex}"
    run(postgres, f"CREATE DATABASE {name} TEMPLATE template0 ENCODING 'LATIN1' LOCALE_PROVIDER libc LOCALE 'C'")
    assert "ENCODING 'UTF8'" in complaint(changed(postgres, database=name))


def test_another_program_s_table_is_left_as_it_is(new_database):
    url = new_database()
    run(url, "CREATE TABLE messages (theirs int)")
    assert '"messages" already exists' in complaint(url)
    run(url, "SELECT theirs FROM messages", "CREATE TABLE users ()")


def test_a_database_from_a_later_release(new_database):
    migrate(url := new_database())
    run(url, "UPDATE minutebook_version SET version_num = '9999'")
    assert "later Minutebook" in complaint(url)


def test_an_index_built_by_another_recipe_is_never_mixed_with(start_server, user):
    lexical = start_server()
    lexical.add(user, ["The kettle is blue."])
    result = minutebook("serve", "--port", 0, "--profile", "default", "--database-url", lexical.database_url)
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
    assert "embedder none" in result.stderr and "minutebook reindex" in result.stderr
    assert lexical.search(user, "kettle")

    # As if a reindex had now been run beside it.
    lexical.sql("UPDATE index_record SET key = gen_random_uuid()")
    lexical.sql("UPDATE users SET recipe = (SELECT key FROM index_record)")
    for response in (lexical.try_add(user, ["More."]), lexical.try_add("new", ["A."]), lexical.try_search(user, "a")):
        assert refusal(response) == (503, "index_changed")
    eventually(lambda: lexical.http.get("/health").status_code == 503)
    assert stored(lexical, user) == [["The kettle is blue."]]
