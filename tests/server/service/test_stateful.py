"""Any sequence of adds, retries, searches and deletes agrees with a dictionary."""

import re
import uuid

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

from tests.wire import refusal, rows_of, stored

USERS = ["a", "A", "a\0"]
users = st.sampled_from(USERS)
request_ids = st.sampled_from(["r", "R", "r\ud800", "other"])


class Memories(RuleBasedStateMachine):
    def __init__(self, server):
        super().__init__()
        self.server = server
        self.prefix = uuid.uuid4().hex
        self.model = {user: {} for user in USERS}
        self.sent = []

    @rule(user=users, request_id=request_ids, session_id=st.sampled_from("st"), count=st.integers(1, 3))
    def add(self, user, request_id, session_id, count):
        texts = [f"Fact f{len(self.sent)}x{index} is so." for index in range(count)]
        self.sent.append((user, request_id, session_id, texts))
        self.send(*self.sent[-1])

    @precondition(lambda self: self.sent)
    @rule(data=st.data())
    def retry(self, data):
        self.send(*data.draw(st.sampled_from(self.sent)))

    @rule(user=users)
    def search(self, user):
        items = self.server.search(self.prefix + user, "Which fact is so?", withhold=False)  # one session an item
        shown = [(item["session_id"], text) for item in items for text in re.findall(r"Fact .*", item["content"])]
        assert sorted(shown) == sorted(self.said(user))
        assert len({item["id"] for item in items}) == len(items)

    @rule(user=users)
    def delete(self, user):
        counts = self.server.post("/delete", {"user_id": self.prefix + user}).json()["deleted"]
        assert (counts["requests"], counts["messages"]) == (len(self.model[user]), len(self.said(user)))
        self.model[user].clear()

    def send(self, user, request_id, session_id, texts):
        response = self.server.try_add(self.prefix + user, texts, request_id=request_id, session_id=session_id)
        if self.model[user].setdefault(request_id, (session_id, texts)) == (session_id, texts):
            assert response.status_code == 200
        else:
            assert refusal(response) == (409, "request_conflict")
        self.search(user)

    def said(self, user):
        return [(session_id, text) for session_id, texts in self.model[user].values() for text in texts]

    def teardown(self):
        for user in USERS:
            if said := self.said(user):
                assert stored(self.server, self.prefix + user) == [[text] for _, text in said]
            else:
                assert rows_of(self.server, self.prefix + user) == {}


def test_the_server_agrees_with_the_model(server):
    run_state_machine_as_test(lambda: Memories(server), settings=settings(max_examples=6, stateful_step_count=25))
