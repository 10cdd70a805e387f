"""A seeded mutation fuzzer. `FUZZ_EFFORT=50 FUZZ_SEED=7 pytest tests/fuzzing` makes a longer, new run."""

import copy
import math
import os
import re
import reprlib
import time
import traceback
from random import Random

import pytest

from eqscout import InputError

EFFORT, SEED = float(os.environ.get("FUZZ_EFFORT", 1)), int(os.environ.get("FUZZ_SEED", 0))
QUICK_SECONDS = 3

NUMBERS = ["0", "-0", "1", "-1", "0.5", "1000", "1e17", "1e-17", "1e308", "-1e308", "5e-324", "1e999"]
NUMBERS += ["1.0000000000000002", "9" * 20, "9" * 300, "9" * 5000]
PIECES = [
    *"()[]{}`'\"\\,;:=<>!+-*/^.%#_ \t\n\0",
    *[
        "**",
        "<=",
        "==",
        "e",
        "pi",
        "nan",
        "inf",
        *NUMBERS,
        "log",
        "exp(",
        "sqrt(",
        "max(",
        "f(",
        "x",
        "y",
        "step=",
        "int",
    ],
    *[
        "²",
        "⁻",
        "٣",
        "½",
        "µ",
        "°",
        "≤",
        "\N{MINUS SIGN}",
        "\N{NO-BREAK SPACE}",
        "\ud800",
        "🧪",
        "\\U",
        "\\x",
    ],
]
VALUES = [
    *[None, True, 0, 1, -1, 2, 0.5, 1e308, -1e308, 5e-324, 10**400, math.nan, math.inf],
    *["", "x", "nan", "inf", "log", "\0", "\ud800", [], [[]], [None], [1, 2], [[1.0]], ["x"], {}, {"x": 1}],
]


def mutated_text(text, random):
    tokens = re.findall(r"\d[\d.]*|\w+|.", text, re.DOTALL)
    if (numbers := [at for at, token in enumerate(tokens) if token[0].isdigit()]) and random.random() < 0.4:
        for at in random.choices(numbers, k=2):  # These keep the syntax, and so get further.
            tokens[at] = random.choice(NUMBERS)
        return "".join(tokens)
    for _ in range(random.choice([1, 1, 2, 4])):
        start = random.randint(0, len(tokens))
        span = slice(start, start + random.choice([0, 1, 1, 2, 5]))
        own, repeats = random.choices(tokens or [""]), random.choice([2, 30, 500])
        tokens[span] = random.choice([[], own, tokens[span] * repeats, *[random.choices(PIECES)] * 3])
        del tokens[20_000:]
    return "".join(tokens)


def mutated(value, random):
    """Text, or plain data with one part changed, dropped or doubled."""
    if isinstance(value, str) and random.random() < 0.9:
        return mutated_text(value, random)
    if not (value and isinstance(value, list | dict) and random.random() < 0.9):
        return copy.deepcopy(random.choice(VALUES))
    value = value.copy()
    key, chance = (
        random.choice(list(value if isinstance(value, dict) else range(len(value)))),
        random.random(),
    )
    if chance < 0.07:
        del value[key]
    elif chance < 0.14 and isinstance(value, list):
        value.append(value[key])
    else:
        value[key] = mutated(value[key], random)
    return value


@pytest.fixture
def fuzz():
    """Gives `use` mutants of the samples. Each must work or raise an InputError, and be quick about it."""

    def run(use, samples, rounds):
        for sample in samples:
            use(sample)
        random, faults, accepted = Random(SEED), {}, 0
        for _ in range(math.ceil(rounds * EFFORT)):
            sample = random.choice(samples)
            mutant = (mutated_text if isinstance(sample, str) else mutated)(sample, random)
            started = time.process_time()
            try:
                use(mutant)
                accepted += 1
            except InputError:
                pass
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)[-1]
                fault = f"{error!r:.200} at {place.filename}:{place.lineno}"
                faults.setdefault(str(place), (fault, _difference(sample, mutant)))
            if time.process_time() - started > QUICK_SECONDS:
                faults["slow"] = ("slow", _difference(sample, mutant))
        assert not faults, "\n".join(f"{fault} on {where}" for fault, where in faults.values())
        assert accepted, "No mutant got past the parser, so nothing behind it was tried."

    return run


def _difference(sample, mutant):
    if isinstance(sample, dict) and isinstance(mutant, dict):
        return {
            key: _difference(part, mutant.get(key)) for key, part in sample.items() if part != mutant.get(key)
        }
    return reprlib.repr(mutant) if len(repr(mutant)) > 300 else mutant
