"""Reads the tables that `.ci/pandas` has written to the folder in the first argument."""

import math
import os
import sys

import pandas as pd

folder, manual_page = sys.argv[1:]
os.chdir(folder)

for extension, read in [("csv", pd.read_csv), ("parquet", pd.read_parquet)]:
    typed = read(f"typed.{extension}")
    kinds = {name: typed[name].dtype.kind for name in ["flag", "signed", "huge", "single", "whole", "odd"]}
    assert kinds == {"flag": "b", "signed": "i", "huge": "u", "single": "f", "whole": "f", "odd": "f"}, kinds
    assert typed["count"].dtype.kind in "iu" and list(typed["count"]) == [0, 1, 2]
    assert list(typed.signed) == [1 - 2**63, 0, 2**63 - 1]
    assert list(typed.huge) == [0, 2**63, 2**64 - 1]
    assert math.isnan(typed.odd[0]) and typed.odd[1] == -math.inf and math.isclose(typed.odd[2], 0.1 + 0.2, rel_tol=1e-15)
    assert list(typed.sometimes.isna()) == [True, False, True] and typed.sometimes[1] == 4
    assert typed.never.isna().all()
    for column, expected in [("text", ["=1+1", 'a,"b"\nc', "'é 羊"]), ("digits", ["007", "1e5", "-3"])]:
        text = typed[column].str.removeprefix("'") if extension == "csv" else typed[column]
        assert list(text) == expected, list(text)

    wolves = read(f"wolves.{extension}")
    assert len(wolves) == 600 and all(dtype.kind in "iu" for dtype in wolves.dtypes), wolves.dtypes

long = pd.read_parquet("long.parquet")
assert list(long.value) == list(range(600_000)) and long.late.count() == 200_000
assert pd.read_parquet("empty.parquet").empty
assert (pd.read_csv("wolves.csv").to_numpy() == pd.read_parquet("wolves.parquet").to_numpy()).all()

with open(manual_page, encoding="utf-8") as page:
    exec(page.read().split("```python\n")[1].split("```")[0])
assert os.path.getsize("wolves.png") > 0
print("pandas reads every table")
