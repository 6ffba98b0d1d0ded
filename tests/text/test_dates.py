import os
import time
from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from longmemo.core.errors import UsageError
from longmemo.text.dates import find_due, find_period, parse_time


def local(iso):
    return datetime.fromisoformat(iso).astimezone()


NOW = local("2024-06-12T15:00")  # a Wednesday

TIMES = {
    "2024-03-05": [
        *[
            "2024-03-05",
            " 20240305 ",
            "2024/3/5",
            "2024.03.05",
            "2024年3月5日",
            "２０２４年３月５日",
            "二〇二四年三月五号",
        ],
        *["5 March 2024", "March 5th, 2024", "Tuesday, 5th of March, 2024", "05-Mar-2024", "Mar. 5 2024", "March 5"],
        "2024 年 3 月 5 日（周二）",
    ],
    "2024-03-05T14:30": [
        *["2024-03-05T14:30", "2024-03-05 14:30:00", "2024/3/5 14:30", "2:30 pm on 5 March, 2024"],
        *["March 5, 2024 at 2:30 PM", "2024年3月5日下午2点半"],
    ],
    "2024-03-05T06:30Z": [
        *[
            "2024-03-05T06:30:00Z",
            "2024-03-05T14:30:00+08:00",
            "2024-03-05 06:30:00 UTC",
            "1709620200",
            "1709620200000",
        ],
        *["Tue, 05 Mar 2024 14:30:00 +0800", "Tue, 5 Mar 2024 06:30:00 GMT", "Tue Mar 5 01:30:00 2024 -0500"],
        *["Tue Mar  5 06:30:00 UTC 2024", "2024-03-05 14:30:00 +0800"],
    ],
    "2024-03-01": ["2024-03", "2024/3", "March 2024", "2024年3月", "march"],
    "2024-12-25": ["25/12/2024", "12/25/2024", "25.12.2024"],
    "2024-06-11": ["yesterday", "昨天", "last Tuesday"],
    "2024-06-04": ["上周二", "上週二"],
    "2024-06-03": ["last week", "上周", "2024-W23"],
    "2024-06-09T15:00": ["3 days ago", "3d", "三天前", "72h"],
    "2024-04-12T15:00": ["two months ago", "2mo", "两个月前"],
    "2024-06-12T14:30": ["30 minutes ago", "14:30"],
}
DUE = {
    "2024-06-12": ["by EOD", "今天下班前"],
    "2024-06-14": ["ship by Friday", "due Fri", "后天", "本周五", "by the end of the week", "in 2 business days"],
    "2024-06-17": ["moved from Friday to Monday", "yesterday we agreed on Monday", "3个工作日内"],
    "2024-06-18": ["next Tuesday", "Tuesday next week", "by the 18th.", "18号上线"],
    "2024-06-21": ["下周五之前", "下个礼拜五", "next week"],
    "2024-06-26": ["in two weeks", "two weeks from now", "两周后", "14天内"],
    "2024-06-30": ["end of month", "月底", "by month-end", "this quarter"],
    "2024-07-01": ["July 1", "v2.3 is due 2024-07-01", "1st of July", "下个月1号", "start of next month"],
    "2024-07-15": ["mid-July", "7月中旬"],
    "2024-09-30": ["Q3", "9月底", "end of September", "第三季度", "before October", "2024 Q3"],
    "2024-12-30": ["十二月三十号", "due 12/30"],
    "2024-12-31": ["年底", "end of the year"],
    "2025-03-18": ["3月18号", "明年3月18日", "今天先写登录，3月18号上线", "Tuesday, March 18, 2025"],
    "2028-02-29": ["February 29"],
}
PERIODS = {
    ("2024-06-03", "2024-06-10"): ["what did we do last week?", "上周改了什么"],
    ("2024-03-01", "2024-04-01"): ["in March", "三月份的决定"],
    ("2023-12-01", "2024-01-01"): ["in December", "last December"],
    ("2023-05-07", "2023-05-08"): ["on 7 May, 2023", "May 7, 2023", "2023-05-07"],
    ("2023-05-01", "2023-06-01"): ["May 2023", "in May last year"],
    ("2023-06-01", "2023-06-08"): ["the first week of June 2023", "2023年6月第一周"],
    ("2023-06-24", "2023-07-01"): ["the last week of June 2023"],
    ("2022-01-01", "2023-01-01"): ["in 2022", "2022年", "前年", "two years ago"],
    ("2024-06-11", "2024-06-12"): ["last Tuesday", "yesterday's bug"],
    ("2024-06-04", "2024-06-05"): ["上周二"],
    ("2023-03-01", "2023-04-01"): ["去年三月"],
    ("2024-06-09", "2024-06-10"): ["三天前", "3 days ago"],
    ("2024-06-05", "2024-06-13"): ["in the last 7 days", "最近一周", "过去7天内"],
    ("2024-03-01", "2024-06-13"): ["since March", "三月以来"],
    ("2023-03-01", "2023-06-01"): ["between March and May 2023", "2023年3月到5月", "spring 2023"],
    ("2023-04-30", "2023-05-08"): ["the Friday before 7 May 2023", "last weekend before May 7, 2023"],
}
NO_DATES = [
    *["may I ask", "this may fail", "step 2 may fail", "we march on", "ask Jan or April", "the decision sat there"],
    *["upgrade to 3.11.2", "version 2024.3.1", "a 16/9 ratio, 24/7, by 3/4", "port 8080", "listen on 2022"],
    *["in 2048 bytes", "10.0.12.2024", "the 3rd retry", "30 February", "Spring Boot", "llama-q4", "CVE-2021-10"],
    *["一周三次", "3号机器", "生命周期", "目前天气", "保留3个月", "这个周期", "fix the build"],
]


