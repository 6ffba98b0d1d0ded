"""Find secrets that have no shape of their own, by the words around them.

The same words fill ordinary talk about software. So the more loosely a label is tied to a value, the more that value
has to look like a secret: `password=x` takes anything, "the password is x" any word that is no description, and a
"password" somewhere in the sentence only what could hardly be anything else. Each label reads a bounded stretch.
"""

import re
from collections.abc import Iterator

from longmemo.text.secret_labels import KEY, LOGIN, PASSWORD, PIN, SECRET, TOKEN, Label, Span
from longmemo.text.secret_looks import Look, is_placeholder, is_random, look_of

# The least that a value must look like, for each kind of label and each tie.
_SET, _SAID, _POINTED_AT, _IN_SENTENCE, _NEAR = range(5)
_LEAST = {
    PASSWORD: (Look.TERM, Look.WORD, Look.ODD, Look.LIKELY, Look.STRONG),
    SECRET: (Look.TERM, Look.ODD, Look.LIKELY, Look.STRONG, Look.STRONG),
    PIN: (Look.ODD, Look.ODD, Look.ODD, Look.RANDOM, Look.RANDOM),
    TOKEN: (Look.ODD, Look.ODD, Look.STRONG, Look.RANDOM, Look.RANDOM),
    LOGIN: (Look.STRONG, Look.STRONG, Look.STRONG, Look.STRONG, Look.STRONG),
    KEY: (Look.RANDOM, Look.RANDOM, Look.RANDOM, Look.RANDOM, Look.RANDOM),
}
_REACH = 80  # characters, on either side of a label
_JUDGED = 200  # characters of a value; a longer one is taken or left whole
_MARK = "[redacted]"

_BARE = r"(?:(?![&;,][\w ]{1,30}=|</|\\n)[!#-&(-_a-~]|(?<=\w)'(?=\w))"  # up to the next parameter, tag or line end
_VALUE = (
    r"""\\?(?P<quote>["'`“‘「])(?P<quoted>(?:(?!\\?(?P=quote))(?:\\.|[^\n”’」])){1,400}+)\\?(?:(?P=quote)|[”’」])"""
    rf"""|["']?(?P<bare>{_BARE}{{1,{_JUDGED}}}+)"""
)
_WHOSE = r"(?: (?:for|of|to|on|at|in|i|we|you)(?: (?:[\w.@'/-]|:(?=\w)){1,40}+){1,5}?| ?[(（][^()（）\n]{1,40}+[)）])??"
_ADVERB = r"(?: (?:now|still|just|simply|always|currently|actually|literally|probably|also|here|there|today|back))*+"
_LINK = (
    r"""(?:\\?["'`]\]?|\*\*)?(?: (?:code|number)|码)?"""
    r"(?:(?P<set>[ \t]{0,20}+(?::=|=>|\?=|=(?!=)|: ?(?:str|string) ?=)[ \t]{0,20}+|,?\s{1,40}+\"?value\"?[:=] ?)"
    r"|(?P<tag>>)"
    rf"|{_WHOSE}(?:(?P<colon>[ \t]{{0,20}}+(?::(?!:|//)|：|->|→)(?:\*\*(?= ))?[ \t]{{0,20}}+)"
    rf"|{_ADVERB}(?:['’]s| is| was| are| remains| stays| equals| becomes| has been"
    r"| (?:will|should|would|must|might|may|could|used to|happens to|seems to) be)"
    rf"{_ADVERB}(?: (?:set|reset|changed|updated){_ADVERB} to)?:? "
    rf"|{_ADVERB} (?:set|reset|changed|updated|defaults|rotated){_ADVERB} to )"
    rf"|{_WHOSE}(?P<to>{_ADVERB} to )"
    r"| ?[已经經就还還都也现現在默认認统一暂时应该被先改我们给设的用]{0,6}"
    r"(?:是|[为為]|[改换換设設置重更新修定]{1,3}[成为為]了?)[:：]? ?"
    r"|(?P<space> |(?<![ -~])))"
)
_SETTING = r"\b(?:(?:re)?set|chang|updat|rotat|switch|default)\w*+"
_WORD_RUN = r"(?<![!#-&(-+\--:<-_a-~])[!#-&(-+\--:<-_a-~]{4,}+"
_LEADS_UP = r"(?:\b(?:is|was|it'?s|be|use|using|try|enter|type|with|now)|[:：是为用入试成了=—>]|\s-)\s*+[\"'`“「]?$"
_NAMES_ANOTHER = (
    r"(?:\b(?:for|of|on|in|at|by|as|user|username|account|host|server|port|commit|sha\d*|hash|version|branch|ticket|name)"
    r"|(?:\b|_)u?u?id|账号|帐号|用户名?|端口|提交)(?: is)?[ :：=是为\"'`]*+$"
)
_LEADS_BACK = (
    r"""["'`”」]?(?: (?:is|was|as|for) (?:the|my|our|your|his|her|their|its|a)\b[\w '-]{0,30}| as """
    r"| ?(?:就?是|作为|当作?|做|这个|那个)[^，。,.\n]{0,12})"
)
_PAIR = r"(?<![\w/:.@-])(?P<user>[a-z][\w.@-]{1,40}+)[\"'`]?(?P<between> ?/ ?|:| and |, ?|，| ?和 ?| )"
_AFTER_A_USER = (
    r"(?:\b(?:user|username|login|as) |(?:账号|帐号|用户名)[是为：: ]*)(?!e?-?mail|name|id\b)[\w.@-]++"
    r"(?:, (?:and )?| (?:with|using) (?:the )?|，[^ -~]{0,4}|(?<=root) |(?<=admin) | ?(?=$)(?<![a-z] ))$"
)
_ACCOUNTS = ("admin", "root", "administrator", "postgres", "guest", "test", "demo", "sa")

