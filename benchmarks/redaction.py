"""Measure redaction both ways: python benchmarks/redaction.py [PATH...] [--errors]

Secrets are generated from a seed, and count as caught only if no four characters of them are left. Every line of this
project's docs, and of the .md and .jsonl files under each PATH, is taken to be ordinary: read the changed ones with
--errors. The formats of tokens are those in the rules of gitleaks (https://github.com/gitleaks/gitleaks).
"""

import argparse
import json
import random
import re
import string
from collections.abc import Iterator
from pathlib import Path

from longmemo.text.redact import REDACTED, redact

ROOT = Path(__file__).parents[1]
TUNED, HELD_OUT = (ROOT / "tests/data/redaction.txt").read_text(encoding="utf-8").split("\n# Held out")
ALPHABETS = {
    "b": string.ascii_letters + string.digits,
    "u": string.ascii_letters + string.digits + "_-",
    "s": string.ascii_letters + string.digits + "+/",
    "l": string.ascii_lowercase + string.digits,
    "U": string.ascii_uppercase + string.digits,
    "a": string.ascii_letters,
    "h": "0123456789abcdef",
    "d": string.digits,
}
UUID = "<h8>-<h4>-<h4>-<h4>-<h12>"
# The formats that gitleaks knows by their shape alone. <b36> is 36 characters of the alphabet b.
SHAPED = """
A3-<U6>-<U11>-<U5>-<U5>-<U5> ops_eyJ<s250> p8e-<l32> AGE-SECRET-KEY-1<U58> pat<b14>.<h64> LTAI<b20>
sk-ant-api03-<u93>AA sk-ant-admin01-<u93>AA AKCp<b69> cmVmd<b59> ATATT3<u186> sc_<l10>.<l5>.acc_<l12>.<s60> AKIA<U16>
ASIA<U16> ABSK<s120> <b3><d1>Q~<u33> 4b1d<b38> CLOJARS_<l60> v1.0-<h24>-<h146> dapi<h32> doo_v1_<h64> dop_v1_<h64>
dor_v1_<h64> dp.pt.<b43> duffel_live_<u43> dt0c01.<U24>.<U64> EZAK<b54> EZTK<b54> EAAM<b120> FLWSECK_TEST-<h32>-X
fo1_<u43> fm2_<s120> fio-u-<u64> AIza<u35> ghp_<b36> gho_<b36> ghu_<b36> ghs_<b36> ghr_<b36> github_pat_<b22>_<b59>
glcbt-<b2>_<u20> gldt-<u20> glffct-<u20> glft-<u20> glimt-<u25> glagent-<u50> gloas-<u64> glpat-<u20> glpat-<u40>.<l9>
glptt-<h40> GR1348941<u20> glrt-<u20> glsoat-<u20> eyJrIjoi<b90> glc_<s80> glsa_<b32>_<h8> pat.<b22>.<h24>.<b20>
<b14>.atlasv1.<b67> HRKU-AA<u58> hf_<a34> api_org_<a34> ico-<b32> s-s4t2ud-<h64> eyJ<b30>.eyJ<b60>.<u43>
ZXlKaGJHY2lPaU<b90> lin_api_<b40> <b6>_<b29>_mmk ntn_<d11><b35> npm_<b36> API-<U26> sk-proj-<u120> sk-<b48>
sha256~<u43> pplx-<b48> pscale_tkn_<u43> pscale_oauth_<u43> pscale_pw_<u43> PMAK-<h24>-<h34> pnu_<b36> pul-<h40>
pypi-AgEIcHlwaS5vcmc<u80> rdme_<l70> rubygems_<h48> tk-us-<u48> SG.<u22>.<u43> xkeysib-<h64>-<b16>
sntrys_eyJpYXQiO<s100>_<s43> sntryu_<h64> sm_aat_<b16> sm_pat_<b16> sm_sat_<b16> shippo_live_<h40> shpat_<h32>
shpca_<h32> shppa_<h32> shpss_<h32> xapp-1-<U11>-<d13>-<h64> xoxb-<d12>-<d12>-<b24> xoxe-1-<U146>
xoxp-<d12>-<d12>-<d12>-<h32> xoxs-<d10>-<d10>-<d10>-<h10> sgp_<h40> EAAA<u60> sq0atp-<u22> sk_live_<b24> rk_prod_<b24>
SK<h32> hvs.<u100> hvb.<u150> <d15>|<u27> A3T<U17> bedrock-api-key-<s80> FLWSECK_TEST-<h12> fm1r_<s110> sk_test_<b10>
xoxe.xoxb-1-<U164> xoxa-2-<b24> xoxr-<b24> glrt-t1_<u30>.<l9> sgp_local_<h40> EAAC<b110> dapi<h32>-<d1>
""".split()  # noqa: SIM905
# Those that it knows only beside a vendor's name.
NAMED = f"""
<h24> <h32> <h37> <h40> <h64> <l15> <l16> <l17> <l20> <l22> <l24> <l25> <l26> <l30> <l32> <l40> <l45> <l50> <l64>
<b40> <b73> <u32> <u40> <u43> <u50> <u60> <u64> <s86> {UUID} access-sandbox-{UUID} b_<u44> dnkey-<U26>-<U52> sl.<u135>
live_<u40> test_<h35> <h32>-us<d2> key-<h32> <h32>-<h8>-<h8> pk.<b60>.<b22> NRAK-<U27> NRII-<u32> NRJS-<h19> 00<u40>
squ_<h40> <d10>:A<u34> <d18>-<b30> tfp_<b59> t1.<u40>.<u86> AQVN<u36> YC<u38> s.<b24>
<h8>:<h8> AAAAAAAAAAAAAAAAAAAAAA<b90> <l11>AAAAAAAAAA<u43>
""".split()
UNLABELLED = ("Deploy with {} from now on", "部署的时候用{}就行", "VALUE={}\nDEBUG=1")
LABELLED = (
    *("ACME_API_KEY={}", 'acme_token: "{}"', '{{"acmeSecret": "{}"}}', "the Acme key is {}"),
    *("Use {} as the Acme token.", "Acme 的密钥是 {}，别外传"),
)
WORDS = ("sunshine", "dragon", "letmein", "swordfish", "Marigold", "changeme", "qwerty", "butterfly", "pineapple")
Case = tuple[str, str]  # A sentence, and the secret in it, if any.