def cases(table):
    return [(text, expected) for expected, texts in table.items() for text in texts]


@pytest.mark.parametrize(("text", "expected"), cases(TIMES))
def test_a_time_is_read_in_any_ordinary_spelling(text, expected):
    assert parse_time(text, NOW) == local(expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2024-02", "2024-02-29T23:59:59.999"),
        ("2023", "2023-12-31T23:59:59.999"),
        ("昨天", "2024-06-11T23:59:59.999"),
        ("2024-02-01 09:00", "2024-02-01T09:00"),
    ],
)
def test_the_end_of_a_period_is_its_last_millisecond(text, expected):
    assert parse_time(text, NOW, end=True) == local(expected)


def test_an_ambiguous_date_is_refused_with_both_readings():
    with pytest.raises(UsageError, match=r"'01/02/2024' is ambiguous.*2024-02-01 or 2024-01-02"):
        parse_time("01/02/2024", NOW)


@pytest.mark.parametrize(
    "text", ["", "soon", "2024-02-30", "0001-01-01", "9999-12-31", "9999y", "7m", "45356", "3/5/24", "2024-03-05 25:00"]
)
def test_nonsense_is_refused_by_name(text):
    with pytest.raises(UsageError, match=f"'{text}'.*Write"):
        parse_time(text, NOW)


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the zone cannot be changed on Windows")
def test_days_are_the_users_own_across_daylight_saving(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(os.environ, "TZ", "EST5EDT,M3.2.0,M11.1.0")
        time.tzset()
        period = find_period("yesterday", datetime(2024, 3, 12, 2, tzinfo=UTC))
    time.tzset()
    assert period == (datetime(2024, 3, 10, 5, tzinfo=UTC), datetime(2024, 3, 11, 4, tzinfo=UTC))


@pytest.mark.parametrize(("text", "expected"), cases(DUE))
def test_a_deadline_looks_forward(text, expected):
    assert find_due(text, NOW.date()) == date.fromisoformat(expected)


@pytest.mark.parametrize(("text", "expected"), cases(PERIODS))
def test_a_query_looks_back(text, expected):
    assert find_period(text, NOW) == tuple(map(local, expected))


@pytest.mark.parametrize("text", NO_DATES)
def test_other_numbers_and_words_are_no_dates(text):
    assert (find_due(text, NOW.date()), find_period(text, NOW)) == (None, None)


@pytest.mark.parametrize("text", ["tomorrow", "in two weeks", "2024-06-01 10:00:01 ERROR timeout"])
def test_the_future_and_log_lines_are_no_period(text):
    assert find_period(text, NOW) is None


WORDS = sorted({piece for text, _ in cases(TIMES) + cases(DUE) + cases(PERIODS) for piece in (text, *text.split())})
PHRASES = st.lists(
    st.sampled_from(WORDS) | st.sampled_from([*" 十半年月日号周前后-/:", "9999", "0"]) | st.text(max_size=2), max_size=5
).flatmap(lambda pieces: st.sampled_from(["".join(pieces), " ".join(pieces)]))


@settings(derandomize=True, max_examples=400, deadline=None)
@given(PHRASES, st.integers(0, 800))
@pytest.mark.thorough
def test_any_text_gives_a_sound_answer_or_a_usage_error(text, days_on):
    now = NOW + timedelta(days=days_on)
    due, period = find_due(text, now.date()), find_period(text, now)
    assert due is None or 1899 <= due.year <= 2200
    assert period is None or period[0] < period[1]
    try:
        start, end = parse_time(text, now), parse_time(text, now, end=True)
    except UsageError:
        return
    assert start.tzinfo
    assert start <= end


@settings(derandomize=True, deadline=None)
@given(
    st.datetimes(datetime(1971, 1, 1), datetime(2100, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%Y/%m/%d", "%d %B %Y", "%a, %b %d, %Y"]),
)
def test_a_written_day_reads_back(moment, form):
    assert parse_time(moment.strftime(form), NOW).date() == moment.date()
