"""Words as people write them. Each statement is told among others like it, and must come first."""

import pytest

from minutebook_indexing import InMemory
from minutebook_indexing.text.numbers import number_terms
from tests.history import texts

CHATTER = [
    f"The {thing} was {state} this morning."
    for thing in ("bus", "shop", "printer", "lift")
    for state in ("late", "busy", "fine")
]


def told(memory, *said):
    for text in (*said, *CHATTER):
        memory.add(text, session_id=text)
    return memory


@pytest.fixture(params=["default", "lexical"])
def either(request, memory):
    return memory if request.param == "default" else InMemory("lexical")


@pytest.mark.parametrize(
    ("form", "asked", "stored", "others"),
    [
        ("Release {} fixed a bug.", "4.10.2", "4.10.2", ["10.4.2", "4.2.10", "4.10.20", "2.10.4"]),
        ("Release {} fixed a bug.", "v7.1.3", "7.1.3", ["v7.1.4", "v7.3.1", "v1.7.3"]),
        ("Release {} fixed a bug.", "7.1.3", "v7.1.3-rc1", ["7.1.4", "7.3.1", "1.7.3"]),
        ("A device is at {}.", "10.0.3.15", "http://10.0.3.15:9100/metrics", ["10.0.15.3", "10.0.3.150", "10.3.0.15"]),
        ("A device is at {}.", "10.0.3.15:9100", "10.0.3.15", ["10.0.15.3:9100", "10.0.3.150"]),
        ("Write to {}.", "quay.example", "kim@mail.quay.example", ["quay@pier.example", "kim@dock.example"]),
        ("Ring {}.", "+1 415 555 0199", "(415) 555-0199", ["(415) 555-0119", "(451) 555-0991"]),
        ("Ring {}.", "0612345678", "+33 6 12 34 56 78", ["+33 6 12 34 56 87", "+33 6 21 34 65 78"]),
        ("Ring {}.", "415-555-0132", "+14155550132", ["212-555-0132", "415-555-0312"]),
        ("The host {} is down.", "https://api.acme.io/v1/users", "api.acme.io", ["api.acme.com, for v1 users,"]),
        ("Ring {}.", "555-0199", "4155550199", ["4155550119", "4155559910"]),
        ("I paid {} for it.", "1234567", "1'234'567", ["1'234'576", "234'567"]),
        ("I paid {} for it.", "1.250,50", "$1,250.50", ["$1,250.05", "$12,505", "$250.50"]),
        ("I paid {} for it.", "12 500", "12500.00", ["500", "12", "1250"]),
        ("I paid {} for it.", "150000", "₹1,50,000", ["₹15,000", "₹50,000"]),
        ("I mark it with {}.", "❤", "❤️", ["🔥", "💙", "✅"]),
        ("I mark it with {}.", "☀️", "☀", ["🔥", "☁", "✅"]),
        ("{} lent me a ladder.", "Mueller", "Müller", ["Miller", "Moller", "Keller"]),
        ("{} lent me a ladder.", "Schröder", "Schroeder", ["Schneider", "Schreiber"]),
        ("{} lent me a ladder.", "Beatirce", "Beatrice", ["Bernice", "Berenice", "Patrice"]),
        ("{} lent me a ladder.", "Jhon", "John", ["Jan", "Joan", "Ron"]),
        ("I take {} daily.", "amoxicilin", "amoxicillin", ["ampicillin", "aspirin"]),
        ("I bought {} today.", "rainguard", "Rain Guard", ["Sun Guard", "Rain Dance"]),
        ("I bought {} today.", "dish washer", "a dishwasher", ["a kettle", "a dryer"]),
        ("{}很贵。", "機票", "机票", ["车票", "机器", "门票"]),
        ("{}很貴。", "医疗", "醫療", ["醫生", "治理"]),
    ],
)
def test_these_find_each_other(either, form, asked, stored, others):
    told(either, *map(form.format, [*others[:2], stored, *others[2:]]))
    assert texts(either, f"What about {asked}?" if form.isascii() else asked)[0].endswith(form.format(stored))


