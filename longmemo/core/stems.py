"""Reduce an English word to a stem that its other forms share, in the manner of Porter's algorithm."""

# ruff: noqa: SIM905

_VOWELS = frozenset("aeiouy")
_IRREGULAR = dict(
    pair.split(">")
    for pair in """
    ate>eat became>become began>begin begun>begin bought>buy broke>break broken>break brought>bring built>build
    came>come caught>catch children>child chose>choose chosen>choose drawn>draw drew>draw driven>drive drove>drive
    eaten>eat fell>fall felt>feel flew>fly flown>fly forgot>forget forgotten>forget fought>fight found>find
    froze>freeze frozen>freeze gave>give given>give goes>go going>go gone>go got>get gotten>get grew>grow grown>grow
    heard>hear held>hold hid>hide hidden>hide hung>hang indices>index kept>keep knew>know known>know led>lead
    lost>lose made>make meant>mean men>man met>meet mice>mouse paid>pay ran>run rode>ride said>say sang>sing saw>see
    seen>see sent>send shot>shoot shown>show slept>sleep sold>sell spent>spend spoke>speak spoken>speak stood>stand
    stuck>stick swam>swim taken>take taught>teach thought>think threw>throw thrown>throw told>tell took>take
    understood>understand used>use using>use went>go women>woman won>win wore>wear written>write wrote>write
    """.split()
)
# Words that only look inflected, or whose stem would be another word.
_KEPT = frozenset(
    """
    alias always atlas author aws bias canvas container currency customer dns engineer experiment general generic https
    importance important international ios news production provider redis reducer relational responsive series terminal
    tls university windows
    """.split()
)
_DERIVED = (
    ("ization", "ize"), ("isation", "ize"), ("ication", "y"), ("ational", "ate"), ("fulness", ""), ("iveness", "ive"),
    ("ability", "able"), ("ibility", "ible"), ("tional", "tion"), ("ation", "ate"), ("ator", "ate"), ("ality", "al"),
    ("ivity", "ive"), ("ically", "ic"), ("ical", "ic"), ("ency", "ent"), ("ancy", "ant"), ("fully", ""), ("ness", ""),
    ("ful", ""), ("ise", "ize"),
)  # fmt: skip
_ENDINGS = (
    "ement", "ance", "ence", "able", "ible", "ment", "ant", "ent", "ism", "ist", "ate", "ity", "ous", "ive", "ize",
    "ion", "al", "er", "ic",
)  # fmt: skip
_SUFFIXES = ("ly", *dict(_DERIVED), *_ENDINGS)


def stem(word: str) -> str:
    """`word` is in lower case."""
    word = _IRREGULAR.get(word, word)
    if len(word) <= 3 or word in _KEPT or not (word.isascii() and word.isalpha()):
        return word
    word = _singular(word)
    if word in _KEPT:
        return word
    word = _without_suffix(_without_tense(word))
    if word.endswith("y") and len(word) > 2 and word[-2] not in _VOWELS:
        return word[:-1] + "i"
    if word.endswith("e") and len(word) > 3 and not _is_short(word[:-1]):
        return word[:-1]
    return word[:-1] if word.endswith("ll") and _syllables(word) > 1 else word


def _singular(word: str) -> str:
    if word.endswith("ies"):
        return word[:-3] + "y" if len(word) > 4 else word[:-1]
    if word.endswith(("sses", "xes", "tuses", "iases")):
        return word[:-2]
    return word[:-1] if word.endswith("s") and not word.endswith(("ss", "us", "sis")) else word


def _without_tense(word: str) -> str:
    if word.endswith("ied"):
        return word[:-3] + "y" if len(word) > 4 else word[:-1]
    if word.endswith("eed"):
        return word
    root = word[:-3] if word.endswith("ing") else word[:-2] if word.endswith("ed") else ""
    if len(root) < 2 or _VOWELS.isdisjoint(root):
        return word
    if len(root) > 3 and root[-1] == root[-2] and root[-1] in "bdgmnprt":
        return root[:-1]
    return root + "e" if root.endswith(("at", "bl", "iz", "is")) or _is_short(root) else root


def _without_suffix(word: str) -> str:
    if not word.endswith(_SUFFIXES):
        return word
    if word.endswith("ly") and len(word) > 5 and word[-3] in "cdeghklmnrst" and not word.endswith(("fully", "ically")):
        word = word[:-2]
    for suffix, shorter in _DERIVED:
        if word.endswith(suffix) and len(word) > len(suffix) + 2 and _syllables(word[: -len(suffix)]):
            word = word[: -len(suffix)] + shorter
            break
    for suffix in _ENDINGS:
        if word.endswith(suffix):
            root = word[: -len(suffix)]
            return root if _syllables(root) > 1 and (suffix != "ion" or root[-1] in "st") else word
    return word


def _syllables(root: str) -> int:
    """How often a consonant follows a vowel. A y counts as a consonant after a vowel."""
    count, after_vowel = 0, False
    for index, letter in enumerate(root):
        vowel = letter in "aeiou" or (letter == "y" and index > 0 and not after_vowel)
        count += after_vowel and not vowel
        after_vowel = vowel
    return count


def _is_short(root: str) -> bool:
    """Like "hop" and "stat", which an e turns into another word."""
    closed = len(root) > 2 and root[-3] not in "aeiou" and root[-2] in _VOWELS and root[-1] not in "aeiouwxy"
    return closed and _syllables(root) == 1
