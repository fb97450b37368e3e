import json
import uuid
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby

import pytest

from minutebook_indexing.data.messages import Evidence, StoredImage
from minutebook_server.web.outbox import PLACES
from minutebook_server.wire.results import Results, write_with_images
from tests.pictures import CHINESE_SIGN, claiming, from_url, landscape, noise, opened, parts, saved, sign
from tests.servers import eventually, message, minutebook

MIB = 2**20
OCR_LABEL = "[Machine-read from the image by OCR]"
HELD_READER = """
import pathlib, time

class Reader:
    def enrich(self, messages, history, warn):
        for message in messages:
            for image in message.images:
                self.read(image)
        return []

    def read(self, image):
        while pathlib.Path(__file__).with_name("hold").exists():
            time.sleep(0.05)
        return ""
"""


def add(server, user, *pieces, session=None):
    """One message, by default in a session of its own."""
    return server.add(user, [message(parts(*pieces))], session_id=session or uuid.uuid4().hex)


def search(server, user, query, **fields):
    response = server.try_search(user, query, **fields)
    assert response.status_code == 200, response.text
    return response


def shown(response):
    """Each item as a list of texts and images."""
    return [
        [part["text"] if part["type"] == "text" else from_url(part["image_url"]["url"]) for part in item["content"]]
        for item in response.json()["data"]
    ]


def first(server, user, query):
    (item,) = shown(search(server, user, query, top_k=1))
    return item


def images_in(item):
    return [piece for piece in item if not isinstance(piece, str)]


def text_in(item):
    return "\n".join(piece for piece in item if isinstance(piece, str))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("images")


@pytest.fixture(scope="module")
def plain_server(start_module_server, folder):
    """No models. Its work on any image lasts for as long as the file `hold` exists."""
    (folder / "held.py").write_text(HELD_READER)
    (folder / "held.toml").write_text('extends = "lexical"\n[enrichers.held]\nuse = "held:Reader"')
    return start_module_server(profile=folder / "held.toml", env={"PYTHONPATH": str(folder)})


def test_an_image_is_found_by_its_caption_and_comes_back_as_sent_in_order(server, user):
    before, after = saved(landscape(1), "JPEG"), saved(landscape(2), "WEBP")
    add(server, user, "The allotment in March:", before, "And the allotment in August:", after, "Quite a change.")
    add(server, user, "My new bicycle", saved(landscape(3)))
    march, one, august, two, change = first(server, user, "How did the allotment change?")
    assert (one, two) == (before, after)
    assert march.endswith("The allotment in March:")
    assert (august, change) == ("And the allotment in August:", "Quite a change.")


def test_an_image_is_found_by_the_turn_beside_it(server, user):
    photo = saved(landscape(4))
    add(server, user, photo, session="walk")
    add(server, user, "What a handsome lighthouse!", session="walk")
    add(server, user, "My new bicycle", saved(landscape(3)))
    assert images_in(first(server, user, "Show me the lighthouse")) == [photo]


def test_images_are_found_by_the_text_in_them(server, user):
    images = {
        "Harbour Bakery": saved(sign("Harbour Bakery\nSourdough 4.20").rotate(90, expand=True), "JPEG", orientation=6),
        "Kestrel Garage": saved(sign("Kestrel Garage\nBrake pads 86.00").rotate(270, expand=True), "JPEG"),
        "青松图书馆": CHINESE_SIGN,
    }
    for image in images.values():
        add(server, user, image)
    add(server, user, "I like to keep my receipts and to photograph signs.")
    for name, image in images.items():
        *_, found, reading = first(server, user, name)
        assert found == image
        assert reading.startswith(f"{OCR_LABEL} {name}")


def test_a_resized_copy_finds_its_original_for_that_user_alone(server, user):
    for seed in range(4):
        add(server, user, f"Where was this photo taken? Stop {seed}.", saved(landscape(seed)))
    query = parts("Where was this photo taken?", saved(landscape(2).resize((100, 75)), "JPEG", quality=40))
    assert images_in(first(server, user, query)) == [saved(landscape(2))]
    assert search(server, f"not {user}", query).json() == {"data": []}


def test_the_text_in_a_querys_image_adds_to_the_query(server, user):
    for text in ("Ben lent me a book.", "Kestrel Garage charged me too much.", "I have been to Oslo before."):
        add(server, user, text)
    assert "Kestrel" in text_in(first(server, user, parts("Have I been here?", saved(sign("Kestrel Garage")))))


def test_an_image_is_stored_once_for_each_user(server, user):
    photo, other = saved(landscape(1), "JPEG"), f"not {user}"
    for owner in (user, user, other):
        add(server, owner, "The allotment", photo, photo)
    assert server.http.post("/delete", json={"user_id": user}).json()["deleted"]["images"] == 1
    assert photo in first(server, other, "allotment")


