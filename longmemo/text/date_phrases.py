"""The English and Chinese phrases that name days, and the days each one names."""

import re
from collections.abc import Callable, Iterator
from datetime import date
from typing import NamedTuple

from longmemo.text.days import DAY, FIRST_YEAR, LAST_YEAR, Days, Outlook, around, months, run, shifted

Match = re.Match[str]

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH_WORDS = {word: index + 1 for index, name in enumerate(_MONTHS) for word in (name, name[:3])} | {"sept": 9}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_SHORT_WEEKDAYS = ("mon", "tue", "tues", "wed", "thu", "thur", "thurs", "fri", "sat", "sun")
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12, "春": 3, "夏": 6, "秋": 9, "冬": 12}
_COUNTS = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8, "nine": 9, "ten": 10}
_COUNTS |= {"eleven": 11, "twelve": 12, "fourteen": 14, "thirty": 30, "a": 1, "an": 1, "a couple of": 2, "a couple": 2}
_COUNTS |= {"first": 1, "second": 2, "third": 3, "fourth": 4}
_UNITS = {"天": "day", "日": "day", "周": "week", "星期": "week", "礼拜": "week", "月": "month", "年": "year"}
_UNITS |= {"周末": "weekend", "季度": "quarter"}
_UNIT_WORDS = tuple(unit + plural for unit in ("day", "week", "month", "quarter", "year") for plural in ("", "s"))
_OFFSETS = {"last": -1, "previous": -1, "next": 1, "上": -1, "上上": -2, "下": 1, "下下": 2}
_OFFSETS |= {"前": -2, "去": -1, "明": 1, "后": 2}
_NAMED_DAYS = {"day after tomorrow": 2, "day before yesterday": -2, "yesterday": -1, "last night": -1, "tomorrow": 1}
_NAMED_DAYS |= dict.fromkeys(("today", "tonight", "this morning", "this afternoon", "this evening", "eod"), 0)
_NAMED_DAYS |= {"大前天": -3, "前天": -2, "昨天": -1, "昨日": -1, "昨晚": -1}
_NAMED_DAYS |= dict.fromkeys(("今天", "今日", "今晚", "今早"), 0)
_NAMED_DAYS |= {"明天": 1, "明日": 1, "明早": 1, "明晚": 1, "大后天": 3, "后天": 2}
_PLAIN = str.maketrans("０１２３４５６７８９／－．：週禮個號後兩這內現點〇", "0123456789/-.:周礼个号后两这内现点零")
_LETTERS = b" " * 97 + bytes(range(97, 123)) + b" " * 133

COUNT = "|".join(sorted(_COUNTS, key=len, reverse=True)) + r"|\d{1,4}"
_MONTH = rf"(?P<month>{'|'.join(_MONTH_WORDS)})\b\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?:,? ?(?:of )?-?(?P<year>\d{4}|(?:last|this|next) year)\b)?"
_ALONE = r"(?<![\w./:-])"
_ENDS = r"(?![a-su-z\d_]|t[^\d]|[./-]\d)"
_WHICH = r"(?P<which>last|previous|this|next|coming|past)"
_ZH_COUNT = r"[\d一二两三四五六七八九十]{1,3}"
_ZH_START = r"(?<![\d.第一二两三四五六七八九十])"
_ZH_WHICH = r"(?P<which>(?<![以线加马网])上上?|(?<![一以线如])下下?|本|这)一?个?"
_ZH_YEAR = (
    r"(?P<year>(?<!\d)\d{4}|[一二][零一二三四五六七八九]{3}|[前去今明后]"
    r"|(?<![\d.])2\d(?= ?年 ?[\d一二三四五六七八九十底初])) ?年"
)
_ZH_WEEK = "(?:周|星期|礼拜)"
# 3号机 and 5号线 number things.
_ZH_DAY = rf"(?P<day>{_ZH_COUNT}) ?(?:日|号(?![机线楼位门房库仓端节]|服务|方案|文件|任务))"
_BEFORE_MONTH = r"\b(?:in|by|of|since|until|till|during|from|before|after|between|due|early|mid|late|for|through)[ -]$"


