"""How many tokens a text has, erring high, and the pieces into which a long one is cut to be embedded."""

import re
from collections import Counter
from collections.abc import Iterator

# A word, a run of capitals, up to three digits, a run of one filler, or any other character.
# A single space joins the word or mark after it for free.
_PIECES = r" ?([A-Z]?[a-z]+|[A-Z]+(?![a-z])|-{1,4}|[!-/:-~])|([0-9]{1,3}| {2,16}(?= )|\n\n|[\s\S])"

# The commonest pairs of letters in English. A token seldom spans any other, so ids and rare words break up there.
_COMMON = (
    "ab ac ad af ag ai ak al am an ap ar as at au av aw ay ba be bi bl bo br bu ca cc ce ch ci ck cl co cr ct cu "
    "da dd de di do dr ds du ea ec ed ee ef eg ei el em en ep eq er es et ev ew ex ey fa fe ff fi fl fo fr ft fu "
    "ga ge gh gi gn go gr gu ha he hi ho hr ht ia ib ic id ie if ig il im in io ip ir is it iv ke ki la ld le li "
    "ll lo ls lt lu ly ma mb me mi mm mo mp ms mu na nc nd ne nf ng ni nk nn no ns nt nu nv oa ob oc od of og oi "
    "ok ol om on oo op or os ot ou ov ow pa pe ph pi pl po pp pr pt pu qu ra rc rd re rg ri rk rl rm rn ro rr rs "
    "rt ru rv ry sa sc se sh si sk so sp ss st su ta tc te th ti to tr ts tt tu ty ua ub uc ud ue ug ui ul um un "
    "up ur us ut va ve vi vo wa we wh wi wn wo xp xt ye yo ys "
)
_PAIRS = frozenset(_COMMON.split())
# Characters that are one token in both vocabularies.
_WHOLE = frozenset(
    "‐‑–—―‘’‚“”„†•…→、。《》「」『』【】〜！（），－．／０１２３４５６７８９：；＞？～一万三上下不"
    "与专业东两个中串为主么义之也书了事二于五些交产享京人亿今介从他付代以们件价任份企优会传但位体何余作你使例供価"
    "保信修倍值停像元先入全公共关其具内円册再写出击分列则初利别到制前力功加务动動包化北区十午华单南即历原去县参及"
    "友反发取变口只可台右号司合同名后向否含听启告员周命和品哈商問器四回因国图土在地场址型城基報場填增声处备复外多"
    "大天失头女好如始子字存学安宋完定实审客家容密对导将小少尔就局展山岁州工左已市布常平年并广序库应店度建开异式引"
    "张当录形影径待後得微心必志态思性总息您情意感成我或户所手打找技投报拉持指按换据排接推提播支收改放政效数整文料"
    "断新方族无日时明易星是時景更最月有服期木未本机权束条来板构析果查标样核格案检模次款止正此步歳段每比民気水求江"
    "汽没治法注活流海消清游源火点無然片版物特率环现球理生用由电男画界番登的监目直相省看県真知码确示社票私种科秒称"
    "移程稍税稿空立站章端笑符第等签简算管箱米类系素索约级线组经结给络统编网置美老考者而联能自至色节英藏行表装西要"
    "見见规视角解言計記話読计认议记论设证评试话询该详语误说请读调象责败账货购费资起超路身车转软载辑输达过运近还这"
    "进连述退送选通速造連道邮部都配释里重量金钟钮链销错键长開間関门闭问间队阳陆限院除雅集雷需非面音页项预频题额首"
    "验高黑"
)
# One bit for each block of 64 characters from U+4E00 on: set where none takes more than two tokens.
_TWO_TOKEN_BLOCKS = 0x4800024F3FFC108FE0FFE7CE0201BF8F7C36FFF63E31C3121FFFF02BFFF6FF1BFF87E0BFB87BFFEBFF


def estimate(text: str) -> int:
    pieces = Counter(re.findall(_PIECES, text))
    count = sum(times * (_ascii(joined) if joined else _other(alone)) for (joined, alone), times in pieces.items())
    # A short text has too few words to even out an unlucky one. No token is shorter than a byte.
    return min(count + 2 + count // 20, len(text.encode(errors="surrogatepass")))


def _ascii(piece: str) -> int:
    if len(piece) == 1 or piece[0] == "-":
        return 1
    word = piece.lower()
    breaks = sum(word[at : at + 2] not in _PAIRS for at in range(len(word) - 1))
    return min(len(word), 1 + breaks + len(word) // (3 if piece.isupper() else 8))


def _other(piece: str) -> int:
    if piece.isascii() or piece in _WHOLE:
        return 1
    if piece >= "\u4e00" and _TWO_TOKEN_BLOCKS >> (ord(piece) - 0x4E00) // 64 & 1:
        return 2
    return len(piece.encode(errors="surrogatepass"))


PIECE_BYTES = 600  # In UTF-8 a Chinese character takes three bytes, and says about as much as three letters.
_MOST_PIECES = 200


def pieces(memory_text: str, title: str | None, why: str | None) -> list[str]:
    """One piece for a short memory; for a long record several, each under the record's title."""
    body = f"{memory_text}\n{why}" if why else memory_text
    if not is_long(body):
        return [f"{title}\n{body}" if title and title not in body else body]
    heading = f"{title[:200]}\n" if title else ""
    return [heading + passage for passage in passages(body, PIECE_BYTES)] or [heading + body[:PIECE_BYTES]]


def is_long(text: str) -> bool:
    return len(text) > 1.5 * PIECE_BYTES or size(text) > 1.5 * PIECE_BYTES


def size(text: str) -> int:
    return len(text.encode(errors="replace"))


def passages(text: str, most_bytes: int) -> list[str]:
    """Runs of whole sentences without Markdown's marks. A heading starts a new one once the last is half full."""
    found: list[str] = []
    current: list[str] = []
    used = 0
    for sentence, is_heading in _sentences(text[: _MOST_PIECES * PIECE_BYTES], most_bytes):
        length = size(sentence) + 1
        if current and (used + length > most_bytes or (is_heading and used > most_bytes / 2)):
            found.append(" ".join(current))
            current, used = [], 0
        current.append(sentence)
        used += length
    return [*found, " ".join(current)] if current else found


def _sentences(text: str, most_bytes: int) -> Iterator[tuple[str, bool]]:
    for block in re.split(r"\n(?=[ \t]*(?:\n|[#|*>-]|\d+\. ))", text.replace("\r\n", "\n")):
        plain = _plain(block)
        is_heading = block.lstrip().startswith("#")
        for sentence in re.split(r"(?<=[.!?]) |(?<=[。！？；])", plain):
            step = max(1, most_bytes * len(sentence) // max(1, size(sentence)))
            for start in range(0, len(sentence), step):
                if part := sentence[start : start + step].strip():
                    yield part, is_heading
                    is_heading = False


def _plain(block: str) -> str:
    if "](" in block:
        block = re.sub(r"!?\[([^\[\]]*)\]\([^()]*\)", r"\1", block)
    block = " ".join(block.replace("**", "").replace("```", " ").split()).lstrip("#> ")
    return block if block.strip("|-:= ") else ""