@pytest.mark.parametrize("size", [(9000, 9000), (60_000, 60_000)])
def test_a_bomb_is_skipped_by_its_header_and_the_text_is_kept(server, user, size):
    (warning,) = add(server, user, "The survey map", claiming(*size))["warnings"]
    assert "pixels" in warning
    (item,) = search(server, user, "survey map").json()["data"]
    assert item["content"].endswith("The survey map")


def test_a_response_stays_under_30_mib_by_giving_up_images_and_never_text(plain_server, user):
    server = plain_server
    photos = [saved(noise(seed, 1500), compress_level=0) for seed in range(5)]
    for number, photo in enumerate(photos):
        add(server, user, f"Quarry photo {number}.", photo)
    response = search(server, user, "quarry")
    assert len(response.content) < 30 * MIB
    items = shown(response)
    originals = [photos[int(text_in(item).partition("Quarry photo ")[2][0])] for item in items]
    assert set(originals) == set(photos)
    as_sent = [images_in(item) == [original] for item, original in zip(items, originals, strict=True)]
    assert as_sent == sorted(as_sent, reverse=True)
    assert as_sent[0]
    assert not as_sent[-1]
    assert opened(*images_in(items[-1])).format == "JPEG"


def test_no_image_in_a_response_is_over_10_mib():
    photo = saved(noise(0, 2200), compress_level=0)
    evidence = [Evidence("1", ("Photo", StoredImage(photo.digest)), 1, "s")]
    sizes = {photo.digest: len(photo.data)}
    body = json.loads(write_with_images(Results(evidence, as_arrays=True), sizes, lambda digest: photo))
    assert len(from_url(body["data"][0]["content"][1]["image_url"]["url"]).data) <= 10 * MIB < len(photo.data)
    assert "10 MiB" in body["warnings"][0]


def test_images_are_dropped_from_the_end_once_shrinking_is_not_enough():
    photo = saved(noise(0, 180))
    evidence = [Evidence(str(n), (f"Photo {n}", StoredImage(photo.digest)), 1, "s") for n in range(300)]
    body = write_with_images(Results(evidence, as_arrays=True), {photo.digest: len(photo.data)}, lambda digest: photo)
    assert 29 * MIB < len(body) < 30 * MIB
    texts, images = zip(*(item["content"] for item in json.loads(body)["data"]), strict=True)
    assert [part["text"] for part in texts] == [f"Photo {n}" for n in range(300)]
    assert [kind for kind, _ in groupby(part.get("text", "kept") for part in images)] == ["kept", "[image]"]


def test_text_requests_do_not_wait_for_image_work(plain_server, folder, user):
    server, photo, crowd = plain_server, saved(landscape(1)), 12
    add(server, user, "The allotment", photo)
    with ThreadPoolExecutor(2 * crowd + 1) as pool:
        (folder / "hold").touch()
        try:
            held = [pool.submit(add, server, user, "Another", photo) for _ in range(crowd)]
            held += [pool.submit(search, server, user, parts(photo)) for _ in range(crowd)]
            gauges = [f'minutebook_queue_requests{{queue="{name}"}} {crowd}.0' for name in ("add", "search")]
            eventually(lambda: all(gauge in server.http.get("/metrics").text for gauge in gauges))
            pool.submit(add, server, user, "The beans are up.").result(30)
            assert photo in pool.submit(first, server, user, "allotment").result(30)
            assert not any(request.done() for request in held)
        finally:
            (folder / "hold").unlink()
        assert all(request.result() for request in held)


def test_clients_that_hang_up_on_large_results_leave_room_for_others(plain_server, user):
    photo = saved(noise(0, 1000), compress_level=0)
    add(plain_server, user, "The quarry", photo)
    for _ in range(PLACES + 1):
        with plain_server.http.stream("POST", "/search", json={"user_id": user, "query": "quarry"}) as response:
            assert response.status_code == 200
    assert photo in first(plain_server, user, "quarry")


def test_bench_ocr_reports_what_a_server_finds(plain_server, tmp_path):
    """This server has no OCR, so it finds each image by a copy, and no more than one by words."""
    result = minutebook("bench", "ocr", plain_server.url, "--count", 1, "--json", tmp_path / "ocr.json")
    assert result.returncode == 0, result.stderr
    images = json.loads((tmp_path / "ocr.json").read_text())["images"]
    assert [image["kind"] for image in images if image["by_copy"]] == ["receipt", "screenshot", "sign"]
    assert (found := sum(image["by_words"] for image in images)) <= 1
    assert result.stdout.splitlines()[-1].split()[:4] == ["all", "3", f"{found / 3:.0%}", "100%"]


def test_a_setting_returns_captions_only(start_server, tmp_path, user):
    (tmp_path / "text.toml").write_text('extends = "lexical"\n[evidence]\nimages = false')
    server = start_server(profile=tmp_path / "text.toml")
    add(server, user, "Breakfast", saved(landscape(1)), "at the harbour")
    (text,) = first(server, user, parts(saved(landscape(1))))
    assert text.endswith("Breakfast\n[image]\nat the harbour")
