"""Read a time that was given as a value, a deadline in a sentence, and the period that a query asks about.

Days are those of the user's own time zone, whichever zone `now` is given in.
"""

import re
from datetime import UTC, date, datetime, timedelta, timezone
from itertools import pairwise

from longmemo.core.errors import UsageError
from longmemo.text.date_phrases import COUNT, Mention, mentions, number, plain, unit_of
from longmemo.text.days import DAY, FIRST_YEAR, LAST_YEAR, Days, Outlook, months, run, shifted, third

_SEARCHED = 2000  # characters: past these a prompt is pasted material, whose dates are not what is asked about
_LONGEST_VALUE = 100
_EXAMPLES = "Write it like 2024-03-05, 2024-03-05T14:30, 2024-03, yesterday or 3 days ago."

_ZONES = {"z": 0, "utc": 0, "gmt": 0, "ut": 0, "est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8}
_ZONES |= {"pdt": -7, "cet": 1, "cest": 2, "jst": 9}  # not CST, IST or BST, which each name several
_ZONE = (
    rf"(?P<name>{'|'.join(_ZONES)})?"
    r"(?: ?(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?(?: \([a-z ]+\))?"
)
_CLOCK = (
    r"(?:\bat |(?<=\d)t|(?P<half>凌晨|早上|上午|中午|下午|晚上) ?)?(?<![\d:+])(?P<hour>\d\d?)"
    r"(?:[:点时](?P<minute>\d\d?|半)分?(?::?(?P<second>\d\d)秒?(?:[.,](?P<fraction>\d+))?)?|[点时]|(?= ?[ap]\.?m\b))"
    r"(?: ?(?P<meridiem>[ap])\.?m\b\.?)?(?: on\b)?"
)
_ELAPSED = (
    rf"(?P<count>{COUNT}|[一二两三四五六七八九十]{{1,3}}) ?个?"
    r"(?P<unit>s|sec|second|min|minute|h|hr|hour|d|day|w|wk|week|"
    r"mo|month|y|yr|year|秒|分钟|小时|天|周|星期|礼拜|(?<=个)月|年(?=[之以]?前))(?:(?<=[a-z]{2})s)?(?: ago|[之以]?前)?"
)
_SHORT_UNITS = {"d": "day", "w": "week", "wk": "week", "mo": "month", "y": "year", "yr": "year"}
_SECONDS = {"s": 1, "秒": 1, "m": 60, "分": 60, "h": 3600, "小": 3600}

_THIRDS = {"early": 0, "start": 0, "beginning": 0, "mid": 1, "middle": 1, "late": 2, "end": 2}
_THIRDS |= {"初": 0, "上旬": 0, "中": 1, "中旬": 1, "下旬": 2, "底": 2, "末": 2}
_PART_BEFORE = (
    r"\b(?:(?P<part>early|start|beginning|mid|middle|late|end)(?: of(?: the)?)?"
    r"|(?P<nth>first|second|third|fourth|last|[1-4])(?:st|nd|rd|th)? (?P<of>week|half) (?:of|in))[ -]$"
)
_PART_AFTER = (
    r"的?(?:(?P<part>[上中下]旬|[初底末]|(?<=[月年])中)|第?(?P<nth>最后|[一二三四上下])一?个?(?P<of>周|星期|半[年月]))"
)
_DUE_BEFORE = (
    r"(?:\b(?:by|due|before|until|till|deadline|than|to|is)(?: on)?:? (?:the )?(?:end of )?|(?:截止|到|至|是)\W*)$"
)


def parse_time(text: str, now: datetime, *, end: bool = False) -> datetime:
    """The moment that `text` names. Of a whole day, month or year: its start, or with `end` its last millisecond."""
    try:
        named = _named(text.strip(), now) if len(text) <= _LONGEST_VALUE else None
    except (ValueError, OverflowError, OSError):
        named = None
    if named is None:
        raise UsageError(f"{text[:_LONGEST_VALUE]!r} is not a date or a time. {_EXAMPLES}")
    if not FIRST_YEAR <= (named.first if isinstance(named, Days) else named).year <= LAST_YEAR:
        raise UsageError(f"{text!r} is outside the years {FIRST_YEAR} to {LAST_YEAR}. {_EXAMPLES}")
    if isinstance(named, Days):
        return _midnight(named.after, now) - timedelta(milliseconds=1) if end else _midnight(named.first, now)
    return named if named.tzinfo else _in_local_zone(named, now)


def find_due(text: str, today: date) -> date | None:
    """The day that a deadline points to. Of a longer period it is the last day; of a week, its Friday."""
    text = plain(text[:_SEARCHED])
    found = _without_labels(text, mentions(text, Outlook(today, forward=True)))
    # A day gone by counts only if its year is spelt out: "yesterday" tells when the deadline was set.
    found = [m for m in found if m.days.after > today or re.search(r"\d{4}", text[m.start : m.end])]
    if not found:
        return None
    best = max(found, key=lambda m: (m.days.after > today, _is_due(text, m), m.days != run(today), -m.days.length))
    days = _narrowed(text, best)
    before = text[: best.start]
    if before.endswith(("start of ", "beginning of ", "start of the ", "beginning of the ")):
        return max(best.days.first, today)
    if days != best.days and days.first.day == 11 and days.length == 10:
        return days.first.replace(day=15)
    if before.endswith("before ") and days.length > 1 and days.first > today:
        return days.first - DAY
    if days.last.weekday() == 6 and best.days.length == 7:
        return days.last - 2 * DAY if days.last - 2 * DAY >= today else days.last
    return days.last


def find_period(text: str, now: datetime) -> tuple[datetime, datetime] | None:
    """The past period that a query asks about: its start, and the first moment after it."""
    today = now.astimezone().date()
    text = plain(text[:_SEARCHED])
    found = [
        mention
        for mention in _without_labels(text, mentions(text, Outlook(today, forward=False)))
        if mention.days.first <= today and not re.match(r"[ t]\d\d:\d\d:\d\d", text[mention.end :])  # a log line
    ]
    if not found:
        return None
    days = _joined(text, *found[:2]) if len(found) > 1 else None
    # "Last week, as of 6 May 2023" is not this year's last week.
    dated = [mention for mention in found if re.search(r"\d{4}", text[mention.start : mention.end])]
    days = days or _opened(text, (dated or found)[0], today)
    return (_midnight(days.first, now), _midnight(days.after, now)) if days.length > 0 else None


def _in_local_zone(moment: datetime, now: datetime) -> datetime:
    """A wall-clock time, with the offset that held here on its day."""
    try:
        return moment.astimezone()
    except (OSError, OverflowError):  # Windows knows no local time before 1970.
        return moment.replace(tzinfo=now.astimezone().tzinfo)


def _midnight(day: date, now: datetime) -> datetime:
    return _in_local_zone(datetime(day.year, day.month, day.day), now)


def _named(text: str, now: datetime) -> datetime | Days | None:
    if re.fullmatch(r"\d{9,10}(?:\.\d+)?|\d{12,13}(?:\.0)?", text):
        return datetime.fromtimestamp(float(text) / (1000 if float(text) > 1e11 else 1), UTC)
    if compact := re.fullmatch(r"(\d{8})[_-]?(\d{6})", text):
        return _iso(f"{compact[1]}T{compact[2]}")
    if calendar := re.fullmatch(r"(\d{4})(?:[-/.](\d\d?))?", text):
        return months(int(calendar[1]), int(calendar[2])) if calendar[2] else months(int(calendar[1]), 1, 12)
    return _iso(text) or _spelt(text, now.astimezone())


def _iso(text: str) -> datetime | Days | None:
    try:
        if len(text) <= 10:
            return run(date.fromisoformat(text), 7 if text[-3:-2] == "W" else 1)
        return datetime.fromisoformat(text.upper()) if re.match(r"[\d-]+[Tt ]\d", text) else None
    except ValueError:
        return None


def _spelt(written: str, now: datetime) -> datetime | Days | None:
    text = plain(written)
    if text in ("now", "现在"):
        return now
    if elapsed := re.fullmatch(_ELAPSED, text):
        return _earlier(now, number(elapsed["count"]), elapsed["unit"])
    clock = re.search(_CLOCK, text, re.ASCII)
    zone = None
    if clock:
        rest, zone = _without_zone(text[clock.end() :])
        text = plain(f"{text[: clock.start()]} {rest}").strip(" ,") or "today"
    days = _whole_phrase(text, written, now.date())
    if not clock or not days:
        return days
    return _on_day(days.first, clock).replace(tzinfo=zone) if days.length == 1 else None


def _earlier(now: datetime, count: int, unit: str) -> datetime:
    unit = unit_of(_SHORT_UNITS.get(unit, unit))
    if unit in ("day", "week", "month", "year"):
        return datetime.combine(shifted(now.date(), -count, unit), now.time())
    return now - timedelta(seconds=count * _SECONDS[unit[0]])


def _without_zone(after_clock: str) -> tuple[str, timezone | None]:
    """The `date` command writes the year after the zone, and git before it."""
    year = re.search(r" \d{4}\b", after_clock)
    zone = re.fullmatch(_ZONE, after_clock.replace(year[0], "").strip() if year else after_clock.strip())
    if not zone or not (zone["name"] or zone["sign"]):
        return after_clock, None
    offset = timedelta(hours=int(zone["hours"] or 0), minutes=int(zone["minutes"] or 0))
    offset = (-offset if zone["sign"] == "-" else offset) + timedelta(hours=_ZONES.get(zone["name"], 0))
    return year[0] if year else "", timezone(offset)


def _on_day(day: date, clock: re.Match[str]) -> datetime:
    hour = int(clock["hour"])
    is_late = clock["meridiem"] == "p" or clock["half"] in ("下午", "晚上") or (clock["half"] == "中午" and hour < 3)
    if hour < 12 and is_late:
        hour += 12
    elif hour == 12 and (clock["meridiem"] == "a" or clock["half"] == "凌晨"):
        hour = 0
    minute = 30 if clock["minute"] == "半" else int(clock["minute"] or 0)
    micro = int((clock["fraction"] or "").ljust(6, "0")[:6])
    return datetime(day.year, day.month, day.day, hour, minute, int(clock["second"] or 0), micro)


def _whole_phrase(text: str, written: str, today: date) -> Days | None:
    # Beside a date, the name of its weekday adds nothing.
    text = re.sub(
        r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? (?=.*\d)|(?<=[\d日号]) ?[(（]?(?:周|星期).[)）]?$", "", text
    )
    if numeric := re.fullmatch(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)", text):
        if len(numeric[4]) == 2:
            raise UsageError(f"{written!r} does not say which number is the year. Write it as YYYY-MM-DD.")
        a, b, year = int(numeric[1]), int(numeric[3]), numeric[4]
        if a != b and 0 < a <= 12 and 0 < b <= 12:
            raise UsageError(
                f"{written!r} is ambiguous: the day or the month could come first. "
                f"Write {year}-{b:02}-{a:02} or {year}-{a:02}-{b:02}."
            )
    found = mentions(text, Outlook(today, forward=False))
    return found[0].days if found and (found[0].start, found[0].end) == (0, len(text)) else None


def _is_due(text: str, mention: Mention) -> bool:
    follows = text.startswith(("前", "之前", "以前", "截止", "底"), mention.end)
    return follows or re.search(_DUE_BEFORE, text[: mention.start], re.ASCII) is not None


def _without_labels(text: str, found: list[Mention]) -> list[Mention]:
    """In "Friday, 7 May", "5月7日（周五）" and "the Friday before 7 May" it is the date that tells."""
    labels = set()
    for one, other in pairwise(found):
        if text[one.end : other.start].strip(" ,，(（") in ("", "the", "before", "after"):
            for label, dated in ((one, other), (other, one)):
                is_weekday = re.search(r"day$|(?:周|星期|礼拜).$", text[label.start : label.end])
                if is_weekday and dated.days.length == 1 and re.search(r"[\d月]", text[dated.start : dated.end]):
                    labels.add(label)
    return [mention for mention in found if mention not in labels]


def _narrowed(text: str, mention: Mention) -> Days:
    """ "Early June" and "六月第一周" are parts of June."""
    days = mention.days
    if days.length < 7:
        return days
    part = re.search(_PART_BEFORE, text[: mention.start], re.ASCII)
    if not part and not text.isascii():
        part = re.compile(_PART_AFTER).match(text, mention.end)
    if not part:
        return days
    if part["part"]:
        return third(days, _THIRDS[part["part"]])
    if part["of"] == "half" or "半" in part["of"]:
        middle = shifted(days.first, 6, "month") if days.length > 360 else days.first + days.length // 2 * DAY
        return Days(days.first, middle) if part["nth"] in ("first", "1", "上") else Days(middle, days.after)
    if part["nth"] in ("last", "最后"):
        return run(days.after - 7 * DAY, 7)
    return days if part["nth"] in "上下" else run(days.first + 7 * (number(part["nth"]) - 1) * DAY, 7)


def _joined(text: str, one: Mention, other: Mention) -> Days | None:
    """Both ends of "between March and May 2023"."""
    if text[one.end : other.start].strip() not in ("and", "to", "through", "until", "-", "–", "~", "到", "至", "和"):
        return None
    # A year that is said once holds for both.
    if re.search(r"\d{4}|年", text[one.start : one.end]) and not re.search(r"\d{4}|年", text[other.start : other.end]):
        again = mentions(text[other.start : other.end], Outlook(one.days.first, forward=True))
        return Days(one.days.first, (again or [other])[0].days.after)
    if one.days.first > other.days.first and re.search(r"\d{4}", text[other.start : other.end]):
        one = (mentions(text[one.start : one.end], Outlook(other.days.first, forward=False)) or [one])[0]
    return Days(min(one.days.first, other.days.first), max(one.days.after, other.days.after))


def _opened(text: str, mention: Mention, today: date) -> Days:
    """ "Since March" reaches to today, and "the week before 7 May" lies beside the day it names."""
    days, before, tomorrow = _narrowed(text, mention), text[: mention.start], today + DAY
    if before.endswith((" before ", " after ")) and (
        near := re.search(rf"\b(?:({COUNT}) )?(?:[a-z]*day|(week|month)(?:end)?)s? (before|after) $", before)
    ):
        count = (number(near[1]) if near[1] else 1) if near[2] else 1
        if near[3] == "before":
            return Days(shifted(days.first, -count, near[2] or "week"), days.after)
        return Days(days.first, shifted(days.after, count, near[2] or "week"))
    if before.endswith(("since ", "after ")) or text.startswith(("以来", "至今", "以后", "之后"), mention.end):
        return Days(days.first, tomorrow)
    if before.endswith(("before ", "prior to ")) or text.startswith(("之前", "以前"), mention.end):
        return Days(date(FIRST_YEAR, 1, 1), days.first)
    return days
