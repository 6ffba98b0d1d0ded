"""What is known of a word before any store is asked: how much it says, and what else it is called."""

from collections.abc import Iterator
from functools import cache, lru_cache

from longmemo.recall.glossary import FAMILIES, GLOSSARY
from longmemo.text.terms import CHINESE_WORDS, chinese_terms, is_cjk, stem, word_terms

# A whole prompt of one word that answers the agent, and searches for nothing.
REPLIES = """
 agreed alright approved continue cool correct fine fix go good great help next nice perfect proceed right sorry stop
 sure undo wait wrong
 好 行 对 继续 接着 不对 不行 不错 好吧 明白 撤销 停
"""

# What any request to a coding agent may hold: verbs of asking, talk about the conversation, parts of any program.
EMPTY = """
 able actually add ago ahead almost along already alright always answer anyway anywhere around ask available away back
 bad basically best better big bit call care case certain change check clear code come continue cool correct couple
 create current day decide decision definitely describe detail difference different easy edit end enough entire
 everything exactly example exist explain far feel file find fine finish first fix follow four general get give go
 good great guess happen help idea implement important include inside instead issue keep kind know last late later
 least leave less like likely line little long look lot make matter mean mention mind minute moment need never new
 next nice normally nothing number often old one part particular people perfect perhaps piece place point possible
 pretty previous probably problem proceed project proper properly put question quick quickly ready real reason
 remember rest right run say second see seem set short shorter show simple simpler simply small sometimes somewhere
 soon sorry sort sound start still stuff suggest suppose sure take talk tell thing think third three time today
 together tomorrow try turn two understand undo use usual usually wait want way well whatever whole wonder word work
 write wrong yesterday
 一个 一些 一次 一遍 一句 一条 一段 一行 几个 两个 三个 多少 第一 第二 第三 上面 下面 里面 前面 后面 上次 刚才 刚刚
 之前 之后 以后 以前 今天 明天 昨天 最近 最后 首先 接着 继续 开始 完成 结束 马上 目前 当前 暂时 再说 看看 看下 试试
 说说 想想 告诉 解释 说明 回答 问题 意思 东西 事情 情况 地方 部分 内容 方面 方式 办法 原因 结果 例子 区别 建议 想法
 需要 希望 打算 准备 决定 使用 采用 进行 实现 处理 解决 修改 改动 改成 改为 换成 变成 添加 增加 加上 加个 写个 做个
 新增 创建 新建 去掉 删掉 修复 检查 确认 查看 找到 看到 得到 拿到 出现 发现 发生 存在 包含 包括 支持 提供 保持 通过
 根据 按照 相关 有关 所有 全部 整个 每个 每次 任何 别的 不同 同样 同时 直接 重新 简单 容易 正确 正常 具体 主要 重要
 特别 确实 其实 好像 大概 到底 总是 永远 必须 最好 不错 不好 不行 不对 好吧 抱歉 辛苦 明白 感觉 再试 重来 句话 几句
 几行 这行 怎么办 怎样 怎么样 能不能 是不是 有没有 要不要 会不会 可不可 一会 等等 稍等 确定 算了 有点 只要 就行 就好
 多余 代码 文件 项目 功能 工作 时间 起来 出来 过来 下来 上去 过去 下去 进去 撤销 记住 记得
"""

# Chores that come up all day, and that a project often has its own way of doing.
ROUTINE = " build test 测试 "