_GRAMMAR = (
    " a an the this that these those it its my our your their his her one some any no not never always only also too "
    "very so and or but because if unless when while until then than as at by for from in into of off on out over to "
    "under up with without via per is was are be been has have had will would should must can may we you i they he she "
    "there here now still just again what which where who how why both either all each every more less something "
    "anything nothing whatever below above inside elsewhere somewhere everywhere mine yours ours theirs please btw "
    "today though once after before during since through across against about between within like such "
)
_NEW_PHRASE = (
    " and but so for on in at if until unless because since as which now btw please though too today yesterday "
    "with then i we user username "
)
# What is said of a password, less the words that their ending gives away.
_DESCRIPTIONS = (
    " empty blank wrong incorrect invalid correct right valid fine ok okay good bad weak strong short long secure safe "
    "insecure hidden set reset sent kept lost gone same different new old known plaintext plain cleartext clear public "
    "private visible random unique default stale forgotten stolen broken written given taken chosen shown seen read "
    "held made built left put cut found done told bound split due dead live fresh simple complex easy hard enough "
    "present absent current important constant static dynamic numeric alphanumeric lowercase uppercase secret obsolete "
    "redundant irrelevant permanent local global personal critical identical final special normal daily weekly monthly "
    "yearly ready free open expire match change rotate include omit login data input key yes weaker stronger longer "
    "shorter better worse best opaque complete incomplete compliant consistent standard overkill leaky case-sensitive "
)
_DESCRIBING = r"(?:un|non)\w{3,}|\w{2,}(?:ed|able|ible|ous|ful|less|ial|ual|onal|ient)|\w{4,}(?:ing|ive|ary|ory)"


