import numpy as np
import PIL.Image
import pytest

from minutebook_indexing.data.images import (
    FINGERPRINT_BYTES,
    UnreadableImage,
    decode,
    fingerprint,
    inspect,
    likeness,
    shrink,
)
from tests.pictures import claiming, landscape, noise, opened, saved, sign

LIMIT = 50_000_000


def likeness_to(image, others):
    prints = np.frombuffer(b"".join(map(fingerprint, others)), np.uint8).reshape(-1, FINGERPRINT_BYTES)
    return likeness(fingerprint(image), prints)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF"])
def test_an_image_keeps_its_bytes_and_gets_its_true_type(format):
    image = saved(landscape(0), format)
    assert inspect(image.data, LIMIT) == image


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not a JPEG"),
        (b"<svg xmlns='http://www.w3.org/2000/svg'/>", "not a JPEG"),
        (saved(landscape(0), "EPS").data, "not a JPEG"),
        (saved(landscape(0)).data[:2000], "cut off"),
        (saved(landscape(0), "JPEG").data[:2000], "cut off"),
        (claiming(8000, 8000).data, "8000 x 8000 pixels"),
        (claiming(1, 1_000_000).data, "a side"),
        (claiming(60_000, 60_000).data, "more pixels"),
    ],
    ids=["empty", "svg", "postscript", "short png", "short jpeg", "bomb", "thread", "huge bomb"],
)
def test_an_unreadable_image_is_refused_with_its_cause(data, cause):
    with pytest.raises(UnreadableImage, match=cause):
        inspect(data, LIMIT)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize(("turn", "orientation"), [(90, 6), (180, 3), (270, 8)])
def test_a_turned_photo_is_decoded_upright(format, turn, orientation):
    upright = landscape(1)
    decoded = decode(saved(upright.rotate(turn, expand=True), format, orientation), LIMIT, 1000)
    assert decoded.size == upright.size
    assert np.abs(np.subtract(decoded, upright, dtype=float)).mean() < 8


@pytest.mark.parametrize(
    ("picture", "shade"),
    [
        (PIL.Image.new("RGBA", (8, 8), (0, 0, 0, 0)), 255),
        (PIL.Image.new("LA", (8, 8), (0, 0)), 255),
        (PIL.Image.new("I;16", (8, 8), 0x8000), 128),
    ],
)
def test_decoding_shows_what_a_viewer_would(picture, shade):
    assert decode(saved(picture), LIMIT, 100).getpixel((4, 4)) == (shade,) * 3


@pytest.mark.parametrize(
    ("format", "mode"), [("PNG", "RGBA"), ("PNG", "P"), ("PNG", "LA"), ("WEBP", "RGB"), ("WEBP", "RGBA")]
)
def test_a_picture_that_is_halved_for_its_size_looks_the_same(monkeypatch, format, mode):
    picture = landscape(2, (801, 603)).convert("RGBA")
    picture.paste((0, 0, 0, 0), (100, 50, 400, 300))
    image = saved(picture.convert(mode), format, orientation=6)
    whole = decode(image, LIMIT, 300)
    monkeypatch.setattr("minutebook_indexing.data.images._WHOLE_PIXELS", 0)
    halved = decode(inspect(image.data, LIMIT), LIMIT, 300)
    assert halved.size == whole.size and 0 < np.abs(np.subtract(halved, whole, dtype=float)).mean() < 2


def test_a_huge_webp_is_proved_to_decode_too(monkeypatch):
    monkeypatch.setattr("minutebook_indexing.data.images._WHOLE_PIXELS", 0)
    data = saved(landscape(0), "WEBP").data
    with pytest.raises(UnreadableImage, match="broken"):
        inspect(data[:40] + b"\xff" * (len(data) - 40), LIMIT)


def test_decoding_keeps_within_both_limits():
    image = saved(landscape(0, (2000, 500)), "JPEG")
    assert decode(image, 40_000, 1000).size == (400, 100)
    assert decode(image, LIMIT, 200).size == (200, 50)


def test_shrinking_changes_only_what_it_must():
    image = saved(noise(0, 400))
    assert shrink(image, len(image.data)) is image
    smaller = shrink(image, 20_000)
    assert 10_000 < len(smaller.data) <= 20_000
    assert opened(smaller).format == "JPEG"
    assert shrink(image, 100) is None
    assert shrink(saved(landscape(0), "BMP"), 10**6).media_type == "image/jpeg"


@pytest.mark.parametrize(
    "originals",
    [[landscape(seed) for seed in range(12)], [sign(f"Invoice {n * 7919}\nTotal {n * 31}.50") for n in range(1, 13)]],
    ids=["photos", "pages that share a layout"],
)
def test_a_copy_is_most_like_its_original(originals):
    stored = [saved(picture) for picture in originals]
    for index, picture in enumerate(originals[:4]):
        scores = likeness_to(saved(picture.reduce(2), "JPEG", quality=40), stored)
        assert scores.argmax() == index
        assert scores[index] > 0.4


def test_unrelated_pictures_are_not_alike():
    assert not likeness_to(saved(landscape(99)), [saved(landscape(seed)) for seed in range(12)]).any()
    assert not likeness_to(saved(PIL.Image.new("RGB", (9, 9), "red")), [saved(PIL.Image.new("RGB", (9, 9), "blue"))])