class Mention(NamedTuple):
    start: int
    end: int
    days: Days


def plain(text: str) -> str:
    """The spelling that the phrases are written in: lower case, simplified, single spaces."""
    return " ".join(text.lower().translate(_PLAIN).split())


def mentions(text: str, outlook: Outlook) -> list[Mention]:
    """The phrases in a `plain` text, in order; of two that overlap, the longer."""
    taken: list[Match] = []
    found = []
    for match, resolve in sorted(_matches(text), key=lambda pair: -len(pair[0][0])):
        if any(match.start() < other.end() and other.start() < match.end() for other in taken):
            continue
        taken.append(match)  # even if it names no day: "30 February" does not mean February
        try:
            days = resolve(match, outlook)
        except (ValueError, OverflowError):
            continue
        if days and FIRST_YEAR <= days.first.year <= LAST_YEAR:
            found.append(Mention(match.start(), match.end(), days))
    return sorted(found)


def number(word: str) -> int:
    if word in _COUNTS:
        return _COUNTS[word]
    digits = word.translate(str.maketrans("零一二两三四五六七八九", "01223456789"))
    tens, ten, ones = digits.partition("十")
    return int(tens or 1) * 10 + int(ones or 0) if ten else int(digits)


def unit_of(word: str) -> str:
    return _UNITS.get(word, word)


def _matches(text: str) -> Iterator[tuple[Match, "_Resolver"]]:
    words = set(text.encode("ascii", "replace").translate(_LETTERS).decode().split())
    shape = text.translate(str.maketrans("123456789/.", "000000000--"))
    for cues, pattern, resolve in _PHRASES:
        if any(cue in words if cue.isascii() and cue.isalpha() else cue in shape for cue in cues):
            yield from ((match, resolve) for match in re.finditer(pattern, text, re.ASCII))


def _before(match: Match) -> str:
    return match.string[max(0, match.start() - 30) : match.start()]


def _offset(match: Match) -> int:
    return _OFFSETS.get(match["which"], 0)


def _yearly(match: Match, outlook: Outlook, in_year: Callable[[int], Days]) -> Days:
    """Something that comes once a year, in the year that the phrase gives or implies."""
    year, which, today = match["year"], match.groupdict().get("which"), outlook.today
    if year and (year.endswith("year") or len(year) == 1):
        return in_year(today.year + _OFFSETS.get(year.split()[0], 0))
    if year:
        return in_year(number(year) + (2000 if len(year) == 2 else 0))
    if which == "this":
        return in_year(today.year)
    direction = Outlook(today, which in ("next", "coming")) if which else outlook
    days = direction.nearest(lambda away: in_year(today.year + away))
    if which in ("last", "next") and days.first <= today < days.after:
        return in_year(days.first.year + _OFFSETS[which])
    return days


def _named_day(match: Match, outlook: Outlook) -> Days:
    return around(outlook.today, "day", _NAMED_DAYS[match[0]])


def _calendar_unit(match: Match, outlook: Outlook) -> Days:
    if match["which"] == "past":
        return Days(shifted(outlook.today, -1, match["unit"]), outlook.today + DAY)
    return around(outlook.today, unit_of(match["unit"]), _offset(match))


def _current_unit(match: Match, outlook: Outlook) -> Days:
    unit = {"eow": "week", "eom": "month", "eoq": "quarter", "eoy": "year"}.get(match[0], match[0])
    return around(outlook.today, unit_of(unit))


def _distance(match: Match) -> tuple[int, str]:
    if match["count"] == "半":
        return (6, "month") if match["unit"] == "年" else (15, "day")
    return number(match["count"]), unit_of(match["unit"])


def _ago(match: Match, outlook: Outlook) -> Days:
    count, unit = _distance(match)
    return around(outlook.today, unit, -count)