def named_secrets(text: str, lowered: str, labels: list[Label]) -> Iterator[Span]:
    """`lowered` is `text` in lower case, position for position."""
    taken, found = (0, 0), set[Span]()
    for label in labels:
        if taken[0] <= label.start < taken[1]:
            continue
        # A mark ends a label's reach, or each redaction would bring more of the text within it.
        before = lowered[max(0, label.start - _REACH) : label.start].rpartition(_MARK)[2]
        after = lowered[label.end : label.end + _REACH].partition(_MARK)[0]
        could_be_odd = not set(before + after).isdisjoint("0123456789!@#$%^&*")
        if span := _after_user(text, lowered, label, before, after) or (
            (could_be_odd or _may_be_linked(label, before, after)) and _linked(text, lowered, label, before)
        ):
            yield (taken := span)
        if label.kind == PASSWORD and (span := _word_before(text, label, before, after)):
            yield span
        if could_be_odd or (label.kind != LOGIN and len(max((before + after).split() or [""], key=len)) >= 16):
            found.update([*_around(text, lowered, label, before, after, found)])
    yield from found


def unnamed_secrets(text: str) -> Iterator[Span]:
    """Long random words in a sentence. Alone, in a path or under another name, such a word is likelier an id."""
    if (text.isascii() and len(text.split(None, 1)) < 2) or "CERTIFICATE--" in text or "PUBLIC KEY" in text:
        return
    for match in re.finditer(
        r"""(?<![!#-&)-<>-_a-~])(?:\d{5,20}+[|:](?=[\w-]{27})|[\w+-][\w+/.~-]{4})[\w+/.~-]{27,}+={0,2}""",
        text,
        re.ASCII,
    ):
        word, start = match[0].rstrip("."), match.start()
        context = text[max(0, start - 40) : start + 8].lower()
        if (
            all(re.search(kind, word) for kind in (r"\d", "[a-z]", "[A-Z]", "^(?!0x)"))
            and is_random(word[:_JUDGED], 2.4)
            and not re.search(r"/[a-z]{4,}/|^[a-z.]{3,}/|\.[a-z]{2,4}(?:/|$)", word)
            and not re.search(
                r"ids?\b|hash|sha\d|sum\b|integrity|public|ssh-|ecdsa-|print|address|base64|公钥", context
            )
        ):
            yield start, start + len(word)


def _may_be_linked(label: Label, before: str, after: str) -> bool:
    """Spares a prompt that merely mentions a token the cost of compiling the patterns."""
    signs = ("=", ":", "：", ">", "→", " is", " was") if label.kind != PASSWORD else ("",)
    return any(sign in after[:12] for sign in signs) or _is_flag(before)


def _is_flag(before: str) -> bool:
    return before.rpartition(" ")[2].startswith("--")


def _value(text: str, position: int) -> tuple[int, int, bool] | None:
    """Where the value at `position` starts and ends, less the sentence's punctuation, and whether it is in quotes."""
    if not (match := re.compile(_VALUE, re.ASCII).match(text, position)):
        return None
    if match["quoted"] is not None:
        return *match.span("quoted"), True
    start, value = match.start("bare"), match["bare"]
    return start, start + len(value if len(value) == _JUDGED else value.rstrip(".,;:)}]\\?")), False


