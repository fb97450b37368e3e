"""/delete leaves no row of a user in any table, whatever else is going on."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from minutebook_server.errors import ApiError
from minutebook_server.store.keys import key_of
from minutebook_server.store.schema import USER_TABLES, metadata
from minutebook_server.wire.erase import read_delete
from minutebook_server.wire.policy import Review
from tests import commands
from tests.pictures import landscape, parts, saved
from tests.servers import message
from tests.turnstile import Turnstile
from tests.wire import refusal, rows_of, stored

NOTHING = {"requests": 0, "messages": 0, "images": 0, "notes": 0, "passages": 0}
_SUMMARY = "INSERT INTO summaries VALUES (%(u)s, %(u)s, '[]', now())"


def delete(server, user):
    response = server.post("/delete", {"user_id": user})
    assert response.status_code == 200, response.text
    assert list(response.json().items())[:2] == [("success", True), ("user_id", user)]
    return response.json()["deleted"]


def test_every_table_with_a_user_is_swept():
    assert {table for table in metadata.tables.values() if "user_key" in table.c} == set(USER_TABLES)


def test_a_user_is_deleted_whole_and_others_are_untouched(server, user):
    others = [user.upper(), f"{user} ", f"{user}\0", user[:-1]]
    for someone in (user, *others):
        server.add(someone, ["The kettle is blue.", "Is it?"], request_id="r")
    before = [(rows_of(server, other), server.search(other, "kettle")) for other in others]
    assert server.search(user, "kettle")

    assert delete(server, user) == NOTHING | {"requests": 1, "messages": 2, "passages": 2}
    assert rows_of(server, user) == {}
    assert server.search(user, "kettle") == []
    assert [(rows_of(server, other), server.search(other, "kettle")) for other in others] == before


def test_images_notes_and_summaries_go_too_and_the_record_names_nobody(guarded, user):
    guarded.add(user, [message(parts("Look.", saved(landscape(1))))])
    guarded.add(user, ["RECALL that."])
    guarded.sql(_SUMMARY, u=key_of(user))
    assert set(rows_of(guarded, user)) == {table.name for table in USER_TABLES} - {"vectors"}

    counts = delete(guarded, user)
    assert counts == {"requests": 2, "messages": 2, "images": 1, "notes": 1, "passages": 4}
    assert rows_of(guarded, user) == {}
    (record,) = guarded.sql("SELECT * FROM deletions ORDER BY deleted_at DESC LIMIT 1")
    assert record.counts == counts
    assert user not in str(record) and str(key_of(user)) not in str(record)


def test_deleting_nobody_succeeds_and_makes_nobody(server, user):
    assert delete(server, user) == NOTHING
    assert rows_of(server, user) == {}


def test_a_deleted_user_starts_afresh_with_their_request_ids_free(server, user):
    server.add(user, ["The kettle is blue."], request_id="r")
    server.search(user, "kettle")
    delete(server, user)
    server.add(user, ["The kettle is red."], request_id="r")
    (item,) = server.search(user, "kettle")
    assert item["content"].endswith("The kettle is red.")


@pytest.mark.parametrize("policy", ["strict", "standard", "tolerant"])
@pytest.mark.parametrize("narrower", ["session_id", "request_id", "id", "ids", "before", "dry_run", "删除"])
def test_no_policy_lets_a_delete_ignore_a_field(policy, narrower):
    with pytest.raises(ApiError, match="whole user") as refused:
        read_delete(json.dumps({"user_id": "ana", narrower: None}).encode(), "", Review(policy))
    assert refused.value.status == 422


@pytest.mark.parametrize(("path", "more"), [("/delete", {"id": "x"}), ("/v1/delete?dry_run=true", {})])
def test_a_delete_that_seems_to_mean_less_than_a_user_is_refused(server, user, path, more):
    server.add(user, ["Keep this."])
    assert refusal(server.post(path, {"user_id": user} | more)) == (422, "invalid_request")
    assert stored(server, user) == [["Keep this."]]


def test_purge_takes_no_flag_for_another_that_starts_alike(server, user):
    server.add(user, ["Keep this."])
    flags = ("--database-url", server.database_url, "--prefix", user)
    assert "unrecognized arguments: --id" in commands.refusal("purge", "--id", 0, *flags)
    assert stored(server, user) == [["Keep this."]]


def test_racing_adds_searches_and_deletes_leave_each_add_whole_or_gone(server, user):
    def act(number):
        if number % 4 == 1:
            return delete(server, user)
        if number % 4 == 3:
            server.search(user, "kettle")
        else:
            server.add(user, [f"kettle {number}", f"teapot {number}"])
        return NOTHING

    with ThreadPoolExecutor(8) as pool:
        deleted = list(pool.map(act, range(80)))
    left = rows_of(server, user)
    assert left.get("vectors") == left.get("passages") == left.get("messages")
    deleted.append(delete(server, user))

    assert all(counts["messages"] == counts["passages"] == 2 * counts["requests"] for counts in deleted)
    assert sum(counts["requests"] for counts in deleted) == 40
    assert rows_of(server, user) == {}


def test_an_add_that_a_delete_overtakes_comes_after_it_whole(guarded, turnstiles, user):
    guarded.add(user, ["The old secret."])
    with ThreadPoolExecutor(1) as pool, Turnstile(turnstiles) as turnstile:
        adding = pool.submit(guarded.add, user, [f"{turnstile.word} new"])
        turnstile.wait()
        assert delete(guarded, user)["messages"] == 1
        assert rows_of(guarded, user) == {}
    adding.result()
    assert stored(guarded, user) == [[f"{turnstile.word} new"]]


def test_notes_made_from_a_history_that_is_deleted_meanwhile_are_not_kept(guarded, turnstiles, user):
    guarded.add(user, ["The old secret."])
    with ThreadPoolExecutor(1) as pool, Turnstile(turnstiles) as turnstile:
        said = [f"RECALL {turnstile.word}"]
        adding = pool.submit(guarded.try_add, user, said, request_id="r")
        turnstile.wait()
        delete(guarded, user)
    assert refusal(adding.result()) == (503, "user_deleted")
    assert rows_of(guarded, user) == {}

    guarded.add(user, said, request_id="r")
    assert "secret" not in str(guarded.search(user, "old secret"))
