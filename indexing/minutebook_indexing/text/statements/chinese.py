"""Reads a Chinese clause as subject, verb and value: 我的经理是王伟, 会议改到周四了, 我在华为工作."""

import re

from minutebook_indexing.text.statements.statement import Clause, Holds, Statement
from minutebook_indexing.text.statements.values import CLOCK, DAY, NAME, NUMBER, typed_at
from minutebook_indexing.text.terms import terms

_CUE = "现在|現在|目前|如今|已经|已經|已|其实|其實|最新的?|新的?(?![加西疆闻])"
_CHANGES = "(?:改|换|換|变|變|变更|更改|更新|调整|調整|修改|推迟|提前|延期|挪|涨|降|提高|降低|增加|减少)[成为為到至在]"
_WHEN = "[上这本]个?(?:月|周|星期)|[今昨前]天|[去今]年|最近|刚[刚才]?"
_SUBJECT = rf"(?P<subject>.{{1,24}}?)(?P<cue>(?:{_CUE}|又|(?:{_WHEN})(?=搬))*)(?P<denied>不再|不)?"
_END = r"(?P<over>了)?[。！!.；;，,\s]*$"
_FORMS = [
    re.compile(_SUBJECT + form + _END)
    for form in (
        rf"(?:从.{{1,16}}?)?(?P<changed>{_CHANGES})了?(?P<value>.{{1,30}}?)",
        r"(?P<moved>搬家?[到去])了?(?P<value>.{1,30}?)(?:住|去)?",
        r"(?:(?<![现現])在|于)(?P<value>.{1,20}?)(?P<verb>工作|上班|任职|上学|读书|居住|生活|出生|去世|成立|效力)",
        r"是?由(?P<value>.{1,30}?)(?P<verb>[\u4e00-\u9fff]{2})的?",
        r"(?:是|为|為|叫做?|定在|安排在)(?!了|什么|谁)(?P<value>.{1,30}?)",
        r"(?P<verb>住在|位于|位於|属于|来自|(?:任职|就职|供职|效力|就读|毕业|出生|起源|成立|逝世|受雇)于)(?P<value>.{1,30}?)",
        r"(?P<at>(?<![现現正实存])在)(?P<value>.{1,20}?)",
        r"[：:] ?(?P<field>)(?P<value>[^，]{1,20}?)",
        r"(?P<verb>有|养了)(?P<value>[\d一二两三四五六七八九十]+)(?P<unit>[个只台辆套本].{1,6}?)",
    )
]
_SAME_VERB = {"上班": "工作", "任职": "工作", "任职于": "工作", "就职于": "工作", "供职于": "工作", "居住": "住在"}
_UNASSERTED = re.compile(
    "[吗呢吧]|如果|假如|要是|假设|可能|也许|应该|觉得|认为|以为|听说|[说想]|也|还|另|以前|之前|原来|曾经?|过去|当时|[今昨]天|[但可就总于只要]是|因为|作为"
    "|喜欢|爱好|讨厌|去过|^[他她它这那]"
)
_SEVERAL = re.compile(
    "(?:孩子|儿子|女儿|朋友|同事|同学|邻居|客户|学生|宠物|[哥姐弟妹猫狗]|兴趣|目标|计划|任务|项目)(?:的名字)?$"
)
_READINGS = re.compile(
    "(?:血压|血糖|体重|心率|体温|温度|读数|步数|成绩|分数|得分|答案|结果|问题|原因|关键|重点|验证码|余额|金额)$"
)
_ATTRIBUTES = re.compile(
    "(?:地址|住址|电话|号码?|邮箱|密码|时间|日期|地点|状态|预算|房租|工资|价格|版本|颜色|经理|老板|负责人|名字|职位)$"
)
_OF_AN_UNDERTAKING = re.compile("预算|价格|截止(?:日期|时间)|端口号?|时间|日期|地点|版本|状态")
_REMARK = re.compile("^(?:很|非常|挺|太|真|最|比较|一?个|一[种名位])|的$")
_WHEN_CHANGED = re.compile(f"(?:{_WHEN})(?=.{{0,24}}?(?:{_CHANGES}|搬))")
_FAVOURITE = re.compile("最(?:喜欢|爱)")


def chinese_statement(clause: str) -> Clause | None:
    """Its offsets are in the clause."""
    start = when.end() if (when := _WHEN_CHANGED.match(clause)) else 0
    if _UNASSERTED.search(_FAVOURITE.sub("", clause[start:])):
        return None
    match = next((found for form in _FORMS if (found := form.match(clause, start))), None)
    if match is None:
        return None
    said = match.groupdict("")
    subject, value = re.sub(_CUE, "", said["subject"]), said["value"].strip()
    person = 1 if subject.startswith(("我", "咱")) else 2 if subject.startswith(("你", "您")) else 3
    topic = re.sub("^(?:[我咱你您][们們]?)把?|^把|的|\\s", "", subject)
    verb = "住在" if said.get("moved") else _SAME_VERB.get(said.get("verb", ""), said.get("verb", ""))
    kind = (typed_at(value) or (NAME,))[0]
    if not (topic or verb) or _READINGS.search(topic) or _REMARK.search(value) or not (subject or said["cue"]):
        return None
    if said.get("at") and kind not in (DAY, CLOCK) and not _ATTRIBUTES.search(topic):  # 我在吃饭
        return None
    if "field" in said and not _ATTRIBUTES.search(topic):
        return None
    is_owned = "的" in subject or person != 3
    cued = bool(said["cue"] or said.get("changed") or said.get("moved") or said["denied"] == "不再" or said["over"])
    holds = Holds.ONE
    if _SEVERAL.search(topic):
        holds = Holds.UNSURE if verb else Holds.SEVERAL
    elif not (verb or is_owned or kind in (DAY, CLOCK, NUMBER) or _ATTRIBUTES.search(topic)):
        holds = Holds.SEVERAL
    key = " ".join([*sorted(set(terms(topic))), "|", verb, said.get("unit", ""), "" if verb else kind])
    statement = Statement(key, value, 0, len(clause), holds, person, cued or subject != said["subject"])
    statement.vague = bool(_OF_AN_UNDERTAKING.fullmatch(topic))
    statement.denied = bool(said["denied"])
    return Clause(statement, is_owned or bool(verb))
