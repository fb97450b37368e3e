"""Has every question of a suite answered by the reader, then graded by the judge."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Literal

from tqdm import tqdm

from minutebook_bench.answers import prompts
from minutebook_bench.answers.journal import Journal, key_for
from minutebook_bench.answers.model import Model, Reply, Tokens
from minutebook_bench.replay import Player, replay
from minutebook_bench.saved import Asked, SuiteOf
from minutebook_bench.subjects import Subject
from minutebook_bench.suites.history import Question, Suite
from minutebook_bench.target import RequestFailed
from minutebook_common.contract import REFUSALS, Json
from minutebook_server.terminal import note

Verdict = Literal["correct", "wrong", "declined", "no context", "failed"]

# Journalled in place of an answer, since the reader is not asked to guess.
_NO_CONTEXT = "[The Search returned nothing.]"


class Graded(Asked):
    reference: str | None
    answer: str
    verdict: Verdict
    failure: str | None
    reader_tokens: Tokens
    judge_tokens: Tokens


@dataclass(frozen=True)
class Exam:
    reader: Model
    judge: Model
    journal: Journal
    budget: int
    streaming: bool
    clients: int

    def reader_settings(self) -> Json:
        shown = {"prompt": prompts.READER_PROMPT, "budget": self.budget, "streaming": self.streaming}
        return self.reader.settings() | shown

    def judge_settings(self) -> Json:
        return self.judge.settings() | {"prompt": prompts.JUDGE_PROMPT}

    def sit(self, subject: Subject, suite: Suite) -> SuiteOf[Graded]:
        """One result for each question, or an error: never a part of the suite."""
        questions, keys = suite.questions(), self._answer_keys(subject, suite)
        unanswered = {name for name, key in keys.items() if not self.journal.settled(key)}
        if kept := len(keys) - len(unanswered):
            note(f"{suite.name}: {kept} of {len(keys)} answers come from {self.journal.path}. Delete it to start anew.")

        def examine(player: Player, name: str, question: Question) -> None:
            if name in unanswered:
                self.journal.write(keys[name], self._answer(player, question))

        if users := [user for user in suite.users if not unanswered.isdisjoint(user.questions)]:
            replay(subject, Suite(suite.name, users), examine, clients=self.clients, streaming=self.streaming)
        # If one fails, map cancels those not yet begun.
        with ThreadPoolExecutor(self.clients) as pool:
            graded = pool.map(lambda name: self._grade(name, questions[name], keys[name]), questions)
            judged = list(tqdm(graded, total=len(questions), desc="judging", leave=False, disable=None))
        return SuiteOf[Graded](name=suite.name, questions=judged)

    def _answer_keys(self, subject: Subject, suite: Suite) -> dict[str, str]:
        keys = {}
        for user in suite.users:
            # In Streaming, the other questions are part of the history.
            setting = key_for(
                [subject.name, subject.info.get("version"), subject.info.get("fingerprint")],
                self.reader_settings(),
                user.history.model_dump(include={"sessions"}),
                [question.model_dump() for question in user.questions.values() if self.streaming],
            )
            for name, question in user.questions.items():
                keys[name] = key_for(setting, name, question.wire(), question.asked_on)
        return keys

    def _answer(self, player: Player, question: Question) -> Reply:
        try:
            records = prompts.records_within(player.search(question).contents, self.budget)
        except RequestFailed as error:
            if error.status not in REFUSALS:
                raise
            return Reply(failure=str(error))
        return self.reader.ask(prompts.for_reader(question, records)) if records else Reply(_NO_CONTEXT)

    def _grade(self, name: str, question: Question, key: str) -> Graded:
        answer, ruling = self.journal[key], Reply()
        verdict: Verdict
        if answer.failure:
            verdict = "failed"
        elif answer.text == _NO_CONTEXT:
            verdict = "no context"
        elif prompts.declines(answer.text):
            verdict = "declined"
        else:
            ruling = self._ruling(key, prompts.for_judge(question, answer.text))
            verdict = "failed" if ruling.failure else "correct" if prompts.verdict_in(ruling.text) else "wrong"
        return Graded(
            id=name,
            category=question.category,
            query=question.label(),
            reference=question.answer,
            answer=answer.text,
            verdict=verdict,
            failure=answer.failure or ruling.failure,
            reader_tokens=answer.tokens,
            judge_tokens=ruling.tokens,
        )

    def _ruling(self, answer_key: str, messages: list[Json]) -> Reply:
        key = key_for(answer_key, self.judge_settings(), messages)
        if not self.journal.settled(key):
            reply = self.judge.ask(messages)
            if not reply.failure and prompts.verdict_in(reply.text) is None:
                reply = replace(reply, failure="The judge replied neither CORRECT nor WRONG.")
            self.journal.write(key, reply)
        return self.journal[key]
