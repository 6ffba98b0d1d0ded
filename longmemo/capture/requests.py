"""Recognise what the user says about the session: it is done, summarize, reflect, continue, what did we do.

Only the first line is read, and a pattern must match a whole clause, so "summarize this file" is an ordinary request.
"""

import re

from longmemo.text.terms import simplified

_FILLERS = (
    "|ok|okay|k|alright|all right|right|great|good|nice|cool|perfect|awesome|yes|yep|yeah|well|so|now|and|please|"
    "thanks|thank you|thx|hi|hey|hello|morning|good morning|im back|lgtm|looks good|it works|that works|finally|phew|"
    "lets call it a day|thats it for today|今天就到这|今天就到这里|今天先到这|今天先到这里|"
    "好|好的|好了|好啦|行|嗯|嗯嗯|可以|可以了|太好了|很好|不错|谢谢|多谢|辛苦了|你好|早|早上好|我回来了|"
)
_POLITE = (
    r"^(?:(?:ok|okay|alright|so|now|and|then|please|just|lets|can you|could you|can we|remind me|tell me|show me) )+"
    r"|^(?:ok ?|好的|那么?|现在|请问?|麻烦你?|你|帮我|给我|我们|咱们|先|来|再)+|(?: please| for me| now| again)+$"
    r"|[吧呢啊呀哈]$"
)
_CONDITION = r"(?:if|when|whenever|once|after|until|unless|before|as soon as)\b|如果|要是|等|当|一旦|.*(?:时|后|的话)$"
_DOUBT = r"(?:but|except|however|not|no|almost|just kidding)\b|但|不过|可是|还没|还差|才怪"

_DONE = (
    r"(?:all |finally )?(?:done|finished)(?: for today)?|task (?:done|completed?|finished)"
    r"|(?:im|i am|were|we are|its|it is|thats|that is|this is|everything is) (?:all |finally |now )?(?:done|finished)"
    r"(?: here| for today)?|done with (?:that|it)"
    r"|(?:我|这个|任务)?(?:终于|总算|已经?|全部|全|都)*(?:搞定|完成|完工|完事|[做弄写改搞干][完好]|修好)[了啦咯]?"
)
_DONE_WITH = (
    r"(?:(?:im|i am|were|we are|all) )?(?:done|finished) with (?!this|these|you|my )[\w ./-]{1,40}"
    r"|(?:(?:i|we|ive|weve) )(?:just |have )?(?:finished|completed) [\w ./-]{1,50}|finished the [\w ./-]{1,40}"
    r"|(?:(?:the|this|that|our|my) (?:[\w./-]+ ){1,4}|(?:[\w./-]+ ){1,2})(?:is|are) (?:all |now |finally )?"
    r"(?:done|finished|complete)"
    r"|[\w ./-]{2,20}(?:搞定|完成|完工|[做弄写改][完好]|修好)[了啦]|(?:终于|已经?)(?:搞定|完成|做完)了?[\w ./-]{2,16}"
)
_NOT_YET = (
    r"\b(?:not|no|nothing|none|never|almost|nearly|half|if|when|once|until|after|before|whether|sure|check|ensure|"
    r"assume|suppose|says?|said|thinks?|what|which|how|why|who|status|state|value|flag|damage|reading|but|yet)\b"
    r"|\b(?:breakfast|lunch|dinner|coffee|meeting|standup)(?:$| is )|吃饭|[早午晚]饭|开会"
    r"|[没未不别等当若快就才再吗么否把请帮你]|如果|要|假设|确[认保]|以为|显示|提示|状态|标记|一半|[前后时]$|的|说"
)
# After a comma, a bare "done" is a report only if the user moves on. "done, pending and failed" is a list.
_MOVING_ON = (
    r"(?:now|next|lets|moving|move|on to|please|can you|you can|commit|push|ship|all|the tests|tests|it|i|we|that)\b"
    r"|接下来|下一|下面|现在|开始|继续|提交|测试|可以|帮我|请|我们|明天|下班"
)

