"""Checks of the Multimodal track: part arrays, inline images and their limits."""

import base64
import io

from PIL import Image

from minutebook_bench.check.exchange import Breach, Exchange, NotExercised, parts_of
from minutebook_bench.check.findings import required
from minutebook_bench.check.probe import Probe, said
from minutebook_common.contract import Json, image_part, text_part

_MIB = 2**20
IMAGE_BYTES, RESPONSE_BYTES = 10 * _MIB, 30 * _MIB
LARGE_SIDE = 1800  # 9.3 MiB as a PNG of noise
_FORMATS = ("PNG", "JPEG", "WEBP")


@required
def part_arrays(probe: Probe) -> None:
    """The content of a message, and a query, may each be an ordered array of parts."""
    user, (first, second) = probe.new_id(), probe.prose.facts(2)
    added = probe.add(user, [said([text_part(first.sentence), text_part(second.sentence)])])
    probe.find(added, second)
    probe.find(added, first, [text_part("Do you remember?"), text_part(first.sentence)])


@required
def image_formats(probe: Probe) -> None:
    """Messages and queries hold inline PNG, JPEG and WebP images, with a caption beside them or with none."""
    user = probe.new_id()
    for form, fact in zip(_FORMATS, probe.prose.facts(3), strict=True):
        picture = _image(probe, form, 96)
        added = probe.add(user, [said([picture, text_part(fact.sentence)]), said([_image(probe, form, 96)])])
        probe.find(added, fact, [text_part(fact.sentence), picture])
    probe.search(user, [picture])


@required
def large_images(probe: Probe) -> None:
    """An image may be 10 MiB and an Add 30 MiB. The images of one Search response must stay within 30 MiB."""
    user, facts = probe.new_id(), probe.prose.facts(4)
    # Two to an Add stay within 30 MiB even as base64. All four are too many for one response.
    for pair in (facts[:2], facts[2:]):
        added = probe.add(user, [said([text_part(fact.sentence), _image(probe, "PNG", LARGE_SIDE)]) for fact in pair])
    found = probe.find(added, facts[-1], [text_part(" ".join(fact.sentence for fact in reversed(facts)))])
    if (size := sum(map(len, _images_in(found)))) > RESPONSE_BYTES:
        raise Breach(f"The response holds {size / _MIB:.1f} MiB of images.", found)


@required
def returned_images(probe: Probe) -> None:
    """An image in a result is a whole PNG, JPEG or WebP file of up to 10 MiB, in base64. Returning none is allowed."""
    returned = [(found, data) for found in probe.binding for data in _images_in(found)]
    if not returned:
        raise NotExercised("no result held an image.")
    for found, data in returned:
        if len(data) > IMAGE_BYTES:
            raise Breach(f"An image of {len(data) / _MIB:.1f} MiB came back.", found)
        try:
            Image.open(io.BytesIO(data), formats=_FORMATS).load()
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            raise Breach("An image that came back cannot be read.", found) from error


def _image(probe: Probe, form: str, side: int) -> Json:
    """Noise, so that no two are alike and compression cannot shrink one."""
    file = io.BytesIO()
    Image.frombytes("RGB", (side, side), probe.prose.chance.randbytes(3 * side**2)).save(file, form, compress_level=0)
    return image_part(file.getvalue(), f"image/{form.lower()}")


def _images_in(found: Exchange) -> list[bytes]:
    """The decoded images of a response. One that is not base64 is empty."""
    images = []
    for part in (part for item in found.items for part in parts_of(item)):
        match part:
            case {"image_url": {"url": str(url)}} if url.startswith("data:"):
                try:
                    images.append(base64.b64decode(url.partition(",")[2], validate=True))
                except ValueError:
                    images.append(b"")
    return images
