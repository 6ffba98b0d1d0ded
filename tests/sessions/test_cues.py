import pytest
from hypothesis import given
from hypothesis import strategies as st

from longmemo.capture.controls import may_be_about_the_session
from longmemo.capture.requests import requests_in

MEANT = {
    "done": """done|Done!|done with auth|ok, done.
        |All done, thanks|that's done|We’re done here|Tests pass, we're done|done 🎉
        |Done. Now add the refund endpoint|done, let's move on to billing|The login page is done|step 2 is done
        |I finished the migration|done with the login page|finished|搞定了|搞定|好了，搞定了！|登录页做完了|终于搞定了
        |完成了|搞定了，接下来做支付|ok 搞定啦|這個搞定了|退款接口写完了，开始写测试""",
    "summarize": """summarize|Summarize this session|can you summarize our progress so far?|please summarise what we did
        |give me a summary of this conversation|总结一下|帮我总结一下这次会话|總結一下|总结一下今天的工作|总结下进度""",
    "reflect": """reflect|Let's reflect on this session|reflect on what we learned|反思一下|复盘一下今天的工作
        |我们复盘一下吧""",
    "continue": """continue where we left off|Let's pick up where we left off.
        |Hi! Continue from where we left off yesterday
        |where were we?|where did we leave off|resume the last session|continue what we were doing|继续上次的工作
        |接着上次继续|上次做到哪了？|我们做到哪儿了|从上次停下的地方继续|继续昨天的任务|繼續上次的工作|继续上次
        |继续之前的工作|continue where we left off and fix the tests""",
    "go on": "continue|Continue.|please continue|ok, carry on|继续|继续吧",
    "recap": """what did we do last Tuesday|What did we do last Tuesday?|what did I work on yesterday
        |what were we working on?
        |remind me what we did on March 3rd|what did we do 3 days ago|what did we do on 2026-12-01|上周二我们做了什么
        |我们昨天做了什么？|上週二做了什麼|12月3日都干了啥|what did we do last time""",
}
NOT_MEANT = """last one, then we're done|done with lunch, now fix the header|the meeting is done|午饭搞定了
    |I'm not done|not done yet|are you done?|done?|is it done|almost done|when you're done, commit it
    |Let me know when it is done|Done, but the tests still fail|done, pending and failed are the states|well done
    |The statuses are todo, doing, done|mark the ticket as done|make sure the upload is done|what have you done
    |The sorting is done in the database|nothing is done|Done in 3.2s.|print "ok, done"|Translate: done|get it done
    |I'm done with this stupid library|if the queue is empty, we're done|add a done button|complete the function
    |I finished the form but it crashes|continue the loop when x is null|if x is null, continue
    |replace break with continue
    |resume the download|continue with the next file|skip blank lines, continue|summarize this file|summarize the README
    |Read the article. Summarize.|summarize the conversation table by user|add a summary field
    |reflect the change in the docs
    |use reflect to get the type|what did we do wrong here|what did we do about retries|where were we calling this
    |还没搞定|没搞定|搞定了吗|搞定了吗？|搞定了告诉我|帮我搞定|完成了就提交|如果测试完成了，就提交
    |等你做完了，通知我|快做完了
    |把登录页做完|请完成|任务完成后发邮件|搞定了，但是测试还没过|状态有待办，进行中，已完成|页面显示完成了
    |继续循环|x 为空时，继续
    |继续写下一个函数|总结这个文件|总结一下这篇文章|这个函数做了什么|反思模式怎么实现|完成这个函数|搞定了吧"""


def cases(text):
    return [case.strip() for case in text.split("|")]


def heard(prompt):
    return requests_in(prompt).keys() - {"more"} if may_be_about_the_session(prompt) else set()


@pytest.mark.parametrize("ask", MEANT)
def test_a_cue_is_heard(ask):
    assert [prompt for prompt in cases(MEANT[ask]) if heard(prompt) != {ask}] == []


def test_ordinary_requests_are_no_cues():
    pasted = ["for f in *; do\n  echo $f\ndone", "summarize\nA long article.", "continue\n  x += 1", "总结一下：\n文章"]
    assert [prompt for prompt in cases(NOT_MEANT) + pasted if heard(prompt)] == []


def test_two_cues_in_one_prompt():
    assert heard("Done. Summarize this session") == heard("搞定了，总结一下") == {"done", "summarize"}


@given(
    st.lists(st.sampled_from([*cases(MEANT["done"]), *cases(NOT_MEANT), ",", "。", "\n", "?"]) | st.text(), max_size=5)
)
def test_no_cue_follows_a_condition(parts):
    assert requests_in("if the job ends, " + " ".join(parts)) == {}