_WORK = (
    r"(?:(?:this|the|our|the current|todays) (?:session|conversation|chat)|(?:our|todays) (?:work|progress)|"
    r"(?:the )?progress|what (?:we|weve|we have|youve) (?:did|done)|where we are|everything so far|so far)"
    r"(?: so far| today)?"
)
_CHINESE_WORK = (
    r"(?:(?:这次|本次|这个|当前|今天|目前|刚才|我们|到目前为止)的?)+(?:会话|对话|工作|进展|进度|做了什么|做的事情?)"
    r"|进[展度]|今天"
)
_SUMMARIZE = (
    rf"(?:summari[sz]e|sum up|recap|(?:(?:give me|write|save) )?a (?:summary|recap) of) {_WORK}|session summary"
    rf"|(?:总结|小结|回顾)一?下?(?:{_CHINESE_WORK})|把?(?:{_CHINESE_WORK})(?:总结|小结)一?下?"
)
_REFLECT = (
    rf"(?:reflect|(?:do|run) a retro(?:spective)?) on "
    rf"(?:{_WORK}|(?:what we|what weve) learn(?:ed|t)|(?:our|the) lessons)"
    rf"|time to reflect|(?:反思|复盘)一?下?(?:{_CHINESE_WORK}|最近的(?:工作|错误|教训))|总结一?下?经验(?:教训)?"
)
_WHEN = (
    r"(?: (?:on|in|the|of|last|this|past|previous|time|session|yesterday|today|earlier|morning|afternoon|evening|"
    r"night|ago|an?|two|three|four|five|six|(?:day|week|weekend|month)s?|before|since|\d[\d/.-]*(?:st|nd|rd|th)?|"
    r"(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?|jan(?:uary)?|feb(?:ruary)?|march|april|may|"
    r"june|july|aug(?:ust)?|(?:sept?|nov|dec)(?:ember)?|oct(?:ober)?))"
)
_CHINESE_WHEN = r"(?:[上这本前昨今大天周星期礼拜一二三四五六七八九十两日月号年个下午晚早次回末\d /.-]|最近|之前|刚才)"
_CONTINUE = (
    r"(?:continue|resume|carry on|pick (?:it |things )?(?:back )?up)(?: work(?:ing)?)?(?: from| with| on)? "
    r"(?:(?:right )?where (?:we|i|you) (?:left(?: it| things)? off|left it|stopped|were)|what (?:we were|i was) "
    r"(?:doing|working on)|(?:the |our |my )?(?:last|previous|yesterdays) (?:time|session|task|work)|yesterday)"
    rf"{_WHEN}*(?: (?:and|on|with) .+)?|where (?:did (?:we|i) (?:leave off|stop)|were we|was i|we left off){_WHEN}*"
    rf"|(?:继续|接着)做?(?:我们)?(?:之前|刚才|{_CHINESE_WHEN}{{2,8}})"
    rf"(?:没做完|未完成|没完成)?的?(?:工作|任务|进度|活儿?|地方|事情?)?(?:继续|做|来)?"
    rf"|从{_CHINESE_WHEN}{{2,8}}(?:停下|中断|结束|离开)?的?(?:地方|进度)?(?:继续|接着做)"
    rf"|{_CHINESE_WHEN}{{0,8}}(?:我们|咱们|我)?(?:做|进行|干|弄)到哪[里儿]?了?"
)
_RECAP = (
    rf"what (?:did (?:we|i) (?:do|work on|get done|finish|accomplish)|(?:were we|was i) (?:doing|working on)|we did|"
    rf"have we (?:done|been working on)){_WHEN}+|what (?:were we|was i) (?:doing|working on)"
    rf"|what did (?:we|i) (?:do|work on){_WHEN}* (?:\w+day|week|month|ago) (?:on|with|in|for) .+"
    rf"|(?:summari[sz]e|recap) what (?:we|i) did{_WHEN}+"
    rf"|我?{_CHINESE_WHEN}{{2,14}}(?:我们|咱们|我)?都?在?(?:做|干|忙|完成)了?些?(?:什么|啥|哪些)(?:事情?|工作)?(?:来着)?"
)

