"""What the generated images say, and the question that asks for each."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from random import Random


@dataclass(frozen=True)
class Wording:
    """A name is two words that other names share, so a server must read both to tell the images apart."""

    firsts: str
    seconds: str
    joint: str
    lines: Mapping[str, str]
    """For each kind of image, the lines that may stand on it, between bars."""
    titles: Mapping[str, str]
    questions: Mapping[str, str]

    def names(self, random: Random) -> list[str]:
        names = [self.joint.join(pair) for pair in product(self.firsts.split(), self.seconds.split())]
        return random.sample(names, len(names))

    def text(self, kind: str, name: str, length: int, random: Random) -> list[str]:
        """A title that holds the name, then `length` lines that any image of the kind might have."""
        lines = random.sample(self.lines[kind].split("|"), length)
        return [self.titles[kind].format(name), *(line.format(random.randrange(2, 99)) for line in lines)]


ENGLISH = Wording(
    firsts="Amber Birch Copper Dover Elder Flint Granite Hazel Indigo Juniper Kestrel Linden Maple Nettle Otter Pewter",
    seconds="Anchor Bridge Crown Dale Ferry Garden Harbour Island Lantern Meadow Orchard Quay Ridge Spire Tower Wharf",
    joint=" ",
    lines={
        "receipt": "Oat milk|Rye bread|Green tea|Batteries|Olive oil|Tomatoes|Dish soap|Basmati rice|Lemons|Cheddar"
        "|Paper towels|Dark chocolate",
        "screenshot": "Build {} finished with warnings|{} files changed since the last release|Review requested {}"
        " minutes ago|Disk usage is at {} percent|{} tests were skipped|Backup completed in {} seconds|{} open"
        " tickets need a reply|The certificate expires in {} days",
        "sign": "{} km|Open daily|No parking|Visitors welcome|Gate {}|Keep left",
    },
    titles={"receipt": "{} Market", "screenshot": "Project {}", "sign": "{}"},
    questions={
        "receipt": "What did I buy at {}?",
        "screenshot": "What was the status of {}?",
        "sign": "What did the sign for {} say?",
    },
)

CHINESE = Wording(
    firsts="青松 白鹭 金桂 碧水 红枫 紫竹 银杏 翠微 朝阳 明月 长风 海棠 云杉 玉兰 春晖 秋实",
    seconds="东门 西湖 南山 北岸 新城 古镇 花园 码头 广场 石桥 书院 高地 河畔 林场 港湾 温泉",
    joint="",
    lines={
        "receipt": "豆浆|全麦面包|绿茶|电池|花生油|西红柿|洗洁精|大米|柠檬|酸奶|纸巾|巧克力",
        "screenshot": "第{}次构建已完成|有{}个文件发生变更|{}分钟前请求审核|磁盘已使用百分之{}|跳过了{}项测试"
        "|备份用时{}秒|{}个工单等待回复|证书将在{}天后过期",
        "sign": "{}公里|全天开放|禁止停车|欢迎参观|{}号入口|靠右行驶",
    },
    titles={"receipt": "{}超市", "screenshot": "{}项目", "sign": "{}"},
    questions={"receipt": "我在{}买了什么？", "screenshot": "{}进展如何？", "sign": "{}的牌子上写了什么？"},
)
