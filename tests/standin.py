"""A local stand-in for OpenAI and DashScope, with each provider's limits and errors.

    with StandIn() as provider:           # provider.url is a base URL; provider.env holds keys and OPENAI_BASE_URL
        provider.fail(429, retry_after=1) # the next request fails
        provider.reply = lambda request: "a chat reply"
        provider.requests                 # all that it was sent

For a load test: python -m tests.standin --port 9000 --delay 0.2 --rpm 1800
"""

import argparse
import base64
import contextlib
import io
import json
import math
import re
import threading
import time
import zlib
from collections import deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import PIL.Image

OPENAI_KEY = "sk-standin-openai"
DASHSCOPE_KEY = "sk-standin-dashscope"
FILTERED = "forbiddenword"
"""The content filter refuses any text that holds this."""

# Like the real tokenizers, and unlike the server's estimate, this charges for each digit and each mark.
_TOKEN = re.compile(r"[A-Za-z]{1,6}|\S")
_WORD = re.compile(r"[a-z0-9]+|[^\W\x00-\x7f]")
_V4_DIMENSIONS = (64, 128, 256, 512, 768, 1024, 1536, 2048)
_OPENAI_DIMENSIONS = {"text-embedding-3-small": 1536, "text-embedding-3-large": 3072}
_CHAT_MODELS = ("gpt-4o-mini", "gpt-4o-mini-2024-07-18", "gpt-4o")
# The reasoning models, with the efforts that each takes.
_EFFORTS = {"gpt-6-luna": ("none", "low", "high"), "gpt-6.1-sol": ("low", "high"), "o1-mini": ()}


class Refusal(Exception):
    """An error response. A `reply` function may raise one."""

    def __init__(self, status, code=None, message="The request failed.", retry_after=None, param=None, kind=None):
        self.status, self.code, self.message, self.retry_after = status, code, message, retry_after
        self.param, self.kind = param, kind or "invalid_request_error"


@dataclass
class Request:
    path: str
    body: dict
    key: str
    time: float
    status: int | None = None

    @property
    def inputs(self):
        """The texts of an embeddings request."""
        texts = self.body.get("input", [])
        return [texts] if isinstance(texts, str) else texts

    @property
    def text(self):
        """All the text of a chat request."""
        return "\n".join(part["text"] for part in self._parts() if part["type"] == "text")

    @property
    def images(self):
        """The image URLs of a chat request."""
        return [part["image_url"]["url"] for part in self._parts() if part["type"] == "image_url"]

    def _parts(self):
        for message in self.body.get("messages", []):
            content = message["content"]
            yield from [{"type": "text", "text": content}] if isinstance(content, str) else content


def count_tokens(text):
    return len(_TOKEN.findall(text))


def vector(text, dimensions):
    """A unit vector of hashed words, so that texts which share words are close."""
    result = np.zeros(dimensions, np.float32)
    for word in _WORD.findall(text.lower()) or [text]:
        result[zlib.crc32(word.encode()) % dimensions] += 1
    return result / np.linalg.norm(result)


def default_reply(request):
    return "A picture." if request.images else "{}" if "response_format" in request.body else "OK"


