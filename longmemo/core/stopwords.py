"""Words that carry grammar rather than a subject, in English and Chinese."""

# ruff: noqa: SIM905

ENGLISH = frozenset(
    """
    a about above after again against ah all also am an and another any anybody anyone anything are arent as at be
    because been before being below between both but by can cannot cant could couldnt did didnt do does doesnt doing
    done dont down during each eg either else etc even ever every few for from further had hadnt has hasnt have havent
    having he hello her here heres hers herself hey hi him himself his hmm how however i ie if im in into is isnt it its
    itself ive just let lets many may maybe me might mine more most much must my myself neither no nor not now of off oh
    ok okay on once only onto or other our ours ourselves out over own per please pls quite rather really same shall she
    should shouldnt since so some somebody someone something such than thank thanks that thats the their theirs them
    themselves then there theres these they theyre this those though through thus to too under until up upon us very via
    was wasnt we were werent weve what whats when where whether which whichever while who whom whose why will with
    within without wont would wouldnt wow yeah yep yes yet you your youre yours yourself
    """.split()
)

# Never a term alone, and no term as a pair.
CHINESE_CHARACTERS = frozenset(
    "的了吗呢吧啊呀哦嗯哈嘿啦嘛么我你您他她它们这那哪是在和与及或就都也还又很太把被给让个些之其而但却着得地不没有要会能可以一什怎"
)
# These end a word, so a pair that holds one straddles two words, unless it is listed below.
CHINESE_PARTICLES = frozenset("的了吗呢吧啊呀哦嗯嘿啦嘛么我你您她它们这那哪很")
CHINESE_PARTICLE_WORDS = frozenset("目的 了解 自我 酒吧".split())
CHINESE_WORDS = frozenset(
    """
    一下 一点 一样 一起 一直 已经 因为 所以 如果 虽然 然后 然而 而且 并且 或者 以及 对于 关于 由于 为什
    如何 是否 应该 可能 非常 比较 自己 现在 时候 其他 其中 只是 只有 不过 不用 请问 谢谢 帮忙 麻烦 顺便
    真是 觉得 知道
    """.split()
)
