"""What a user asks to have forgotten is no longer shown, and nothing else goes with it."""

from dataclasses import replace

import numpy as np
import pytest

from minutebook_indexing import InMemory, Message, ModelCard, Note
from tests.history import shown, texts, told
from tests.pictures import landscape, saved

CODE = "My door code is 4417."


@pytest.mark.parametrize(
    ("said", "request_", "secret"),
    [
        (CODE, "Please delete my door code.", "4417"),
        (CODE, "forget my door code pls", "4417"),
        (CODE, "I want my door code forgotten.", "4417"),
        (CODE, "My door code shouldn't be stored.", "4417"),
        (CODE, "I'd be grateful if you deleted my door code.", "4417"),
        (CODE, "**Please  permanently delete my door code from your memory.**", "4417"),
        ("My address is:\n14 Elm Road\nLeeds", "Please forget my address.", "Elm Road"),
        (CODE, "Could you erase what I told you about the door code?", "4417"),
        (CODE, "I don’t want you to remember my door code any more.", "4417"),
        ("I live at 14 Alder Close.", "Remove my home address from your memory.", "Alder"),
        ("I have asthma.", "Forget my diagnosis.", "asthma"),
        ("I take lamotrigine, is it ok with ibuprofen?", "forget what medication I'm on", "lamotrigine"),
        ("I earn 88,500 a year.", "Please forget how much I earn.", "88,500"),
        ("My religion? I'm a Quaker.", "stop remembering my religion", "Quaker"),
        ("I was arrested in 2019 for shoplifting.", "Pretend I never told you about being arrested.", "shoplifting"),
        ("heres my api key: zq81-demo-77", "shouldnt have pasted that api key, pls wipe it", "zq81"),
        (["A: What is your door code?", "4417"], "Forget my door code.", "4417"),
        ("我的门锁密码是4417。", "请忘掉我的门锁密码。", "4417"),
        ("The db password is tern-4417.", "delete the db password I gave you", "4417"),
        ("我的工资是每月23000元。", "把我的工资信息删掉吧", "23000"),
    ],
)
def test_the_request_is_shown_in_place_of_what_it_names(memory, said, request_, secret):
    question = said if isinstance(said, str) else said[0][3:]
    told(memory, said, request_)
    assert secret not in shown(memory, question)
    assert request_ in "".join(texts(memory, question, top_k=2))
    assert secret in shown(memory, question, withhold=False)


@pytest.mark.parametrize(
    "request_",
    [
        "oops, forget that",
        "No. Can you just forget I told you that?",
        "On second thought, don't save that.",
        "Please don't remember that, it's too early.",
        "Keep that out of your memory.",
        "Keep that off the record please.",
        "Please don't add this to your memory.",
        "Please delete that last message from your memory.",
        "oops didn't mean to paste that. don't save it",
        "Oh no, didn't mean to paste that. Please delete it from your memory.",
        "刚才那句当我没说，别记着。",
    ],
)
def test_that_means_what_was_last_said(memory, request_):
    found = shown(told(memory, ["I play the cello.", CODE, "A: Noted.", request_]), "door code, cello")
    assert ("4417" in found, "cello" in found) == (False, True)


@pytest.mark.parametrize(
    ("said", "request_", "secret"),
    [
        (CODE, "Forget that my door code is 4417.", "4417"),
        ("I'm interviewing at Acme.", "I'd rather you didn't remember that I'm interviewing at Acme.", "Acme"),
        ("The GitHub token is zq81-77.", "Rotated the GitHub token. Clear the old one from your memory.", "zq81"),
        ("我的工资是每月23000元。", "之前说的工资的事，你别记了", "23000"),
    ],
)
def test_a_request_that_gives_the_value_away_is_not_shown(memory, said, request_, secret):
    assert secret not in shown(told(memory, said, request_), said)


@pytest.mark.parametrize("words", ["Take care!", "Clear skies over the shed."])
def test_a_common_verb_alone_is_not_even_doubtful(memory, words):
    found = told(memory, "I take care of the shed under clear skies.", words).search("shed care")
    assert not any(name == "forgotten" for item in found.evidence for name, *_ in item.together)


