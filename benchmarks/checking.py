"""Judging typed answers, against Math-Verify, which is handed the right answer that exactrisk has to derive."""

import random
from collections.abc import Iterator

import mpmath

from benchmarks.harness import Row, timed, verify
from exactrisk import Problem

COUNT = 1000
GOLD = r"$\frac{1}{2} - \frac{1}{\pi}$"


def _answers(rng: random.Random) -> dict[str, bool]:
    """Distinct answers in the forms that students type, each with whether it should be accepted."""
    truth = mpmath.mpf(1) / 2 - 1 / mpmath.pi
    answers: dict[str, bool] = {}
    while len(answers) < COUNT:
        a, b, places = rng.randint(2, 99), rng.randint(2, 99), rng.randint(2, 12)
        text, right = rng.choice(
            [
                (rf"\frac{{{a}}}{{{2 * a}}} - \frac{{{b}}}{{{b}\pi}}", True),
                (rf"\frac{{{a}\pi - {2 * a}}}{{{2 * a}\pi}}", True),
                (rf"\boxed{{\frac{{1}}{{2}}\left(1 - \frac{{{2 * b}}}{{{b}\pi}}\right)}}", True),
                (f"{float(truth):.{places}f}", True),
                (f"0.{rng.randint(2000, 9999)}", False),
                (rf"{a}.{b}\%", False),
                (rf"\frac{{{a}}}{{{a + b}}}", False),
                (rf"\frac{{1}}{{2}} - \frac{{{a}}}{{{a + b}\pi}}", False),
                (rf"\frac{{\sqrt{{{a}}}}}{{{b}}}", False),
                (rf"1 - e^{{-{a}/{b}}}", False),
            ]
        )
        if not text.startswith("18."):
            answers[f"${text}$"] = right
    return answers


def run(rng: random.Random) -> Iterator[Row]:
    import math_verify

    answers = _answers(rng)

    def ours() -> list[bool]:
        solution = Problem(distribution="Uniform(0, 1)", eta="(1 + sin(4*pi*x))/2").solve()
        return [solution.check(bayes_risk=text).holds for text in answers]

    def theirs() -> list[bool]:
        for module in (math_verify.parser, math_verify.grader):
            for value in vars(module).values():
                if hasattr(value, "cache_clear") and "regex" not in value.__name__:
                    value.cache_clear()
        gold = math_verify.parse(GOLD)
        return [math_verify.verify(gold, math_verify.parse(text)) for text in answers]

    seconds, verdicts = timed(ours, 2)
    verify(verdicts == list(answers.values()), "a verdict")
    peer, judged = timed(theirs, 2)
    differing = sum(one != other for one, other in zip(judged, verdicts, strict=True))
    note = f"ours includes solving, and hints for the {verdicts.count(False)} wrong; Math-Verify differs on {differing}"
    yield Row(f"{COUNT:,} distinct typed answers", seconds, {"Math-Verify": peer}, {"Math-Verify": 2}, note=note)
