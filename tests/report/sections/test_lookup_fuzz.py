"""Seeded random commentary: each gives blocks or one short InputError, under caps."""

import multiprocessing
import os
import random
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest
from support.figures import context_of, models, simulated

from reportgen.errors import InputError
from reportgen.report.sections.commentary import commentary_blocks
from reportgen.report.sections.lookups import look_up

CASES = int(os.environ.get("REPORTGEN_FUZZ_CASES", "400"))
NAMES = ["Long", "Model 1.5", "`Model 1.5`", "長い\u3000式", "`{a}`"]
PIECES = [
    *("{{", "}}", "{{ Long.", ".se", "x0", "nobs", "data", "__class__", "**", "\n\n", "> ", "- "),
    *("[", "](#a)", "![", "|-|", "{% ", "\x00", "\ud7ff", *"{}.．`*_\\|# \u3000\n「", *NAMES),
]
STRESS = ["{{", "{{`", "{{ Long.", " ", ".", "`", "*a ", "**「", "[", "![", "a\n"]


@pytest.fixture(scope="module")
def context():
    formulas = dict.fromkeys(("Long", "Model 1.5", "長い\u3000式", "{a}"), "y ~ x0")
    return context_of(simulated(1200), model=models(**formulas))


def read(text, context):
    return commentary_blocks(text, "", lambda match: look_up(match, context, "here"))


def plain(text, context):
    (paragraph,) = read(text, context)
    return "".join(span.text for span in paragraph.text)


def test_a_look_up_may_be_spaced_wrapped_or_indented(context):
    rng = random.Random(0)
    for _ in range(100):
        a, b, c, d = rng.choices(["", " ", "  ", "\n", "\u3000"], k=4)
        name = rng.choice(NAMES).replace(" ", rng.choice(" \n"))
        text = f"N is {{{{{a}{name}{b}{rng.choice('.．')}{c}nobs{d}}}}}."
        indent = rng.choice(["", "    "])
        assert plain(indent + text.replace("\n", f"\n{indent}"), context) == "N is 1,200.", text


def texts():
    rng = random.Random(1)
    for _ in range(CASES):
        yield "".join(rng.choices(PIECES, k=rng.randint(1, 25)))
    yield "{{ Long.x0" + " " * 300_000 + "y"
    yield "{{ Long." + "x" * 300_000 + " }}"
    yield "*a " * 1500 + "b* " * 1500
    yield from (f"{{{{ Long.x0{piece * 2000}}}}}" for piece in STRESS)


def outcomes(context):
    """In a process of its own, which the system ends if it passes a cap."""
    import resource

    pages = int(Path("/proc/self/statm").read_text().split()[0])
    memory = pages * resource.getpagesize() + 300 * 2**20
    resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    resource.setrlimit(resource.RLIMIT_CPU, (30 + CASES // 100,) * 2)
    lengths = []
    for text in texts():
        try:
            read(text, context)
            lengths.append(0)
        except InputError as error:
            lengths.append(len(str(error)))
    return lengths


@pytest.mark.skipif(sys.platform != "linux", reason="The caps are Linux's")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_any_commentary_is_read_or_refused_within_the_caps(context):
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        lengths = pool.submit(outcomes, context).result()
    assert min(lengths) == 0 < max(lengths) < 1000
