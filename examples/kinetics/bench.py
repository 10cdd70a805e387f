"""Stands in for a week at the bench: fills in the rates of a sheet that `eqscout ask --out` wrote.

    python bench.py next.csv

The readings scatter by 1%. docs/tutorial.md follows the whole study.
"""

import csv
import math
import random
import sys


def reading(run: int, temperature: float, concentration: float) -> float:
    rate = 3.1e7 * concentration**1.5 * math.exp(-6215 / temperature)
    return rate * random.Random(run).gauss(1, 0.01)


def fill_in(path: str) -> None:
    with open(path, newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        row["rate"] = f"{reading(int(row['id']), float(row['T']), float(row['c'])):.4g}"
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    fill_in(sys.argv[1])