def _ahead(match: Match, outlook: Outlook) -> Days:
    count, unit = _distance(match)
    if not match["working"]:
        return run(shifted(outlook.today, count, unit))
    coming = (outlook.today + ahead * DAY for ahead in range(1, count * 2 + 3))
    return run([outlook.today, *(day for day in coming if day.weekday() < 5)][count])


def _recent(match: Match, outlook: Outlook) -> Days:
    count, unit = (4, unit_of(match["unit"])) if match["count"] in ("few", "几") else _distance(match)
    return Days(shifted(outlook.today, -count, unit), outlook.today + DAY)


def _weekday(match: Match, outlook: Outlook) -> Days | None:
    name, today = match["name"], outlook.today
    if name in _SHORT_WEEKDAYS and not re.search(r"\b(?:by|due|until) $", _before(match)) and not match["which"]:
        return None
    if re.search(r"(?:\b(?:every|each) |每个?)$", _before(match)) and not outlook.forward:
        return None
    if name.isascii() and name.isalpha():
        index = [day[:3] for day in _WEEKDAYS].index(name[:3])
    else:
        index = 6 if name in "日天" else number(name) - 1

    def in_week(offset: int) -> Days:
        return run(around(today, "week", offset).first + index * DAY)

    if week := match.groupdict().get("week"):
        return in_week(_OFFSETS.get(week, 0))
    if match["which"] in ("last", "previous", "past") and "week" not in match[0]:
        return in_week(0 if index < today.weekday() else -1)
    if match["which"] in (None, "coming") or (match["which"] == "this" and outlook.forward):
        return outlook.nearest(in_week)
    return in_week(_offset(match))


def _month_number(word: str) -> int:
    return _MONTH_WORDS.get(word) or number(word)


def _day_of_year(match: Match, outlook: Outlook) -> Days | None:
    # "Step 2 may fail" has no date in it.
    verb_follows = re.match(r" (?!at |and |or |to |in |for )[a-z]", match.string[match.end() : match.end() + 6])
    if re.fullmatch(r"\d+ may", match[0]) and verb_follows and not re.search(r"\b(?:on|by) $", _before(match)):
        return None
    return _yearly(match, outlook, lambda year: run(date(year, _month_number(match["month"]), number(match["day"]))))


def _month(match: Match, outlook: Outlook) -> Days | None:
    name = match["month"]
    also_a_word = name.isalpha() and name.isascii() and (name not in _MONTHS or name in _MONTHS[2:6] + _MONTHS[7:8])
    if also_a_word and not match["year"] and match[0] != match.string:
        introduced = re.search(_BEFORE_MONTH, _before(match)) or match["which"] in ("last", "next")
        if not introduced and not re.search(rf"\b(?:{'|'.join(_MONTHS)}) (?:and|to|-) $", _before(match)):
            return None
    return _yearly(match, outlook, lambda year: months(year, _month_number(name)))


def _day_of_month(match: Match, outlook: Outlook) -> Days:
    def in_month(offset: int) -> Days:
        return run(around(outlook.today, "month", offset).first.replace(day=number(match["day"])))

    return in_month(_offset(match)) if match["which"] else outlook.nearest(in_month)


def _quarter(match: Match, outlook: Outlook) -> Days:
    return _yearly(match, outlook, lambda year: months(year, number(match["count"]) * 3 - 2, 3))


def _season(match: Match, outlook: Outlook) -> Days | None:
    if not match["year"] and not match.groupdict().get("which"):
        return None
    if match["name"] == "spring" and match.string.startswith((" boot", " release", " version"), match.end()):
        return None
    return _yearly(match, outlook, lambda year: months(year, _SEASONS[match["name"]], 3))


def _year(match: Match, outlook: Outlook) -> Days | None:
    days = _yearly(match, outlook, lambda year: months(year, 1, 12))
    return days if match[0].endswith("年") or 1970 <= days.first.year <= outlook.today.year + 15 else None