class StandIn:
    def __init__(self, port=0, delay=0.0, rpm=None, record=True):
        self.delay = delay
        self.rpm = rpm
        self.reply = default_reply
        """Takes a chat `Request`; returns the content, or fields of the message such as {"refusal": "No."}."""
        self.requests = [] if record else deque(maxlen=0)
        self.most_at_once = 0
        self._at_once = 0
        self._faults = deque()
        self._admitted = deque()
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", port), _Handler)
        self._server.standin = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        self.env = {"OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": OPENAI_KEY, "DASHSCOPE_API_KEY": DASHSCOPE_KEY}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def fail(self, status, code=None, *, message="The request failed.", retry_after=None, times=1, after=0, kind=None):
        """Let `after` requests pass, then fail `times` of them (math.inf: until `recover`). Status 0 hangs up."""
        with self._lock:
            self._faults.extend([[None, after], [Refusal(status, code, message, retry_after, kind=kind), times]])

    def recover(self):
        with self._lock:
            self._faults.clear()

    def reset(self):
        """Forget the requests and all that was scripted, for the next test."""
        self.recover()
        self.requests.clear()
        self.reply, self.delay, self.rpm, self.most_at_once = default_reply, 0, None, 0

    def answer(self, request):
        with self._lock:
            self.requests.append(request)
            self._play_fault()
            self._admit(request.time)
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            time.sleep(self.delay)
            dashscope = request.body.get("model") == "text-embedding-v4"
            if request.key != (DASHSCOPE_KEY if dashscope else OPENAI_KEY):
                raise Refusal(401, "invalid_api_key", f"Incorrect API key provided: {request.key}.")
            if request.path == "/v1/embeddings":
                return _embeddings(request, _check_dashscope(request) if dashscope else _check_openai(request))
            if request.path == "/v1/chat/completions":
                _check_chat(request)
                return _completion(request, self.reply(request))
            raise Refusal(404, "unknown_url", "Unknown request URL.")
        finally:
            with self._lock:
                self._at_once -= 1

    def _play_fault(self):
        while self._faults and self._faults[0][1] <= 0:
            self._faults.popleft()
        if self._faults:
            self._faults[0][1] -= 1
            if fault := self._faults[0][0]:
                raise fault.with_traceback(None)

    def _admit(self, now):
        """Providers enforce a minute's limit over shorter spans; this one does over two seconds or more."""
        if not self.rpm:
            return
        span = max(2, 60 / self.rpm)
        while self._admitted and self._admitted[0] <= now - span:
            self._admitted.popleft()
        if len(self._admitted) >= math.ceil(self.rpm * span / 60):
            raise Refusal(429, "limit_requests", "Too many requests.", math.ceil(self._admitted[0] + span - now))
        self._admitted.append(now)


def _check_dashscope(request):
    def invalid(reason):
        return Refusal(400, "InvalidParameter", f"<400> InternalError.Algo.InvalidParameter: {reason}")

    dimensions = request.body.get("dimensions", 1024)
    if len(request.inputs) > 10:
        raise invalid("Value error, batch size is invalid, it should not be larger than 10.: input.contents")
    if dimensions not in _V4_DIMENSIONS:
        raise invalid(f"Value error, dimension should be in {list(_V4_DIMENSIONS)}")
    if request.body.get("encoding_format", "float") != "float":
        raise invalid("Value error, encoding_format only supports float")
    if not request.inputs or not all(1 <= count_tokens(text) <= 8192 for text in request.inputs):
        raise invalid("Range of input length should be [1, 8192]")
    if any(FILTERED in text for text in request.inputs):
        raise Refusal(400, "data_inspection_failed", "Input data may contain inappropriate content.")
    return dimensions


def _check_openai(request):
    if not (most := _OPENAI_DIMENSIONS.get(request.body.get("model"))):
        raise Refusal(404, "model_not_found", "The model does not exist or you do not have access to it.")
    dimensions = request.body.get("dimensions", most)
    tokens = [count_tokens(text) for text in request.inputs]
    if not 1 <= dimensions <= most:
        raise Refusal(400, None, f"Invalid value for 'dimensions'. Must be less than or equal to {most}.")
    if not 1 <= len(tokens) <= 2048 or not all(request.inputs):
        raise Refusal(400, None, "'$.input' is invalid.")
    if max(tokens) > 8192:
        raise Refusal(400, None, "This model's maximum context length is 8192 tokens.")
    if sum(tokens) > 300_000:
        raise Refusal(400, "max_tokens_per_request", "Requested too many tokens, max 300000 tokens per request.")
    return dimensions


def _embeddings(request, dimensions):
    packed = request.body.get("encoding_format") == "base64"
    vectors = (vector(text, dimensions) for text in request.inputs)
    encoded = (base64.b64encode(each.tobytes()).decode() if packed else each.tolist() for each in vectors)
    data = [{"object": "embedding", "index": index, "embedding": each} for index, each in enumerate(encoded)]
    tokens = sum(map(count_tokens, request.inputs))
    usage = {"prompt_tokens": tokens, "total_tokens": tokens}
    # Only `index` says which text a vector belongs to.
    return {"object": "list", "model": request.body["model"], "data": data[::-1], "usage": usage}


