"""What the reader and the judge are sent, and how their replies are read."""

import json
import re
from collections.abc import Iterator, Sequence
from importlib.resources import files

from minutebook_bench.suites.history import Question
from minutebook_bench.words import Shown, cost, flatten
from minutebook_common.contract import Json, text_of, text_part

# A changed prompt gets a new file, so that a figure can name the prompts behind it.
READER_PROMPT = "reader-1.txt"
JUDGE_PROMPT = "judge-1.txt"

_RECORD_TAG = re.compile(r"<(?=/?record>)", re.IGNORECASE)
_DECLINED = re.compile(r"\W*(\Z|((i['’]m )?sorry\W+(but )?)?i (do not|don['’]?t) know\b|我?不知道)", re.IGNORECASE)
_VERDICT = re.compile(r"\W*(?:verdict\W+)?(correct|incorrect|wrong)\W*", re.IGNORECASE)


def records_within(results: Sequence[Shown], budget: float) -> list[list[Json]]:
    """The parts of each result that is not blank, cut where the budget ends, as recall cuts them."""
    records = []
    for content in results:
        flat = flatten(content)
        room = int(len(flat) * min(budget / cost(flat), 1))
        if record := list(_parts_within(content, room)):
            records.append(record)
        if (budget := budget - cost(flat)) <= 0:
            break
    return records


def _parts_within(content: Shown, characters: int) -> Iterator[Json]:
    for part in _parts(content):
        flat = flatten([part])
        if part.get("type") == "text" and (text := flat[: max(characters, 0)].strip()):
            yield text_part(_RECORD_TAG.sub("&lt;", text))
        elif len(flat) <= characters and (url := _inline_image(part)):
            yield {"type": "image_url", "image_url": {"url": url}}
        characters -= len(flat) + 1


def _inline_image(part: Json) -> str | None:
    """The contract allows no other kind, and a provider would fetch it."""
    match part:
        case {"type": "image_url", "image_url": {"url": str(url)}} if url.startswith("data:image/"):
            return url
    return None


def for_reader(question: Question, records: list[list[Json]]) -> list[Json]:
    parts = [part for record in records for part in (text_part("<record>"), *record, text_part("</record>"))]
    parts.append(text_part(f"\nQuestion, asked on {question.asked_on}:" if question.asked_on else "\nQuestion:"))
    parts += _parts(question.wire()["query"])
    parts += map(text_part, question.options or ())
    # An endpoint for a text-only model may not take an array.
    return _messages(READER_PROMPT, parts if any(part["type"] != "text" for part in parts) else text_of(parts))


def for_judge(question: Question, answer: str) -> list[Json]:
    asked = "\n".join([text_of(question.wire()["query"]), *(question.options or ())])
    case = {"question": asked, "reference": question.answer, "answer": answer}
    return _messages(JUDGE_PROMPT, json.dumps(case, ensure_ascii=False, indent=1))


def declines(answer: str) -> bool:
    """Settled here, since a lenient judge can pass an answer that says nothing."""
    return bool(_DECLINED.match(answer))


def verdict_in(reply: str) -> bool | None:
    """Some models reason before the word and some explain after it. None if it has no line of its own, or both do."""
    said = {found[1].lower() == "correct" for line in reply.splitlines() if (found := _VERDICT.fullmatch(line))}
    return said.pop() if len(said) == 1 else None


def _messages(prompt: str, content: Shown) -> list[Json]:
    instructions = files(__package__).joinpath(prompt).read_text(encoding="utf-8")
    return [{"role": "system", "content": instructions}, {"role": "user", "content": content}]


def _parts(content: Shown) -> list[Json]:
    return [text_part(content)] if isinstance(content, str) else content
