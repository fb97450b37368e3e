import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import PIL.Image
import pytest
from PIL import ImageDraw

from minutebook_indexing.add.enrichers.captions import Captions
from minutebook_indexing.add.enrichers.ocr import Ocr
from minutebook_indexing.data.messages import Message
from minutebook_indexing.errors import ModelUnavailable
from tests.pictures import CHINESE_SIGN, from_url, landscape, opened, saved, sign
from tests.standin import Refusal, StandIn

PHOTO = saved(landscape(0))


class Stored:
    def __init__(self, *notes):
        self.notes = notes

    def notes_on(self, image):
        return [note for note in self.notes if note.image == image.digest]


def enrich(enricher, *images, history=None):
    warnings = []
    messages = [Message("user", ("Look.", image)) for image in images]
    return enricher.enrich(messages, history or Stored(), warnings.append), warnings


@pytest.fixture(scope="module")
def ocr():
    return Ocr()


@pytest.fixture
def provider(monkeypatch):
    with StandIn() as provider:
        for name, value in provider.env.items():
            monkeypatch.setenv(name, value)
        yield provider


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
def test_ocr_reads_a_photo_turned_any_way(ocr, turn):
    photo = sign("Harbour Bakery\nSourdough loaf").rotate(turn, expand=True)
    assert ocr.read(saved(photo, "JPEG")) == "Harbour Bakery\nSourdough loaf"


def test_ocr_reads_chinese(ocr):
    assert ocr.read(CHINESE_SIGN).replace(" ", "") == "青松图书馆\n周一闭馆Closed"


def test_ocr_keeps_a_price_beside_its_item_in_a_tilted_photo(ocr):
    receipt = sign("Rye bread\nGreen tea")
    ImageDraw.Draw(receipt).text((310, 16), "3.25\n14.75", "black", font_size=28, spacing=14)
    tilted = receipt.rotate(7, PIL.Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    assert ocr.read(saved(tilted)) == "Rye bread 3.25\nGreen tea 14.75"


def test_ocr_reads_small_print_on_a_nearly_blank_screen(ocr):
    screen = PIL.Image.new("RGB", (2560, 1440), "white")
    pen = ImageDraw.Draw(screen)
    pen.rectangle((0, 0, 280, 1440), "#ddd")
    pen.text((350, 150), "Connection refused on port 5432", "black", font_size=14)
    assert ocr.read(saved(screen)) == "Connection refused on port 5432"


def test_ocr_finds_no_text_in_shapes_or_slivers(ocr):
    rings = PIL.Image.new("RGB", (240, 120), "white")
    for left in (20, 130):
        ImageDraw.Draw(rings).ellipse((left, 20, left + 80, 100), outline="black", width=9)
    pictures = rings, PIL.Image.new("RGB", (1, 1)), PIL.Image.new("RGB", (1, 900))
    assert enrich(ocr, *map(saved, pictures)) == ([], [])


def test_a_caption_is_bought_once_and_noted_wherever_its_image_stands(provider):
    provider.reply = lambda request: "A red\x00 kite\nover a field."
    notes, warnings = enrich(Captions(), PHOTO, PHOTO)
    assert [(note.text, note.sources) for note in notes] == [("A red kite over a field.", (n,)) for n in (0, 1)]
    assert {(note.image, note.version) for note in notes} == {(PHOTO.digest, "gpt-4o-mini/caption-1")}
    assert enrich(Captions(), PHOTO, history=Stored(notes[0])) == (notes[:1], [])
    assert (len(provider.requests), warnings) == (1, [])

    enrich(Captions(), PHOTO, history=Stored(replace(notes[0], producer="OCR")))
    assert len(provider.requests) == 2


def test_adds_that_race_share_one_caption(provider):
    provider.delay, captions = 0.1, Captions()
    with ThreadPoolExecutor(4) as pool:
        assert all(notes for notes, _ in pool.map(lambda _: enrich(captions, PHOTO), range(4)))
    assert len(provider.requests) == 1


def test_the_caption_model_gets_a_small_upright_picture_without_metadata(provider):
    enrich(Captions(), saved(landscape(0, (1600, 800)), "JPEG", orientation=6))
    sent = opened(from_url(*provider.requests[0].images))
    assert (sent.size, dict(sent.getexif())) == ((256, 512), {})


def refuse_the_photo(request):
    if opened(from_url(*request.images)).size == (240, 180):
        raise Refusal(400, "invalid_image")
    return "A blank page."


def filter_everything(request):
    raise Refusal(400, "content_policy_violation")


@pytest.mark.parametrize(
    "reply",
    [
        refuse_the_photo,
        filter_everything,
        lambda request: {"refusal": "I cannot help with that."},
        lambda request: {"content": "A", "finish_reason": "content_filter"},
    ],
)
def test_a_refused_image_loses_only_its_caption(provider, reply):
    provider.reply = reply
    notes, (warning,) = enrich(Captions(), PHOTO)
    assert notes == []
    assert "refused to caption" in warning


@pytest.mark.parametrize("status", [400, 401])
def test_a_service_that_refuses_every_image_is_an_outage(provider, status):
    provider.fail(status, times=math.inf)
    captions = Captions()
    with pytest.raises(ModelUnavailable):
        enrich(captions, PHOTO)
    provider.recover()
    assert [note.text for note in enrich(captions, PHOTO)[0]] == ["A picture."]


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("gpt-4o-mini", {"temperature": 0, "max_tokens": 300}),
        ("gpt-6-luna", {"temperature": 0, "max_completion_tokens": 300, "reasoning_effort": "none"}),
        ("gpt-6.1-sol", {"max_completion_tokens": 4300, "reasoning_effort": "low"}),
        ("o1-mini", {"max_completion_tokens": 4300}),
    ],
)
def test_the_options_that_a_model_takes_are_learnt_once(provider, model, options):
    captions = Captions(model=model)
    notes, warnings = enrich(captions, PHOTO, saved(landscape(1)), saved(landscape(2)))
    assert (len(notes), warnings) == (3, [])
    provider.reset()
    enrich(captions, saved(landscape(3)))
    (request,) = provider.requests
    assert request.body == {"model": model, "messages": request.body["messages"], **options}


def test_a_profile_sets_and_drops_request_options(provider):
    table = {"options": {"max_completion_tokens": 900}, "drop_options": ["temperature", "max_tokens"]}
    notes, warnings = enrich(Captions(model="gpt-6-luna", **table), PHOTO)
    assert (len(notes), warnings) == (1, [])
    assert provider.requests[0].body.keys() == {"model", "messages", "max_completion_tokens"}
    with pytest.raises(ValueError, match="model cannot be changed"):
        Captions(options={"model": "gpt-4o"})


@pytest.mark.parametrize(
    ("table", "mend"),
    [
        ({"model": "gpt-3"}, "check the model's name"),
        ({"model": "gpt-6.1-sol", "options": {"temperature": 0.5}}, "change temperature in `options`"),
        ({"model": "gpt-6.1-sol", "options": {"reasoning_effort": "none"}}, "change reasoning_effort"),
    ],
)
def test_a_model_that_can_never_answer_is_a_warning_and_no_outage(provider, table, mend):
    notes, (warning,) = enrich(Captions(**table), PHOTO, saved(landscape(1)))
    assert notes == []
    assert mend in warning