def _linked(text: str, lowered: str, label: Label, before: str) -> Span | None:
    """The value that follows a label and a sign or a verb."""
    link = re.compile(_LINK, re.ASCII).match(lowered, label.end)
    if not link or not (found := _value(text, link.end())):
        return None
    start, end, quoted = found
    value, following, kind = text[start:end], lowered[end : end + _JUDGED], label.kind
    is_flag = link["space"] is not None and _is_flag(before) and not value.startswith("-")
    is_set = bool(link["set"] or link["tag"] or is_flag or (quoted and link["colon"]))
    if (link["tag"] and not following.startswith("</")) or (
        link["to"] and not re.search(_SETTING + r"(?: [\w'-]++){0,4}? [\w-]*+$", before)
    ):
        return None
    if link["space"] is not None and not is_flag:
        is_given = (quoted and text[end] != "`") or re.search(_AFTER_A_USER, before, re.ASCII)
        is_word = kind == PASSWORD and is_given and value.isalpha() and value.isascii() and look_of(value) == Look.WORD
        if is_word and (span := _plain_words(value, start, before, following[quoted:])):
            return span
        # SQL has `PASSWORD 'x'`. Anything else only stands nearby.
        return (start, end) if kind == PASSWORD and text[start - 1] == "'" and _is_literal(value) else None
    look = look_of(value)
    if kind == LOGIN and "@tcp(" in value:
        return None
    if kind == PIN and (digits := re.compile(r"\d{3,8}(?:[ -]\d{3,6}){0,3}(?![\w-]|[.,]\d)").match(text, start)):
        return digits.span() if len(digits[0]) > 3 or lowered[label.start] == "c" else None
    if kind in (PASSWORD, SECRET) and quoted and (is_set or kind == PASSWORD):
        is_name = text[start - 1] == "`" and look < Look.WORD
        is_secret = _is_literal(value) and not is_name
    elif kind == PASSWORD and not is_set and look == Look.WORD:
        is_verb = link["to"] and following.startswith((" with", " in ", " at "))
        return None if is_verb else _plain_words(value, start, before, following)
    elif " " in value or not value.isascii() or _is_variable(value, following, is_set):
        is_secret = False
    elif kind == TOKEN and is_set and look >= Look.WORD and len(value) >= 16:
        is_secret = True
    else:
        is_long_enough = kind in (PASSWORD, SECRET) or len(value) >= (6 if is_set else 8)
        is_secret = is_long_enough and _is_enough(value, kind, _SET if is_set else _SAID)
    if is_secret and not quoted and len(value) == _JUDGED:
        whole = re.compile(f"{_BARE}++", re.ASCII).match(text, start)
        end = whole.end() if whole else end
    return (start, end) if is_secret else None


def _is_enough(value: str, kind: str, tie: int) -> bool:
    look = look_of(value[:_JUDGED])
    if look == Look.TERM and (value.isalpha() or len(value) < 4):
        return False  # a type, or a count
    if kind == PIN and look < Look.STRONG:
        return value.isdigit() and look >= _LEAST[kind][tie]
    if kind == TOKEN and tie != _SET and look == Look.ODD and not value.isalnum():
        return False  # cl100k_base
    if kind == LOGIN and tie != _POINTED_AT and set(value).isdisjoint("!@#$%^&*"):
        return False  # the user's name or id
    if kind == KEY and tie >= _SAID and look == Look.RANDOM and "/" in value and value == value.lower():
        return False  # an object's key
    return look >= _LEAST[kind][tie]


def _is_literal(quoted: str) -> bool:
    """Not a form's label, an error message or the name of a variable."""
    names_one = r"(?i:password|(?=.* ).*(?:password|secret).*)|[A-Z]+(?:_[A-Z]+)+|.*密[码碼].*"
    return not (is_placeholder(quoted) or re.fullmatch(names_one, quoted) or f" {quoted.lower()} " in _DESCRIPTIONS)


def _is_variable(value: str, following: str, is_set: bool) -> bool:
    """`password=db_password` passes a variable on, while `PASSWORD=supersecret` is a weak password."""
    in_call = following[:1] in (",", ")")
    if re.fullmatch(r"(?i)[a-z_]*(?:password|passwd|passphrase|secret|token|key|pwd)[a-z_]*", value):
        return not is_set or in_call or "_" in value or value.lower() in ("password", "passwd", "token")
    return value.isalpha() and (following.startswith(", password") or f" {value.lower()} " in _GRAMMAR + _DESCRIPTIONS)


def _plain_words(value: str, start: int, before: str, following: str) -> Span | None:
    """A plain word is the password if it describes nothing and nothing hangs on it. So is a row of such words."""
    word = value.lower().rstrip("!")
    if re.search(r"\b(?:an?|every|each|any|no) (?:\w+ )?$", before) or f" {word} " in _GRAMMAR:
        return None
    row = re.match(r"(?: [a-z]++){3,23}+(?= ?(?:[^\w ']|$))", following)
    if row and not _describes(word, "") and not any(_is_prose(each) for each in row[0].split()):
        return start, start + len(value) + row.end()
    if len(word) < 4 or any(_describes(part, _DESCRIPTIONS + _GRAMMAR) for part in word.split("-")):
        return None
    if re.fullmatch(r"\w*(?:_|(?<=[a-z])[A-Z])(?i:\w*(?:assword|ecret|oken|ey|wd|tr))|\w+-(?:time|use|side)", value):
        return None
    next_word = re.match(
        r" ?(?:([a-z\d]++)|[^ -~，。；！？、]{0,8}(的|加密|哈希|格式|编码|类型|字段)|[=|(\[]|)", following
    )
    goes_on = next_word and next_word[0].strip()
    return (start, start + len(value)) if not goes_on or f" {goes_on} " in _NEW_PHRASE else None


