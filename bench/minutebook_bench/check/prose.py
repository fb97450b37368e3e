"""Seeded text that costs a server what real text does, and facts that can be looked for afterwards.

Most words are real and Zipf-distributed, so that tokenizers and indexes do their usual work. A few are coined, so that
the vocabulary keeps growing. No sentence is reused, so a cache gains nothing.
"""

import json
import random
from dataclasses import dataclass
from itertools import accumulate

from minutebook_common.contract import Json

# Sizes that entrants report.
MESSAGE_CHARACTERS = 8000
LONGEST_QUERY = 185_000

_COMMON = """the I to and a of it you that in is for my was with on we have so but this be at they what about just
not are had from all really when there some like out if one been more time can would up think after new last good how
get back because going still before made people next first never always much other over day week year work home"""
_TOPICAL = """family friend morning weekend dinner school project meeting garden music travel doctor money birthday
sister brother mother father daughter neighbour teacher manager team office kitchen market station airport hotel beach
mountain river forest city village museum library concert festival wedding holiday winter summer spring autumn coffee
bread recipe soup salad chicken cheese chocolate painting camera guitar piano novel poem movie letter ticket train
bicycle running swimming hiking climbing fishing tennis football training exam course lesson degree interview contract
budget invoice salary rent insurance medicine sleep exercise dentist hospital weather storm window table laptop phone
started finished bought visited called moved planned forgot learned decided booked cooked fixed joined missed ordered
painted promised remembered shared signed tried walked watched wrote happy tired busy quiet early late expensive
difficult wonderful strange careful yesterday tomorrow Monday Friday Sunday January March June October three seven"""
_CHINESE = """的 了 我 是 在 你 和 有 就 不 也 都 很 去 要 我们 今天 一个 可以 觉得 已经 因为 所以 但是 时候 昨天 明天
朋友 工作 晚上 周末 妈妈 孩子 同事 公司 学校 会议 项目 医院 超市 地铁 天气 下雨 吃饭 火锅 咖啡 电影 音乐 跑步 旅行
北京 上海 成都 杭州 机票 酒店 生日 礼物 房租 工资 快递 手机 照片 作业 考试 老师 体检 感冒 准备 打算 记得 忘记 喜欢
担心 决定 预约 参加 完成 提醒 开心 有点 特别 终于 上个月 下午 三点 一起 附近 公园 图书馆 羽毛球 饺子 春节"""
_PROGRAMMING = """value name result path config data item request response user index key error count node field model
cache token parser buffer session query record schema handler option client stream timeout header row column format
load save parse build update check resolve render encode close retry merge split filter register validate"""

_THINGS = """boat scooter parrot tortoise cactus telescope violin kayak pony robot kite goldfish tractor lamb hamster
van teapot scarecrow"""
_CHINESE_THINGS = ("小船", "自行车", "鹦鹉", "乌龟", "仙人掌", "望远镜", "小提琴", "风筝")
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]
_COINED_SHARE = 0.3  # of sentences


class _Vocabulary:
    def __init__(self, words: str) -> None:
        self._words = words.split()
        self._weights = list(accumulate(1 / (rank + 3) for rank in range(len(self._words))))

    def draw(self, chance: random.Random, count: int) -> list[str]:
        return chance.choices(self._words, cum_weights=self._weights, k=count)


_ENGLISH, _NOUNS = _Vocabulary(f"{_COMMON} {_TOPICAL}"), _Vocabulary(_TOPICAL)
_MANDARIN, _IDENTIFIERS = _Vocabulary(_CHINESE), _Vocabulary(_PROGRAMMING)


@dataclass(frozen=True, slots=True)
class Fact:
    """A sentence around a name that occurs nowhere else. A server that summarises still has to keep the name."""

    name: str
    sentence: str

    def is_in(self, text: str) -> bool:
        return self.name.lower() in text.lower()


class Prose:
    """One thread's source of text. Sizes are in characters."""

    def __init__(self, seed: str) -> None:
        self.chance = random.Random(seed)

    def fact(self) -> Fact:
        return self.facts(1)[0]

    def facts(self, count: int) -> list[Fact]:
        """Each about another thing, so that no server can take one for a correction of the last."""
        named = [(thing, self.name(syllables=6)) for thing in self.chance.sample(_THINGS.split(), count)]
        return [Fact(name, f"I named my {thing} {name} last spring.") for thing, name in named]

    def chinese_fact(self) -> Fact:
        name = self.name(syllables=6)
        return Fact(name, f"我给我的{self.chance.choice(_CHINESE_THINGS)}起名叫 {name} 了。")

    def name(self, syllables: int = 3) -> str:
        return "".join(self.chance.choices(_SYLLABLES, k=syllables)).capitalize()

    def nouns(self, count: int) -> list[str]:
        return _NOUNS.draw(self.chance, count)

    def english(self, size: int) -> str:
        sentences = []
        while size > 0:
            words = _ENGLISH.draw(self.chance, self.chance.randint(5, 14)) + self.nouns(2)
            if self.chance.random() < _COINED_SHARE:
                words[3] = self.name()
            sentence = " ".join(words)
            sentences.append(sentence[0].upper() + sentence[1:] + self.chance.choice("....?!"))
            size -= len(sentence) + 2
        return " ".join(sentences)

    def chinese(self, size: int) -> str:
        clauses = []
        while size > 0:
            clauses.append("".join(_MANDARIN.draw(self.chance, self.chance.randint(4, 9))) + self.chance.choice("，。"))
            size -= len(clauses[-1])
        return "".join(clauses)[:-1] + "。"

    def code(self, size: int) -> str:
        blocks = []
        while size > 0:
            a, b, c, d, e = _IDENTIFIERS.draw(self.chance, 5)
            blocks.append(
                f"def {a}_{b}({c}, {d}=None):\n    {e} = self.{c}_{d}.get({self.chance.randrange(999)})\n"
                f'    if not {e}:\n        raise {a.title()}Error("no {b} in {c}")\n    return {d}_{e}({e})\n'
            )
            size -= len(blocks[-1])
        return "\n".join(blocks)

    def trajectory(self, size: int) -> list[Json]:
        """A coding agent's task, then its thoughts, tool calls and their output."""
        messages = [{"role": "user", "content": self.english(400)}]
        while size > 0:
            path = "src/{}/{}_{}.py".format(*_IDENTIFIERS.draw(self.chance, 3))
            step = [
                {"role": "assistant", "content": f"[thinking] {self.english(200)}"},
                {"role": "assistant", "content": f"[tool_use Read] {json.dumps({'file_path': path})}"},
                {"role": "user", "content": f"[tool_result] {self.code(self.chance.randint(200, 7500))}"},
            ]
            messages += step
            size -= sum(len(message["content"]) for message in step)
        return messages