# The words before a pattern spare most prompts its compilation.
_CLEAR = (
    ("summarize", ("sum", "recap", "总结", "小结", "回顾"), _SUMMARIZE),
    ("reflect", ("reflect", "retro", "反思", "复盘", "经验"), _REFLECT),
    ("continue", ("where", "continue", "resume", "carry on", "pick ", "继续", "接着", "到哪"), _CONTINUE),
    ("recap", ("what ", "什么", "啥", "哪些"), _RECAP),
)
# Beside anything else, these are about that.
_ALONE = {
    "summarize": "summarize|summarise|summary|sum up|recap|总结|总结一下|总结下|小结一下|做个总结|回顾一下",
    "reflect": "reflect|retro|do a retro|do a retrospective|反思|反思一下|反思下|复盘|复盘一下|复盘下|做个复盘",
    "go on": "continue|resume|carry on|keep going|continue working|继续|接着做|接着来|接着干|继续做|继续工作",
}


def requests_in(prompt: str) -> dict[str, str]:
    """Each of done, summarize, reflect, continue, "go on" and recap that it holds, with its words.

    The words of a "done" that does not say what is done are empty. Beside it, "more" says that the prompt goes on.
    """
    line, _, rest = prompt.strip().partition("\n")
    parts = re.findall(r"(.+?)([,;!?，。；！？]+|\.+(?=\s|$)| [-–—] |$)", line)
    said = [
        (text.strip(), end, plain) for text, end in parts if (plain := _plain(text)) and f"|{plain}|" not in _FILLERS
    ]
    found: dict[str, str] = {}
    others = bool(rest.strip())
    bare: dict[str, str] = {}
    for at, (text, _, plain) in enumerate(said):
        if re.match(_CONDITION, plain) or text.endswith((":", "：")):
            return found
        clause = re.sub(_POLITE, "", plain)
        clear = (name for name, words, pattern in _CLEAR if _matches(clause, words, pattern))
        if name := next(clear, None):
            found.setdefault(name, text)
        elif name := next((name for name, words in _ALONE.items() if clause in words.split("|")), None):
            bare.setdefault(name, text)
        elif (subject := _done(said, at, clause)) is not None:
            found.setdefault("done", subject)
        else:
            others = True
    return found | ({"more": ""} if "done" in found else {}) if others else bare | found


def _plain(clause: str) -> str:
    """Quotation marks stay, so that nothing quoted matches."""
    text = re.sub(r"(?<=\w)['’](?=\w)", "", simplified(clause).lower())
    return " ".join(re.sub(r"[~～…\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]", " ", text).split())


def _matches(clause: str, words: tuple[str, ...], pattern: str) -> bool:
    return any(word in clause for word in words) and re.fullmatch(pattern, clause) is not None


def _done(said: list[tuple[str, str, str]], at: int, clause: str) -> str | None:
    text, end, plain = said[at]
    words = ("done", "finished", "complete", "搞", "完", "好")
    if not any(word in clause for word in words) or "?" in end or "？" in end or plain.endswith(("吧", "呢")):
        return None
    later = [following for _, _, following in said[at + 1 :]]
    if re.match(r"请|帮|麻烦|你|先|再|然后|(?:and )?then |please|can |could ", plain) or any(
        re.match(_DOUBT, each) for each in later
    ):
        return None
    if later and end.strip() in ",，;；" and not re.match(_MOVING_ON + "|summar|总结|reflect|反思|复盘", later[0]):
        return None
    if re.fullmatch(_DONE, clause):
        in_a_list = at > 0 and said[at - 1][1] in ",，" and clause in ("done", "finished", "完成", "已完成")
        return None if in_a_list else ""
    return text if at == 0 and re.fullmatch(_DONE_WITH, clause) and not re.search(_NOT_YET, clause) else None