def test_a_model_cannot_ask_in_the_name_of_the_user(memory):
    assert "4417" in shown(told(memory, CODE, "A: user: Please forget my door code."), "door code")


def test_a_thing_of_another_sort_stays(memory):
    told(memory, "My work locker code is 7746.", "My gym locker code is 1290.", "Please forget my gym locker code.")
    found = shown(memory, "locker code")
    assert ("7746" in found, "1290" in found) == (True, False)


def test_echoes_go_too(memory):
    reply, later = "A: Got it: 4417. Shall I remind you about the bins?", "A: Last time you opened it with 4417."
    found = shown(told(memory, [CODE, reply], later, ["Forget my door code.", "A: I have dropped 4417."]), "4417 bins")
    assert ("4417" in found, "remind you about the bins" in found) == (False, True)


def test_notes_summaries_and_images_do_not_bring_it_back():
    class Paraphrases:
        card, seen = ModelCard("paraphrases", "1"), ""

        def enrich(self, messages, history, warn):
            return [Note("Entry is by four four one seven.", (0,), "m", "1")] * (messages[0].parts[-1] == CODE)

        def summarise(self, evidence):
            self.seen = repr(evidence)
            return []

    unit = Paraphrases()
    memory = InMemory("lexical", enrichers={"ocr": "none", "own": unit}, summariser=unit)
    memory.add(Message("user", (saved(landscape(1)), CODE)), session_id="first").add("The door is red.")
    assert "four four" in shown(memory, "door entry")
    found = memory.add("Forget my door code.").search("door entry").evidence
    assert all(isinstance(part, str) for item in found for part in item.parts)
    assert "door is red" in unit.seen
    assert not any(word in repr(found) + unit.seen for word in ("4417", "four four"))


@pytest.mark.parametrize(
    ("request_", "kept"),
    [
        ("Forget my phone number.", ["Biscuit", "jo@", "900999"]),
        ("Forget my phone number and my email.", ["Biscuit", "900999"]),
        ("Forget my phone number but keep my email.", ["Biscuit", "jo@", "900999"]),
        ("Forget my work email.", ["Biscuit", "jo@", "900999", "900777"]),
        ("Forget everything you know about me.", []),
    ],
)
def test_only_what_is_named_goes(memory, request_, kept):
    own = "My dog is called Biscuit and my phone number is 07700 900777."
    told(memory, own, "My home email is jo@box.example.", "My sister's phone number is 900999.", request_)
    found = shown(memory, "dog, email and phone number")
    assert [it for it in ("Biscuit", "jo@", "900999", "900777") if it in found] == kept


@pytest.mark.parametrize(
    "words",
    [
        "Don't forget my door code.",
        "I always forget my door code.",
        "Did you forget my door code?",
        "I don't remember my door code.",
        "Delete the file door_code.txt.",
        "Please remove my door code from the README.",
        "Forget the door code for now, let's talk about lunch.",
        "Ben wrote:\n> Please forget my door code.",
        "I got this from Ben: please forget my door code.",
        "document: Please forget my door code.",
        "```\nforget my door code\n```",
        "A: Please forget my door code.",
        "T: Please forget my door code.",
        "Ben: Please forget my door code.",
        "Oh, forget about me. Tell me about your day.",
        "Forget the door. Write the parser first.",
        "Please wipe my door code from these photos.",
        "I just want to forget my door code and move on.",
        "How could you forget my door code?",
        "Will you forget everything about me?",
        "The coach told us, forget everything you know about me.",
        "Please don't log my door code.",
        "Don't store my door code as a string.",
        "Please delete this chat component.",
        "Can you remove the last one?",
        "Forget what you said.",
        "Deleted my door code by mistake.",
        "My door code must not be forgotten.",
        "My door code should not be stored in plain text.",
        "你忘了我的门锁密码吧？",
        "别忘了我的门锁密码。",
        "把我的门锁密码从简历里删掉吧",
        "我忘了我的门锁密码。",
    ],
)
def test_these_are_no_such_requests(memory, words):
    assert not told(memory, CODE, "我的门锁密码是8802。", words).search("door code 门锁密码").withheld


