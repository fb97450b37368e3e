"""Turns what an agent framework holds into the contract's messages: OpenAI's chat and Responses, and Anthropic's.

A tool's call or result, and a model's thinking, become text under the marks that trajectories have.
"""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from minutebook_server.wire.body import Fields, as_json

_TEXTS = {"input_text": "text", "output_text": "text", "summary_text": "text", "reasoning_text": "text"}
_TEXTS |= {"refusal": "refusal", "thinking": "thinking"}
_CALL_IDS = ("call_id", "tool_use_id", "tool_call_id", "id")
_BODIES = ("arguments", "input", "output", "content")
# These are for the provider, and say nothing to a reader.
_UNREAD = {"cache_control", "signature", "encrypted_content", "encrypted_index"}
_OF_EVENTS = {"type", "name", "caller", *_CALL_IDS, *_UNREAD}
_USUAL = [("status", "completed"), ("is_error", False)]
_OWN = ("timestamp", "time_zone")


def as_contract(item: Fields) -> list[Fields]:
    """Tool results get a message of their own, in the role `tool`, since Anthropic sends them as the user's."""
    role, content = item.get("role"), item.get("content")
    if role is None and (mark := _mark_of(item)):  # a Responses item
        own = {name: item[name] for name in _OWN if name in item}
        event = {name: value for name, value in item.items() if name not in own}
        return [own | {"role": "tool" if mark == "tool_result" else "assistant", "content": list(_parts(event))}]
    if role == "function" or item.get("tool_call_id"):
        result = {"type": "tool_result", "name": item.get("name"), "call_id": item.get("tool_call_id")}
        content = [result | {"content": content}]
    calls = item["tool_calls"] if isinstance(item.get("tool_calls"), list) else [item.get("tool_calls")]
    more = [_call(it) for it in (*calls, item.get("function_call")) if it]
    more += [{"type": "refusal", "refusal": item["refusal"]}] if item.get("refusal") else []
    if isinstance(audio := item.get("audio"), dict) and audio.get("transcript"):
        more.insert(0, _text(audio["transcript"]))
    thought = [{"type": "thinking", "thinking": item["reasoning_content"]}] if item.get("reasoning_content") else []
    if not (more or thought or isinstance(content, list)):
        return [item]
    blocks = thought + (content if isinstance(content, list) else [_text(content)] if content else [])
    messages = []
    for is_result, run in groupby([*blocks, *more], lambda block: _mark_of(block) == "tool_result"):
        parts = [part for block in run for part in _parts(block)]
        messages.append(item | {"content": parts} | ({"role": "tool", "name": None} if is_result else {}))
    return messages or [item]


def _mark_of(block: Any) -> str:
    """Providers keep adding tools, and name their blocks by these endings."""
    kind = str(block.get("type")) if isinstance(block, dict) else ""
    if kind.endswith(("_result", "_output", "_response")):
        return "tool_result"
    if kind.endswith(("tool_use", "_call", "_request", "_tools", "program")):
        return "tool_use"
    return "thinking" if kind in ("thinking", "reasoning") else ""


def _call(call: Any) -> Fields:
    """Of a chat message, which has its name and arguments one level down."""
    if not isinstance(call, dict):
        return {"type": "tool_use", "input": call}
    inner = next((it for it in (call.get("function"), call.get("custom")) if isinstance(it, dict)), call)
    return inner | {"type": "tool_use", "id": call.get("id")}


def _parts(block: Any, depth: int = 0) -> Iterator[Any]:
    """One that is not known here is passed on as it is, for the input policy to judge."""
    kind = str(block.get("type")) if isinstance(block, dict) else ""
    source = block["source"] if kind in ("image", "document") and isinstance(block.get("source"), dict) else {}
    if (mark := _mark_of(block)) and not depth:
        yield from _event(mark, block)
    elif kind in _TEXTS:
        yield _text(block.get(_TEXTS[kind]))
    elif kind in ("input_image", "computer_screenshot"):
        yield _image(block.get("image_url"))
    elif kind == "image" and source:
        yield _image(source.get("url") or f"data:{source.get('media_type')};base64,{source.get('data')}")
    elif source.get("type") in ("text", "content"):
        said = (block.get("title"), block.get("context"), source.get("data"), *_listed(source.get("content")))
        yield from (part for it in said if it and depth < 2 for part in _parts(it, depth + 1))
    elif depth and kind not in ("text", "image_url", "document", "input_file"):
        yield _text({name: value for name, value in block.items() if name not in _UNREAD} if kind else block)
    else:
        yield block


def _event(mark: str, block: Fields) -> list[Any]:
    """Its mark with the tool's name and the call's id, then its input or output, then any other fields as JSON."""
    kind, body = block["type"], next((name for name in _BODIES if block.get(name) is not None), "")
    if mark == "thinking":
        said = [block] if kind == "thinking" else [*_listed(block.get("summary")), *_listed(block.get("content"))]
        label, rest = mark, {}
    else:
        name = block.get("name") or (kind.removesuffix("_call") if mark == "tool_use" else "")
        label = " ".join(map(str, filter(None, (mark, name, next(filter(None, map(block.get, _CALL_IDS)), "")))))
        rest = {name: value for name, value in _rest(block).items() if name != body}
        said = _listed(block.get(body))
        if kind == "image_generation_call" and (picture := rest.pop("result", None)):
            said.append(_image(f"data:image/png;base64,{picture}"))
    is_input = mark == "tool_use" and body in ("arguments", "input")
    parts = [_text(block[body])] if is_input else [part for it in said for part in _parts(it, depth=1)]
    # As one text, so that all of it is known for the event's.
    texts = [it["text"] for it in [*parts, *[_text(rest)] * bool(rest)] if isinstance(it.get("text"), str)]
    if mark == "thinking" and not any(texts):  # only the provider can read it
        return []
    opening = f"[{' '.join(label.replace(']', '').split())}] " + "\n".join(texts)
    return [_text(opening if texts else opening.strip()), *(it for it in parts if not isinstance(it.get("text"), str))]


def _rest(block: Fields) -> Fields:
    """What an event has beside its mark, unless it only says that all went as usual."""
    kept = {name: value for name, value in block.items() if name not in _OF_EVENTS and value not in (None, [])}
    return {name: value for name, value in kept.items() if (name, value) not in _USUAL}


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list) else [] if value is None else [value]


def _text(value: Any) -> Fields:
    return {"type": "text", "text": value if isinstance(value, str) else as_json(value, ensure_ascii=False)}


def _image(url: Any) -> Fields:
    return {"type": "image_url", "image_url": {"url": url}}
