"""A forker's units, for tests that name them in a profile."""

from pathlib import Path

from minutebook_indexing import ChatUnit, Note, Span, Unit, Withheld

ON_THE_PATH = {"PYTHONPATH": str(Path(__file__).parents[1])}
ABOUT = "Correction about "


class Corrects(Unit):
    """Takes "Correction about X: Y" to replace the earlier message that best matches X."""

    producer: str = "corrector"

    def enrich(self, messages, history, warn):
        if messages and messages[0].text.startswith(ABOUT):
            about, _, fact = messages[0].text.removeprefix(ABOUT).partition(": ")
            yield Note(fact, (0,), self.producer, "1", replaces=[old.id for old in history.matching(about, 1)])


class Lines(Unit):
    """A passage a line, each with the first as its context."""

    def cut(self, text, max_tokens):
        title, start = text.partition("\n")[0], 0
        for line in text.splitlines(keepends=True):
            yield Span(start, start := start + len(line), ((0, len(title)),))


class Secrets(Unit):
    """Withholds each passage with the word "secret", and fails on a query that says so."""

    def withhold(self, query, memory, scores):
        if "FAIL" in query.text:
            raise KeyError(memory.passages([0])[0].text)
        for postings in memory.postings(["secret"]).values():
            yield Withheld(postings.passages, "it is <b>secret</b>")


class Brittle(Unit):
    """A signal that fails on a query that says so."""

    def score(self, query, memory):
        if "SNAP" in query.text:
            raise KeyError(memory.passages([0])[0].text)


class Also(Unit):
    """Asks by itself whatever follows "also"."""

    def rewrite(self, query, found, memory, warn):
        return query.text.split(" also ")[1:]


class Hosted(ChatUnit):
    """Asks what a model replies."""

    prompt = "Write a search."

    def rewrite(self, query, found, memory, warn):
        return [self.ask(query.question)]


class Paid(ChatUnit):
    """A cutter that asks a model."""

    def cut(self, text, max_tokens):
        return [Span(0, min(len(self.ask(text)), len(text)))]


class Echoes(Unit):
    """A note on each message, or on the first alone, with a warning."""

    gives_up: bool = False

    def enrich(self, messages, history, warn):
        if self.gives_up:
            warn("it gave up")
        return [Note(f"Echo {n}.", (n,), "model", "1") for n in range(1 if self.gives_up else len(messages))]