@pytest.mark.parametrize(
    ("query", "said", "others"),
    [
        ("Где мои очки и книга?", "Книгу я оставил на даче.", ["Где-то идёт дождь.", "Мои друзья уехали."]),
        ("Как ребёнок?", "У ребенка жар.", ["Как дела?", "У кота усы."]),
        ("أين المدرسة؟", "مدرستنا قرب النهر.", ["أين نذهب غدا؟", "المكتبة مغلقة."]),
        ("ماذا قال خالد؟", "أرسلت الرسالة لخالد.", ["ماذا نأكل؟", "وصل سمير."]),
        ("Kitap nerede?", "Kitaplarımı dolaba koydum.", ["Kalem nerede, bilmiyorum.", "Çanta masada."]),
        ("Wo ist das Haus?", "Die Häuser stehen am See.", ["Wo ist das nur?", "Das Boot ist im Hafen."]),
        ("Où est le journal ?", "Les journaux sont au grenier.", ["Le vélo est au garage.", "Où est-il ?"]),
        ("¿Quién va a cocinar?", "Cocinamos Luis y yo.", ["¿Quién va a venir?", "Luis va a correr."]),
        ("Onde estão as canções?", "A canção ficou no carro.", ["Onde estão eles?", "As malas estão aqui."]),
        ("Where is the Bücher list?", "The Buecher list is on the shelf.", ["The shopping list is lost."]),
    ],
)
def test_an_inflected_form_is_found_with_no_setting(either, query, said, others):
    assert texts(told(either, *others, said), query)[0].endswith(said)


def test_a_word_that_the_memory_has_is_not_taken_for_a_slip():
    memory = told(InMemory("lexical"), "The trail was long.", "The trial was long.")
    trial, trail = memory.search("trial", top_k=2, weights={"neighbours": 0}).evidence
    assert trial.text.endswith("The trial was long.")
    assert trail.signals["lexical"] < 0


@pytest.mark.parametrize("text", ["On 2023-05-08", "From 1998-2004", "At 10.200.30.41", "It cost 42", "Version 3.12.1"])
def test_dates_and_addresses_are_no_phone_numbers(text):
    assert number_terms(text) == []


def test_a_rare_token_leads_in_a_memory_of_other_scripts(memory):
    for text in (
        "We talked and moved on.",
        "The meeting ran late.",
        "打印机的型号是 MX4070",
        *(f"今天第{n}次散步。" for n in range(60)),
    ):
        memory.add(text, session_id=text)
    assert "打印机" in texts(memory, "mx4070")[0]


@pytest.mark.parametrize(
    ("query", "form", "denial"),
    [
        ("Who hasn't paid the rent?", "{} has paid the rent.", "Ida has not paid the rent."),
        ("who isnt invited", "{} is invited.", "Ida isn’t invited."),
        ("Wer kommt nicht zur Feier?", "{} kommt zur Feier.", "Ida kommt nicht zur Feier."),
        ("谁不参加会议？", "{}参加会议。", "Ida不参加会议。"),
    ],
)
def test_a_negated_question_prefers_the_negated_statement(either, query, form, denial):
    told(either, *map(form.format, ("Ana", "Bo", "Cy")), denial, "I did not sleep.", *map(form.format, ("Di", "Ed")))
    assert texts(either, query)[0].endswith(denial)


def test_a_fact_that_was_retold_does_not_crowd_out_another(memory):
    retold = ["I play the piano", "As I said, I play the piano", "I do play piano", "I still play the piano"]
    told(memory, *(f"{text}{end}" for text in retold for end in (".", ", you know.")), "I took up the cello at school.")
    assert "cello" in "".join(texts(memory, "Which instruments do I play?", top_k=4, withhold=False))
    assert "cello" not in "".join(
        texts(memory, "Which instruments do I play?", top_k=4, withhold=False, weights={"variety": 0})
    )


def test_statements_about_different_people_are_no_retellings(memory):
    told(memory, *(f"{name} is coming to dinner on Friday." for name in ("Alma", "Boris", "Chen", "Dalia", "Emil")))
    assert not any(
        item.signals["variety"] for item in memory.search("Who is coming to dinner?", top_k=5, withhold=False).evidence
    )
