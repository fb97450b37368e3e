import pytest

from minutebook_client.capture.turns import Turn, masked
from minutebook_hooks.detectors import detectors
from minutebook_hooks.masking import Masker

DETECTORS = detectors()
# In pieces, so that no scanner takes this file for a leak.
BODY = "a1B2c3D4e5F6" * 3
AWS = "AKIA" + "IOSFODNN7EXAMPLE"
JWT = ".".join(["eyJhbGciOiJIUzI1NiJ9", "eyJzdWIiOiIxMjM0NTY3ODkwIn0", "dozjgNryP4J3jVmNHl0w5N_XgL0n3I9PlFUP0THsR8U"])
PEM = "-----BEGIN RSA " + "PRIVATE KEY-----\r\nMIIEow\r\nabc/def\r\n-----END RSA PRIVATE KEY-----"


def mask(text, ends=None):
    return Masker(DETECTORS).mask(text, ends)


@pytest.mark.parametrize(
    ("sentence", "secret"),
    [
        ("Use {} for CI.", f"ghp_{BODY}"),
        ("密钥是{}。", f"sk-ant-api03-{BODY}"),
        ("Use {}.", f"sk-proj-{BODY}"),
        ("id {}, then", AWS),
        ("slack: {}", "xoxb-" + "1234567890-1234567890-abcdefABCDEF"),
        ("pay with {}", "sk_live_" + BODY[:24]),
        ("cookie {}", JWT),
        ("Before\n{}\nafter", PEM),
        ("postgres://app:{}@db:5432/shop", "hunter"),
        ("redis://:{}@cache", "p@ss/w0rd!"),
        ("https://example.com/a?page=2&token={}", "abcdef"),
        ('curl -H "Authorization: Bearer {}" localhost', "abcdefgh"),
        ("DB_PASSWORD={}\nDEBUG=1", "swordfish"),
        ('password = "{}"', "correct horse"),
        ('{{"api_key": "{}"}}', "abcdef"),
        ("my password is {}, really", "hunter22"),
        ("try {} here", "Zx9Qw8Er7Ty6Ui5Op4As3Df2Gh1Jk0LmNbVc"),
        ("word " * 199 + "{} and on", f"ghp_{BODY}"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_secret_is_masked_and_the_rest_stays(sentence, secret):
    assert mask(sentence.format(secret)) == sentence.format("[masked]")


@pytest.mark.parametrize(
    "text",
    [
        "Revert 4ffbd9cdfebbfcdf215e4f2076f977776502b0cc of session 00893aaf-19fa-41d2-8238-13269b9b3ca0.",
        "See https://example.com:8443/users/@ana and git@example.com:ana/shop.git, at 203.0.113.7.",
        "Rename test_a_lost_response_is_stored_once in src/main/java/AbstractSingletonProxyFactoryBean2.java.",
        "The password is wrong, and the token is expired. Set API_KEY=$API_KEY, or token = read_token().",
        "password = db.Column(db.String(128))",
        "private int count; List<PrivateKey> keys;",
    ],
)
def test_ordinary_text_stays(text):
    assert mask(text) == text


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        ("a <private>b\nc</private> d <PRIVATE >e</Private> f", "a [private] d [private] f"),
        ("a <private>b <private>c</private> d</private> e", "a [private] e"),
        ("a <private>never closed", "a [private]"),
    ],
)
def test_private_text_is_taken_out(text, sent):
    assert mask(text) == sent


def test_a_secret_is_not_cut_in_two_when_a_text_is_shortened():
    text = f"start ghp_{BODY} {'filler ' * 1000} {PEM} end"
    assert mask(text, ends=20) == "start [masked] end"
    assert mask("one two " * 1000, ends=7) == "one two … ne two "


def test_a_conversation_does_not_repeat_what_was_hidden():
    said = [
        ("user", "Mail <private>Dr Okonkwo</private> with DB_PASSWORD=hunter22"),
        ("assistant", "Mailed Dr Okonkwo, using hunter22."),
        ("user", " <private>Am I ill?</private>\n"),
        ("assistant", "Your symptoms suggest a cold."),
        ("user", "Back to work."),
        ("assistant", "Yes."),
    ]
    turns = masked([Turn("id", "session", role, text, None) for role, text in said], DETECTORS)
    assert [turn.text for turn in turns] == [
        "Mail [private] with DB_PASSWORD=[masked]",
        "Mailed [private], using [masked].",
        "Back to work.",
        "Yes.",
    ]