def _word_before(text: str, label: Label, before: str, after: str) -> Span | None:
    """A plain word that comes first: "sunshine is the root password"."""
    if not any(verb in before for verb in (" is ", " as ", " was ", "是", "作")):
        return None
    opens = r"""(?:^|[.,;:!?] |[^ -~] ?|\b(?:use|try|and|but|so|think) )["'`]?(?P<word>[a-z]{4,30}+)["'`”」]?"""
    verb = r"(?: (?:is|was|as) (?:the|my|our) (?:[\w'-]++ ){0,2}| ?(?:就?是|作为)[^，。,.\n]{0,8})$"
    match = re.search(opens + verb, before, re.ASCII)
    if not match or not re.match(r"$|[^\w ]|。| (?:for|of|on|and|but|so|now|btw)\b", after):
        return None
    start = label.start - len(before) + match.start("word")
    word = text[start : start + len(match["word"])]
    is_word = look_of(word) == Look.WORD and not _is_variable(word, "", False)
    return _plain_words(word, start, "", "") if is_word else None


def _is_prose(word: str) -> bool:
    """A passphrase is a row of bare nouns, while a sentence has plurals, endings and small words."""
    return _describes(word, _GRAMMAR) or (word.endswith("s") and not word.endswith("ss"))


def _describes(word: str, listed: str) -> bool:
    return f" {word} " in listed or re.fullmatch(_DESCRIBING, word) is not None


def _after_user(text: str, lowered: str, label: Label, before: str, after: str) -> Span | None:
    """The second of a pair: "log in with admin / x", "the user and password are admin and x"."""
    names_both = (
        label.kind in (PASSWORD, SECRET)
        and before.rstrip(" /和及与、&")
        .removesuffix(" and")
        .endswith(("user", "username", "login", "email", "账号", "帐号", "帳號", "用户名"))
        and not before.endswith(("user ", "login ", "email "))
    )
    if not (names_both or (label.kind == LOGIN and ("/" in before + after or ":" in after))):
        return None
    first = label.end if names_both or "/" not in before + after[:2] else label.start - len(before)
    for pair in re.compile(_PAIR, re.ASCII).finditer(lowered, first, label.end + len(after)):
        between, lead = pair["between"].strip(), lowered[max(first, pair.start() - 20) : pair.start()]
        lead = lowered[label.end : pair.start()] if pair.start() >= label.end else f"…{lead}"
        if (between not in ("/", ":") and not names_both) or pair[0].endswith(": ") or "\n" in lead:
            continue
        if not (found := _value(text, pair.end())) or f" {pair['user']} " in _GRAMMAR:
            continue
        start, end, _ = found
        value = text[start:end]
        is_given = bool(re.search(r"(?:\b(?:with|as|is|are|using|use)|[:：是为用>=])\s*+[\"'`]?$|^\s*$", lead))
        is_given = is_given or (pair["user"] in _ACCOUNTS and pair["between"] == " / " and not value.isalpha())
        look = (
            Look.NONE
            if re.search(r"^/|[a-z]/[a-z]|^\d+[,/]|@[a-z]+\.[a-z]|@tcp\(", value) or not value.isascii()
            else look_of(value)
        )
        if look == Look.WORD and is_given and pair["user"] in _ACCOUNTS and between:
            is_role = value != pair["user"] and value in (*_ACCOUNTS, "user", "editor", "viewer", "owner", "member")
            if not is_role and (span := _plain_words(value, start, "", lowered[end : end + 20])):
                return span
        is_port = value.isdigit() and len(value) < 6 and pair["user"] not in _ACCOUNTS
        is_name = (look == Look.ODD and not value.rstrip("!").isalnum()) or (look == Look.RANDOM and "-" in value)
        if look >= (Look.ODD if is_given else Look.LIKELY) and not (is_port or is_name) and end - start < _JUDGED:
            return start, end
    return None