def _check_chat(request):
    if request.body.get("model") not in (*_CHAT_MODELS, *_EFFORTS):
        raise Refusal(404, "model_not_found", "The model does not exist or you do not have access to it.")
    efforts, effort = _EFFORTS.get(request.body["model"]), request.body.get("reasoning_effort")
    if effort and effort not in (efforts or ()):
        raise Refusal(400, "unsupported_value", "This model does not take that effort.", param="reasoning_effort")
    if efforts is not None:
        if "max_tokens" in request.body:
            raise Refusal(400, "unsupported_parameter", "Use 'max_completion_tokens' instead.", param="max_tokens")
        if request.body.get("temperature", 1) != 1 and effort != "none":
            raise Refusal(400, "unsupported_value", "The 'temperature' can only be the default.", param="temperature")
    if count_tokens(request.text) > 128_000:
        raise Refusal(400, "context_length_exceeded", "This model's maximum context length is 128000 tokens.")
    if (request.body.get("max_completion_tokens") or request.body.get("max_tokens") or 0) > 16_384:
        raise Refusal(400, "invalid_value", "This model supports at most 16384 completion tokens.")
    if request.body.get("response_format", {}).get("type") == "json_object" and "json" not in request.text.lower():
        raise Refusal(400, None, "'messages' must contain the word 'json' to use 'json_object'.")
    if FILTERED in request.text:
        raise Refusal(400, "content_filter", "The prompt was refused by the content filter.")
    for url in request.images:
        data = base64.b64decode(url.partition(";base64,")[2])
        try:
            PIL.Image.open(io.BytesIO(data), formats=("JPEG", "PNG", "WEBP", "GIF")).load()
        except OSError:
            raise Refusal(400, "invalid_image_format", "You uploaded an unsupported image.") from None
        if len(data) > 20 * 2**20:
            raise Refusal(400, "image_too_large", "Your image must be below 20 MB in size.")


def _completion(request, reply):
    message = {"role": "assistant", "content": None, "refusal": None}
    message |= {"content": reply} if isinstance(reply, str) else reply
    spent = count_tokens(request.text) + 85 * len(request.images), count_tokens(message["content"] or "")
    return {
        "id": "chatcmpl-standin",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": request.body["model"],
        "choices": [{"index": 0, "finish_reason": message.pop("finish_reason", "stop"), "message": message}],
        "usage": {"prompt_tokens": spent[0], "completion_tokens": spent[1], "total_tokens": sum(spent)},
    }


class _Server(ThreadingHTTPServer):
    request_queue_size = 512


class _Handler(BaseHTTPRequestHandler):
    # HTTP/1.0 closes each connection, so no client is left holding a socket when a test ends.
    protocol_version = "HTTP/1.0"

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        key = self.headers.get("Authorization", "").removeprefix("Bearer ")
        request = Request(self.path, body, key, time.monotonic())
        retry_after = None
        try:
            request.status, answer = 200, self.server.standin.answer(request)
        except Refusal as refusal:
            request.status, retry_after = refusal.status, refusal.retry_after
            error = {"message": refusal.message, "type": refusal.kind, "code": refusal.code}
            answer = {"error": error | {"param": refusal.param}}
        if request.status:
            with contextlib.suppress(ConnectionError):  # The client may have timed out.
                self._send(request.status, json.dumps(answer).encode(), retry_after)

    def _send(self, status, content, retry_after):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        if retry_after is not None:
            self.send_header("Retry-After", str(retry_after))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


def main():
    parser = argparse.ArgumentParser(description="Stand in for OpenAI and DashScope on loopback, until interrupted.")
    parser.add_argument("--port", type=int, default=0, help="0 picks a free one")
    parser.add_argument("--delay", type=float, default=0, help="seconds that each request takes")
    parser.add_argument("--rpm", type=int, help="requests a minute, past which it answers 429")
    with StandIn(**vars(parser.parse_args()), record=False) as standin, contextlib.suppress(KeyboardInterrupt):
        print(*(f"{name}={value}" for name, value in standin.env.items()), flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    main()
