"""The requests of a scored run, in the shapes and sizes that entrants report."""

import io
import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate

from PIL import Image, ImageDraw

from minutebook_bench.check.prose import LONGEST_QUERY, MESSAGE_CHARACTERS, Fact, Prose
from minutebook_common.contract import ADD_MESSAGES, TOP_K, Json, image_part, split_history, text_part

MIX = {"chat": 60, "chinese": 25, "documents": 11, "coding": 4}
KINDS = (*MIX, "images")

LONGEST_TRAJECTORY = 4 * 2**20
_LONG_QUERY_SHARE, _OPTIONS_SHARE, _DATED_SHARE, _PICTURED_SHARE = 0.03, 0.25, 0.6, 0.1
_FIRST_TIMESTAMP, _DAY = 1_672_531_200_000, 86_400_000
_PHOTO_SIZES = ((640, 480), (1024, 768), (1024, 768), (1600, 1200))
_GRAIN_PIXELS = 8
_GOLDEN_ANGLE = (3 - math.sqrt(5)) / 2  # as a share of a turn


@dataclass(frozen=True, slots=True)
class User:
    id: str
    kind: str


@dataclass(frozen=True)
class Traffic:
    """The same seed gives the same text. `run` keeps the ids of one run apart from those of another."""

    run: str
    seed: int
    mix: Mapping[str, int]

    def user(self, number: int) -> User:
        # Steps of the golden angle spread evenly, so even a short run has every kind in about its share.
        point = number * _GOLDEN_ANGLE % 1 * sum(self.mix.values())
        kind = next(kind for kind, edge in zip(self.mix, accumulate(self.mix.values()), strict=True) if point < edge)
        return User(f"load-{self.run}-{number}", kind)

    def adds(self, number: int) -> Iterator[tuple[Json, Fact]]:
        """One user's Adds in order. Each ends with a fact, so finding it shows that the Add was stored to its end."""
        user, prose = self.user(number), Prose(f"{self.seed} user {number}")
        speakers, dated = (prose.name(2), prose.name(2)), prose.chance.random() < _DATED_SHARE
        # The mean is 27, as in a run of 43,000 Adds for 1,600 users.
        for index in range(_skewed(prose, median=14, spread=1.15, most=2000)):
            fact = prose.chinese_fact() if user.kind == "chinese" else prose.fact()
            messages = [*_messages(prose, user.kind, speakers), {"role": "user", "content": fact.sentence}]
            if dated:
                for position, message in enumerate(messages):
                    message["timestamp"] = _FIRST_TIMESTAMP + index * _DAY + position * 1000
            ids = {"request_id": f"{user.id}-{index}", "user_id": user.id, "session_id": f"{user.id}-s{index // 2}"}
            yield ids | {"messages": messages}, fact


def search(prose: Prose, user: User) -> tuple[Json, str]:
    """A Search for this user, and its kind."""
    body: Json = {"user_id": user.id, "top_k": TOP_K}
    write = prose.chinese if user.kind == "chinese" else prose.english
    question = write(15)[:-1] + "吗？" if user.kind == "chinese" else "When did I say {} {} {}?".format(*prose.nouns(3))
    if user.kind == "coding":
        return body | {"query": f"{prose.english(600)}\n\n```python\n{prose.code(400)}```"}, "issue"
    if user.kind == "images" and prose.chance.random() < _PICTURED_SHARE:
        return body | {"query": _with_picture(prose, question)}, "picture"
    if prose.chance.random() < _LONG_QUERY_SHARE:
        preamble = write(_skewed(prose, median=20_000, spread=1.2, most=LONGEST_QUERY))
        return body | {"query": f"{preamble}\n\n{question}"[-LONGEST_QUERY:]}, "long"
    if prose.chance.random() < _OPTIONS_SHARE:
        body["options"] = [f"{letter}. {write(20)}" for letter in "ABCD"]
    return body | {"query": question}, "question"


def _messages(prose: Prose, kind: str, speakers: tuple[str, str]) -> list[Json]:
    if kind == "coding":
        return prose.trajectory(_skewed(prose, median=24_000, spread=1.5, most=LONGEST_TRAJECTORY))
    if kind == "images":
        captions = [prose.english(90) for _ in range(prose.chance.randint(1, 3))]
        return [{"role": "user", "content": _with_picture(prose, caption)} for caption in captions]
    if kind == "documents":
        text = _document(prose, _skewed(prose, median=3000, spread=0.8, most=12_000))
        cuts = range(0, len(text), MESSAGE_CHARACTERS)
        messages = [{"role": "user", "content": f"document: {text[at:]}"[:MESSAGE_CHARACTERS]} for at in cuts]
    else:
        write, median = (prose.chinese, 30) if kind == "chinese" else (prose.english, 90)
        messages = [
            {"role": "user", "content": f"{speakers[turn % 2]}: {write(_skewed(prose, median, 0.8, most=3000))}"}
            for turn in range(prose.chance.randint(ADD_MESSAGES // 2, ADD_MESSAGES - 1))
        ]
    within = next(split_history([{"content": prose.fact().sentence}, *messages]))  # leaves room for the fact
    return within[1:]


def _document(prose: Prose, size: int) -> str:
    """An e-mail, a table or JSON records."""
    form = prose.chance.choice(("e-mail", "table", "json"))
    if form == "e-mail":
        return f"From: {prose.name().lower()}@example.com\nSubject: {' '.join(prose.nouns(3))}\n\n{prose.english(size)}"
    rows = [(prose.name(), *prose.nouns(2), prose.chance.randrange(10**5)) for _ in range(size // 40 + 1)]
    if form == "table":
        return "\n".join("| {} | {} | {} | {} |".format(*row) for row in rows)
    return json.dumps([{"name": name, "tags": tags, "amount": amount} for name, *tags, amount in rows])


def _with_picture(prose: Prose, text: str) -> list[Json]:
    """Each photo is new, has some print for OCR, and is as large as a real one."""
    width, height = prose.chance.choice(_PHOTO_SIZES)
    grains = width // _GRAIN_PIXELS, height // _GRAIN_PIXELS
    blotches = Image.frombytes("RGB", grains, prose.chance.randbytes(3 * grains[0] * grains[1]))
    draw = ImageDraw.Draw(picture := blotches.resize((width, height), Image.Resampling.BILINEAR))
    draw.rectangle((0, 0, width, height // 4), "white")
    draw.text((20, 20), "\n".join(" ".join(prose.nouns(3)) for _ in range(2)), "black", font_size=height // 16)
    picture.save(file := io.BytesIO(), "JPEG", quality=85)
    return [text_part(text), image_part(file.getvalue(), "image/jpeg")]


def _skewed(prose: Prose, median: int, spread: float, most: int) -> int:
    """A log-normal size: most are small and a few are very large."""
    return min(math.ceil(prose.chance.lognormvariate(math.log(median), spread)), most)