def _around(text: str, lowered: str, label: Label, before: str, after: str, found: set[Span]) -> Iterator[Span]:
    """What stands on either side of a label, with any words between."""
    # "The password policy" is about something else.
    noun = re.match(r" ([a-z]++)(?![^ ,.:])|[^ -~]?(?:策略|规则|长度|哈希|加密|管理|字段|算法|框)", after)
    modifies = noun and not (noun[1] and _describes(noun[1], _GRAMMAR) and not noun[1].endswith("ing"))
    runs, reach = re.compile(_WORD_RUN), label.end + len(after)
    first = label.start - len(before)
    if len(before) == _REACH:  # A long token may begin out of reach.
        first = max(lowered.rfind(" ", max(0, first - _JUDGED), first), first - _JUDGED, 0)
    for run in runs.finditer(text, first, reach):
        if run.start() < label.end and run.end() > label.start:
            continue
        whole = (runs.match(text, run.start()) or run)[0] if run.end() == reach else run[0]
        if whole.isalpha() and whole.islower():
            continue
        value = whole.lstrip("([").removeprefix("**")
        start, value = run.start() + len(whole) - len(value), value.rstrip(".:)]?").rstrip("\\").removesuffix("**")
        end = start + len(value)
        if (start, end) in found or not _is_enough(value, label.kind, _POINTED_AT):
            continue
        if re.fullmatch(r"[A-Z]{2,}(?:-\d+|\d\d?)|-[a-zA-Z].*|.*[=:/\\(\[{<|].*", value.rstrip("=")):
            continue  # a ticket, a standard, an option or code
        lead = lowered[max(0, start - 20) : start]
        between = lowered[label.end : start] if start >= label.end else lowered[end : label.start]
        leads_back = start < label.start and re.fullmatch(_LEADS_BACK, between)
        has_symbol = not value.isalnum() and look_of(value[:_JUDGED]) == Look.STRONG
        is_a_place = lead.endswith((" to ", " into ", " from ")) and not re.search(_SETTING, before + between)
        if (is_a_place or re.search(_NAMES_ANOTHER, lead)) and not (has_symbol or leads_back):
            continue
        if re.search(r"[.?!] |[\n。]", between.strip(":： \n")):
            tie = _NEAR
        elif start < label.start:
            is_entered = re.search(r"(?:\b(?:enter|type|try|paste)|输入) ?$", lead)
            tie = _POINTED_AT if (leads_back and not modifies) or is_entered else _IN_SENTENCE
        elif modifies:
            tie = _IN_SENTENCE
        else:
            tie = (
                _POINTED_AT
                if not between.strip(" \n\"'`*(:：-—|码,") or re.search(_LEADS_UP, between)
                else _IN_SENTENCE
            )
        if tie == _IN_SENTENCE and not modifies and "to " not in between and re.fullmatch(r"[a-z]{6,}\d\d?", value):
            tie = _POINTED_AT  # A product would have its capital.
        # A commit's hash and a request's id are random too, and a year or a port is odd.
        if tie > _POINTED_AT and re.fullmatch(r"[0-9a-f]{40}|[0-9a-f-]{36}", value):
            continue
        is_count = value.isdigit() and len(value) < 6 and between.strip() and not leads_back
        if is_count and (label.kind != PIN or ("1900" < value < "2100" and start > label.end)):
            continue
        is_vague = label.kind in (KEY, LOGIN, PIN) and (tie == _NEAR or (label.kind == KEY and tie == _IN_SENTENCE))
        if not is_vague and _is_enough(value, label.kind, tie):
            yield start, end