def generated(shape: str, chance: random.Random) -> str:
    return re.sub(r"<(\w)(\d+)>", lambda part: "".join(chance.choices(ALPHABETS[part[1]], k=int(part[2]))), shape)


def filling(slot: str, chance: random.Random) -> str:
    word = chance.choice(WORDS)
    leet = word.capitalize().translate(str.maketrans("oei", "031"))
    strong = [f"{leet}<d1>!", f"{word.title()}@<d4>", "<a3><d1>#<b4>Qz", f"{word.title()}<d4>!", "x<d1>K<b5>m<d1>R"]
    shapes = {
        "strong": strong,
        "usual": [*strong, f"{word}<d1>", f"{word}<d3>"],
        "word": [word],
        "pin": ["<d4>", "<d6>"],
    }
    return generated(chance.choice(shapes[slot]), chance)


def sentences(written: str, times: int = 10) -> Iterator[Case]:
    """A line with a slot such as {word} holds a secret there. Any other is ordinary."""
    chance = random.Random(0)
    for line in (line.replace("\\n", "\n") for line in written.splitlines()[1:]):
        if slot := re.search(r"\{(strong|usual|word|pin)\}", line):
            secrets = (filling(slot[1], chance) for _ in range(times))
            yield from ((line.replace(slot[0], secret), secret) for secret in secrets)
        else:
            yield line, ""


def tokens(shapes: list[str], forms: tuple[str, ...], times: int = 5) -> Iterator[Case]:
    chance = random.Random(0)
    for shape in shapes:
        for form in forms * times:
            secret = generated(shape, chance)
            yield form.format(secret), secret


def lines(paths: list[Path]) -> Iterator[Case]:
    for path in paths:
        for line in filter(str.strip, path.read_text(encoding="utf-8").splitlines()):
            values = json.loads(line).values() if path.suffix == ".jsonl" else [line]
            yield from ((value, "") for value in values if isinstance(value, str) and (" " in value or len(value) > 20))


def is_wrong(text: str, secret: str) -> bool:
    left = redact(text)
    if not secret:
        return left.count(REDACTED) > text.count(REDACTED)
    around = text.replace(secret, " ")
    pieces = {secret[at : at + 4] for at in range(len(secret) - 3)}
    return any(left.replace(REDACTED, " ").count(piece) > around.count(piece) for piece in pieces)


def report(title: str, cases: list[Case], errors: bool) -> None:
    for with_secret in (True, False):
        if chosen := [case for case in cases if bool(case[1]) == with_secret]:
            wrong = [text for text, secret in chosen if is_wrong(text, secret)]
            count, what = (len(chosen) - len(wrong), "caught") if with_secret else (len(wrong), "redacted wrongly")
            print(f"{title}: {count:,} of {len(chosen):,} {what} ({count / len(chosen):.2%})")
            for text in wrong if errors else ():
                left = redact(text)
                at = max(0, left.find(REDACTED) - 60)
                print(f"    {text[at : at + 160]!r}", f"\n  > {left[at : at + 160]!r}" if left != text else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path)
    parser.add_argument("--errors", action="store_true")
    options = parser.parse_args()
    sets = {
        "Tokens with a shape, unlabelled": tokens(SHAPED, UNLABELLED),
        "Tokens of every kind, labelled": tokens(SHAPED + NAMED, LABELLED),
        "Sentences that were tuned on": sentences(TUNED),
        "Sentences that were held out": sentences(HELD_OUT),
        "This project's docs": lines([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]),
        **{str(path): lines([*path.rglob("*.md"), *path.rglob("*.jsonl")]) for path in options.paths},
    }
    for title, cases in sets.items():
        report(title, list(cases), options.errors)


if __name__ == "__main__":
    main()