# Everyday words and the broad words of programming: one in common is a hint, two or three are a match.
BROAD = """
 accept access account act action activity address affect afternoon age agree air align allow alone alternative amount
 app appear application apply approach area argument arrive article assume attempt avoid base basic become begin
 behavior behind believe benefit black blank block blue board body bold book bottom box bracket break bring broken bug
 business busy button buy capital carry catch cause center chance character cheap choice choose city class clean click
 close cold color colour command comment commit common company compare complete complex component condition consider
 consistent constant contain content context control convert copy cost count country course cover custom cut data date
 deal deep default define delete depend design dev develop diff direct directory discuss display doc docstring
 document double draft draw drop early eat effect element empty enable english enjoy ensure enter error evening event
 exact expect experience extra extract face fact fail fair fall false family fast feature field figure fill final
 folder food force forget form format forward free fresh friend front full fun function future game goal green ground
 group grow half hand handle happy hard head heading hear heavy helper high history hit hold home hope hot hour house
 huge human ignore import improve increase information input insert instance interest item job join key keyboard
 language laptop large lead learn left letter level life light limit link list live load local logic loop lose love
 low lunch main major manage manual map mark match meet member merge message method middle miss mistake mode modify
 module month morning mouse move multiple name near night note notice object offer open operation option order
 original output outside page pair paragraph parameter pass past paste pattern person pick plain plan play position
 power practice prefer prepare present press prevent print process produce program provide public pull purpose push
 raise range rate reach read receive recent recommend record red reduce refactor refer regular relate remain remove
 rename repeat replace reply repo report request require resolve response result return reverse revert review rewrite
 room round rule safe sample save screen script section select send sense sentence separate service setup share
 shortcut side sign similar single site size skip slow solution solve source space special specific speed spend split
 stand standard state statement stay step stop store story string strong structure summarize summary support switch
 system task team term text title tool top total touch track trailing true type typo unit unused update user value var
 variable verb version view walk warning watch water week weekend white whitespace wide win window wish world worry
 wrap year
 数据 系统 服务 模块 组件 应用 用户 程序 函数 方法 变量 参数 类型 对象 列表 数组 字符 循环 逻辑 结构 格式 名字 名称
 注释 文档 目录 脚本 命令 版本 提交 合并 更新 删除 替换 调整 优化 重构 运行 执行 调用 返回 输入 输出 打印 显示 打开
 关闭 保存 读取 写入 发送 生成 设置 定义 选择 设计 方案 计划 步骤 过程 操作 管理 控制 开发 环境 本地 默认 状态 信息
 消息 记录 规则 标准 条件 要求 错误 报错 失败 成功 影响 导致 避免 允许 保证 确保 考虑 分析 总结 整理 统一 对齐 提前
 顺序 位置 大小 长度 数量 单个 多个 自动 手动 工具 任务 页面 中文 英文 翻译 语言 句子 段落 标题 喜欢 朋友 大家 别人
 早上 上午 中午 下午 晚上 周末 小时 分钟 每天 生活 世界 推荐 介绍 学习 空行 空格 括号 开头 结尾 末尾 判断 插入 复杂
 快速 详细 通顺 语法 写法 用法 思路 回复 电脑 天气 吃饭 休息 昨晚 今晚 模型 交换 移动 提取 转换
"""


EMPTY_WEIGHT = 0.05
BROAD_WEIGHT = 0.35
ROUTINE_WEIGHT = 0.6
LONGEST_CHINESE_WORD = 4


@lru_cache(maxsize=4096)
def weight(word: str) -> float:
    """How surely a memory that shares this stem or Chinese word is on the same subject, from 0 to 1."""
    if word in CHINESE_WORDS or any(_places(EMPTY, word)):
        return EMPTY_WEIGHT
    if len(word) == 1 or (word.isdigit() and len(word) < 3) or any(_places(BROAD, word)):
        return BROAD_WEIGHT
    return ROUTINE_WEIGHT if any(_places(ROUTINE, word)) else 1.0


@lru_cache(maxsize=4096)
def synonyms(word: str) -> tuple[tuple[str, ...], ...]:
    """Other names for a stem, two stems joined by an underscore, or a Chinese word; each as the terms it needs."""
    return _spellings(word, (name for line in _lines(GLOSSARY, word) for name in line.split()))


@lru_cache(maxsize=4096)
def relatives(word: str) -> tuple[tuple[str, ...], ...]:
    """The things of this kind, or of the same kind as this thing."""
    names = (name for line in _lines(FAMILIES, word) for name in line.rpartition(":")[2].split())
    return tuple(terms for terms in _spellings(word, names) if terms not in synonyms(word))


def spelling(name: str) -> tuple[str, ...]:
    """The terms that a memory holds if it holds this word or phrase."""
    if is_cjk(name):
        return tuple(term for term in chinese_terms(name) if len(term) == 2)
    parts = [word_terms(part) for part in name.split("_")]
    return tuple(part[0] for part in parts) if all(parts) else word_terms(name)[:1]


@cache
def chinese_words() -> frozenset[str]:
    return frozenset((GLOSSARY + FAMILIES + EMPTY + BROAD).split()) | CHINESE_WORDS


def _spellings(word: str, names: Iterator[str]) -> tuple[tuple[str, ...], ...]:
    return tuple(filter(None, dict.fromkeys(spelling(name) for name in names if _key(name) != word)))


def _lines(listing: str, word: str) -> Iterator[str]:
    for place in _places(listing, word):
        yield listing[listing.rfind("\n", 0, place) : listing.find("\n", place)]


def _places(listing: str, word: str) -> Iterator[int]:
    first = word.partition("_")[0]
    start = " " + (first[:-1] if len(first) > 3 and first.isascii() else first)  # A stem's last letter may be new.
    place = listing.find(start)
    while place >= 0:
        if _key(listing[place : place + 40].split(maxsplit=1)[0]) == word:
            yield place + 1
        place = listing.find(start, place + 1)


def _key(name: str) -> str:
    return "_".join(map(stem, name.split("_")))
