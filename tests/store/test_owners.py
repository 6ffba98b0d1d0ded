"""SQL is written in store/ alone, and each table is changed by one module."""

import re
from collections import defaultdict

from paths import ROOT

PACKAGE = ROOT / "longmemo"
SOURCES = {path.relative_to(PACKAGE).as_posix(): path.read_text(encoding="utf-8") for path in PACKAGE.rglob("*.py")}


def test_no_sql_is_written_outside_the_store():
    sql = re.compile(r"\.execute(many|script)?\(|\bSELECT \S.* FROM |\bm\.\w+ (IN|IS|DESC)\b")
    assert [name for name, text in SOURCES.items() if sql.search(text) and not name.startswith("store/")] == []


def test_one_module_changes_each_table():
    writers = defaultdict(set)
    for name, text in SOURCES.items():
        for table in re.findall(r"\b(?:INTO|UPDATE|DELETE FROM) ([a-z_]+)", text):
            writers[table].add(name)
    assert {"memories", "prompts", "spending"} < writers.keys()
    assert {table: names for table, names in writers.items() if len(names) > 1} == {}