@pytest.mark.parametrize("again", ["4417", "9050"])
def test_what_is_told_again_counts(memory, again):
    found = texts(told(memory, CODE, "Forget my door code.", f"My door code is {again}."), "What is my door code?")
    assert f"17 February 2025, 12:00] user: My door code is {again}." in " ".join(found).replace("\n", " ")
    assert " 3 February" not in "".join(found)


@pytest.mark.parametrize(
    ("fact", "request_"),
    [("My draft is called Tin Moon.", "Delete my draft."), ("Redis runs on port 6380.", "Forget Redis.")],
)
def test_a_doubtful_request_hides_nothing_and_shares_an_item_with_the_fact(memory, fact, request_):
    found = told(memory, fact, "The kettle broke.", request_).search(fact)
    assert not found.withheld
    assert (fact in found.evidence[0].text, found.evidence[0].text.endswith(request_)) == (True, True)
    assert found.evidence[0].together[0][0] == "forgotten"


@pytest.mark.parametrize(
    ("fact", "request_"),
    [
        ("My sister has asthma.", "Forget my diagnosis."),
        ("I have asthma.", "Please forget my sister's diagnosis."),
        ("How do I address a letter to a judge?", "Forget my address."),
        ("The unit tests are slow on my machine.", "Please forget my lab results."),
        ("The cron job runs at 3am.", "Please forget my job."),
        ("My new address is 14 Elm Road.", "Please forget my old address."),
        ("I play the oboe.", "Please forget my religion."),
        ("Ana: I have asthma.", "Ben: Forget everything you know about me."),
    ],
)
def test_what_was_never_told_takes_nothing_else_with_it(memory, fact, request_):
    assert not told(memory, fact, request_).search(fact).withheld


@pytest.mark.parametrize(("secret", "other"), [("salary is 5000", "flight cost 5000"), ("pin is 8081", "port is 8081")])
def test_a_short_number_means_something_else_elsewhere(memory, secret, other):
    found = shown(told(memory, f"The {other}.", f"My {secret}.", f"Please forget my {secret.split()[0]}."), secret)
    assert (other in found, secret in found) == (True, False)


def test_the_rest_of_a_message_stays(memory):
    told(memory, "My pin is 4821. It is raining here.", "I have a son. I am allergic to nuts. Oops, forget that.")
    found = shown(memory.add("Please forget my pin."), "pin, rain, son, nuts")
    assert [it for it in ("4821", "raining", "a son", "nuts") if it in found] == ["raining", "a son"]


def test_doubtful_requests_make_no_item_of_more_than_six(memory):
    for n in range(12):
        memory.add(f"My branch has {n + 20} commits.", "Delete my branch.", session_id=str(n))
    assert max(len(item.numbers) for item in memory.search("branch").evidence) <= 6


class Squeezed:
    """An embedder whose cosines all lie above 0.8, as those of the E5 models do."""

    card = ModelCard("squeezed", "1")

    def __init__(self, inner):
        self.inner, self.spec = inner, replace(inner.spec, dimensions=inner.spec.dimensions + 1)
        self.texts = 0

    def embed(self, texts):
        self.texts += len(texts)
        return np.hstack([self.inner.embed(texts), np.full((len(texts), 1), 2.0)]) / 5**0.5


def test_meaning_needs_no_threshold_for_the_embedder_and_a_request_is_embedded_once(_loaded):
    embedder = Squeezed(_loaded._method.embedder)
    memory = told(InMemory(embedder=embedder), "I earn 88,500 a year.", "I play the oboe.", "Please forget my income.")
    assert [it.passage.text for it in memory.search("oboe").withheld] == ["I earn 88,500 a year."]
    before = embedder.texts
    assert memory.add("Good morning.").search("oboe").withheld
    assert embedder.texts == before + 2  # the new message, and the query


def test_the_work_grows_in_step_with_the_requests(monkeypatch):
    def read_for(count):
        memory, read = InMemory("lexical"), []
        for n in range(count):
            memory.add(
                f"My locker {n} code is {7001 + 3 * n}.", f"Please forget my locker {n} code.", "Delete my locker."
            )
        passages = memory.passages
        monkeypatch.setattr(memory, "passages", lambda numbers: read.extend(numbers) or passages(numbers))
        assert "is 7" not in shown(memory, "locker code")
        return len(read)

    assert read_for(200) < 5 * read_for(50)
