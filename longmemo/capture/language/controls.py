"""Recognise what the user says to the memory itself: remember this, do not record this, pause, resume."""

import re

from longmemo.capture.language.cues import clause_spans, clauses, is_chinese
from longmemo.capture.language.prose import masked

# Each pattern must match a whole clause, so "don't log the password" and "add a pause button" are ordinary requests.
# The words before it are a cheap test that spares most prompts its compilation.
_THIS = r"(this|that|any of this|the following|what follows|what i say next)"
_TALK = r"(one|message|prompt|conversation|chat|part|bit|question)"
_CONTROLS = (
    (
        "resume",
        ("resume", "start", "back to", "unpause", "again", "back on", "continue rec"),
        r"(you can |lets )?((resume|continue|unpause) (recording|remembering|memory|longmemo)( now| again)?"
        r"|(start )?(record|remember)(ing)? again|start remembering|turn (the )?(memory|recording) back on"
        r"|(get |im |we are )?back (to work|on the record))( now)?( please)?",
    ),
    (
        "resume",
        ("记录", "记忆", "正事", "正题", "工作", "干活"),
        r"(现在)?(可以)?((继续|恢复|重新开始|重新|开始)(记录|记忆)|(回到|说回|说|聊|谈|回归)(正事|正题)|回到工作|"
        r"回去干活)了?吧?",
    ),
    (
        "pause",
        ("chatting", "stop re", "pause "),
        r"((im |we are |were )?(just |only )?chatting( now| here| for a bit| for a while)?"
        r"|(stop|pause) (recording|remembering|longmemo|(the |your )?memory)( for now| for a bit| for a while| now)?)"
        r"( please)?",
    ),
    (
        "pause",
        ("聊", "暂停记", "停止记"),
        r"(我们|咱们|我|接下来|下面|现在)?(就是|只是|就|先)?(随便聊聊天?|随便聊两句|闲聊(一下|几句|一会儿?)?|(暂停|"
        r"停止)(记录|记忆)(一下)?)(而已|吧|哈|啊)?",
    ),
    (
        "skip",
        ("dont ", "record", "no need", "between "),
        r"(.* (but|and|so|please) |you |theres )?(dont|no need to|dont need to) "
        rf"((record|remember|memori[sz]e) ({_THIS}( {_TALK})?|it)"
        rf"|(save|store|log|keep|note) {_THIS} {_TALK}|(save|store|put|keep|add|write) ({_THIS}|it) "
        r"(down|(in|to|into) (your |the )?(memory|memories|notes|longmemo)))( anywhere| please| though| ok)*( but .*)?"
        rf"|(dont|no need to) (save|store|log) {_THIS}( anywhere| please)*( but .*)?|dont record"
        r"|((this|that) is |thats |its |keep (this|it) |strictly )?off.the.record( (but|here|i|im|my|we|please)\b.*)?"
        r"|not for the record|between (you and me|us)",
    ),
    (
        "skip",
        ("记", "存"),
        r"(这|那|以下|下面|接下来|刚才)?(个|条|句|段|些|事|件事|次|的)?(话|消息|内容|对话)?你?(就|先|都|也|可|千万)?"
        r"(不用|不要|别|不必|无需|不需要)(把(这|它)[个条句段些]?)?(记录?|记住|记下|存档|"
        r"(记|记录|保?存|写)[进到入在]记忆里?)(下来|来)?(这[个条句段些]?(话|消息|内容)?)?(了|[啊哈哦吧].*)?"
        r"|这[条句段]话?(不用|不要|别)保?存",
    ),
)
_ENGLISH_REMEMBER = (
    r"(?i)(?:(?:ok|okay|and|also|oh|btw|please|pls|just|so|can you|could you|i want you to)[, ]+)*"
    r"(?:remember|memori[sz]e|make a note|note for the future|save to memory)(?![\w-])"
    r"(?! (?:when|how|what|why|where|me)\b)"
    r"(?: (?:this|that|these|the following)(?: for (?:later|next time|the future))?(?=\s*(?:[:,.!—-]|$))| that\b|"
    r" to\b)?(?: please)?[\s:,!—-]*(?:\.(?:\s|$))?"
)
_CHINESE_REMEMBER = (
    r"(?:(?:好的|对了|另外|还有|请|請|麻烦|你要|你|帮我|幫我|给我|一定要|要)[，, ]*)*"
    r"(?:[记記]住(?!密[码碼]|我[的，”]?(?:功能|选项|按钮|$)|登[录錄])|[记記]一下|[记記]下来?|牢记)"
    r"(?:[这這](?:一?[点點条條个個]|件事)(?=[：:，,。]|$))?(?:了|啊|哈|哦)?[\s：:，,。！!]*"
)
_ANY_REMEMBER = (
    *("remember", "memori", "a note", "note for", "to memory"),
    *("记住", "記住", "记一下", "記一下", "记下", "記下", "牢记"),
)
_BRACKETS = dict.fromkeys(map(ord, "()[]（）【】"), "，")


def control_of(sentence: str) -> str | None:
    # Each clause is read in its own language, and brackets hold a clause: "(off the record) ...".
    sentence = sentence.translate(_BRACKETS).replace(" memory 里", "记忆里")
    for clause in (clause for start, end in clause_spans(sentence) for clause in clauses(sentence[start:end])):
        for control, words, pattern in _CONTROLS:
            if len(clause) < 300 and any(word in clause for word in words) and re.fullmatch(pattern, clause):
                return control
    return None


def to_remember(sentence: str) -> str | None:
    """What the sentence asks to have remembered: empty for a neighbouring sentence, None when it does not ask."""
    shown = masked(sentence)
    if not any(word in shown.lower() for word in _ANY_REMEMBER):
        return None
    trigger = re.compile(
        _CHINESE_REMEMBER if is_chinese(shown) and "remember" not in shown.lower() else _ENGLISH_REMEMBER
    )
    asking = shown.endswith(("?", "？", "吗", "没")) and not shown.lower().startswith(("can you", "could you"))
    for start, _ in [] if asking else clause_spans(sentence):
        start += len(shown[start:]) - len(shown[start:].lstrip())
        if match := trigger.match(shown, start):
            after = sentence[match.end() :].strip()
            return after if any(map(str.isalnum, after)) else sentence[:start].rstrip(" ,;:，；：—-")
    return None