def _numeric(match: Match, outlook: Outlook) -> Days | None:
    if re.search(r"(?:\b(?:version|ver|v)|版本号?|[=@])[ :]*$", _before(match)):
        return None
    year, month = int(match["year"]), int(match["month"])
    return run(date(year, month, int(match["day"]))) if match["day"] else months(year, month)


def _either_order(match: Match, outlook: Outlook) -> Days | None:
    """Only where day and month cannot be mistaken for each other."""
    month, day = sorted((int(match["a"]), int(match["b"])))
    if month != day <= 12:
        return None
    if not match["year"]:
        is_fraction = day == 16 or month == day or match.string.startswith(" of ", match.end())
        if is_fraction or not re.search(
            r"(?:\b(?:by|due|before|until|deadline|deadline is):? |截止 ?)$", _before(match)
        ):
            return None
    return _yearly(match, outlook, lambda year: run(date(year, month, day)))


_Resolver = Callable[[Match, Outlook], Days | None]
_LENGTH = r"(?P<unit>day|week|month|quarter|year)s?\b"
_ZH_LENGTH = r"个?(?P<unit>天|周|星期|礼拜|(?<=个)月|年|日(?=之?内))"
# A phrase's regex is compiled only if the text has one of its cues: a whole English word, or else a substring of the
# text with every digit written 0, and / and . written -.
_PHRASES: tuple[tuple[tuple[str, ...], str, _Resolver], ...] = (
    (
        tuple(name.split()[-1] for name in _NAMED_DAYS),
        "|".join(rf"\b{name}\b" if name.isascii() else rf"(?<![目之当以提然最]){name}" for name in _NAMED_DAYS),
        _named_day,
    ),
    (
        ("week", "weekend", "month", "quarter", "year"),
        rf"\b{_WHICH} (?P<unit>weekend|week|month|quarter|year)\b(?! of\b)",
        _calendar_unit,
    ),
    (
        ("end of", "-end", " end ", "eow", "eom", "eoq", "eoy"),
        r"(?:(?<=end of )|(?<=end of the ))(?:day|week|month|quarter|year)\b|\beo[wmqy]\b"
        r"|\b(?:month|quarter|year)(?=[ -]end\b)",
        _current_unit,
    ),
    (("ago",), rf"\b(?P<count>{COUNT}) ?{_LENGTH} ago\b", _ago),
    (
        _UNIT_WORDS,
        rf"\b(?P<in>(?:in|within)(?: the next)? )?(?P<count>{COUNT}) (?P<working>business |working )?{_LENGTH}"
        r"(?(in)|'? (?:from (?:now|today)|time)\b)",
        _ahead,
    ),
    (("last", "past"), rf"\b(?:last|past) (?P<count>{COUNT}|few|\d+) {_LENGTH}(?! of\b)", _recent),
    (
        _WEEKDAYS + _SHORT_WEEKDAYS,
        rf"\b(?:{_WHICH} (?:week(?:'s|,| on)? )?)?(?P<name>{'|'.join(_WEEKDAYS + _SHORT_WEEKDAYS)})\b"
        r"(?: (?:of )?(?P<week>last|this|next) week\b)?",
        _weekday,
    ),
    (tuple(_MONTH_WORDS), rf"{_ALONE}{_DAY}(?: of |\.? |-){_MONTH}{_YEAR}", _day_of_year),
    (tuple(_MONTH_WORDS), rf"\b{_MONTH} (?:the )?{_DAY}(?![.:%]\d){_YEAR}", _day_of_year),
    (tuple(_MONTH_WORDS), rf"\b(?:{_WHICH} )?{_MONTH}{_YEAR}", _month),
    (
        ("0st", "0nd", "0rd", "0th"),
        rf"(?<=\bthe )(?P<day>\d\d?)(?:st|nd|rd|th)(?: of {_WHICH} month\b|(?=$|[.,;!?]| at | or ))",
        _day_of_month,
    ),
    (("q0",), rf"{_ALONE}q(?P<count>[1-4])\b{_YEAR}", _quarter),
    (
        ("q0", "季度"),
        r"(?:(?<!\d)(?P<year>\d{4}|[前去今明后](?=年)) ?年?[ -]?|(?!q))"
        r"(?:q(?=[1-4]\b)|第?(?=.季度))(?<![上下这])(?P<count>[1-4一二三四])(?:季度)?",
        _quarter,
    ),
    (tuple(_SEASONS)[:5], rf"\b(?:{_WHICH} )?(?P<name>spring|summer|autumn|fall|winter)\b{_YEAR}", _season),
    (("年春", "年夏", "年秋", "年冬"), rf"{_ZH_YEAR}(?P<name>[春夏秋冬])[天季]", _season),
    (
        (" 0000",),
        r"(?:(?<=\bin )|(?<=\bof )|(?<=during )|(?<=since )|(?<=early )|(?<=late )|(?<=before )|(?<=after ))"
        r"(?P<year>\d{4})\b(?![./-]\d| (?:ms|bytes|lines|rows|files|tokens|seconds|px|chars)\b)",
        _year,
    ),
    (("0000-0",), rf"{_ALONE}(?P<year>\d{{4}})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?){_ENDS}", _numeric),
    (("0000-00",), rf"{_ALONE}(?P<year>\d{{4}})-(?P<month>\d\d)(?P<day>){_ENDS}", _numeric),
    (
        ("0-0",),
        rf"{_ALONE}(?P<a>\d\d?)([-/.])(?P<b>\d\d?)(?:\2(?P<year>\d{{4}})|(?<=/\d)|(?<=/\d\d)){_ENDS}",
        _either_order,
    ),
    (("周", "星期", "礼拜", "月", "季度"), rf"{_ZH_WHICH}(?P<unit>周末|周(?!期)|星期|礼拜|月|季度)", _calendar_unit),
    (
        ("周末", "月底", "月末", "月初", "月中", "年底", "年末", "年初", "年内", "季度末"),
        r"(?<![每\d个一二三四五六七八九十])(?:周末|月(?=[底末初中])|年(?=[底末初内])|季度(?=末))",
        _current_unit,
    ),
    (
        ("周", "星期", "礼拜"),
        rf"(?:{_ZH_WHICH}(?:周的?(?={_ZH_WEEK}))?|{_ZH_START}){_ZH_WEEK}(?P<name>[一二三四五六日天1-7])(?![次个遍些直起\d])",
        _weekday,
    ),
    (("前",), rf"{_ZH_START}(?<![\d ]\d)(?P<count>{_ZH_COUNT}|半) ?{_ZH_LENGTH}[之以]?前", _ago),
    (
        ("后", "内"),
        rf"{_ZH_START}(?P<count>{_ZH_COUNT}|半) ?(?P<working>个?工作(?=日))?"
        r"个?(?P<unit>天|周|星期|礼拜|(?<=个)月|年|日(?=之?内)|(?<=作)日)[之以]?[后内]",
        _ahead,
    ),
    (
        ("近", "过去", "这", "前几"),
        rf"(?:最?近|过去|这(?!一)|前(?=几))的? ?(?P<count>{_ZH_COUNT}|[半几]) ?{_ZH_LENGTH}内?",
        _recent,
    ),
    (
        ("月",),
        rf"(?:{_ZH_YEAR}的? ?)?{_ZH_START}(?P<month>{_ZH_COUNT}) ?月份? ?"
        rf"(?P<day>{_ZH_COUNT})(?: ?[日号]|(?![\d.个次条台%]))",
        _day_of_year,
    ),
    (("月",), rf"(?:{_ZH_YEAR}的? ?)?{_ZH_START}(?P<month>{_ZH_COUNT}) ?月份?", _month),
    (("号", "0日", "0 日"), rf"(?:{_ZH_WHICH}月的? ?)?{_ZH_START}{_ZH_DAY}(?![志活期]|之?内)", _day_of_month),
    (("年",), rf"(?<![之以目当提然最过]){_ZH_YEAR}", _year),
)
