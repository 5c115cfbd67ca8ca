"""The raters' ICCs on simulated designs with known truth: python benchmarks/raters.py [RUNS]."""

import sys
from collections.abc import Callable

import numpy as np

from validity.stats.core.bootstrap import Bootstrap
from validity.stats.core.raters import RaterSums

PEOPLE, LENIENCY = 200, 0.8
Raters = Callable[[int, np.random.Generator], np.ndarray]
DESIGNS: dict[str, Raters] = {
    "The same 3 raters for all": lambda person, rng: np.arange(3),
    "1 to 5 raters each, who rate nobody else": lambda person, rng: 5 * person + np.arange(rng.integers(1, 6)),
    "1 to 4 raters each, from a pool of 8": lambda person, rng: rng.choice(8, rng.integers(1, 5), replace=False),
    "A pool of 3; a fifth of people have 2 raters, the rest 1": lambda person, rng: rng.choice(
        3, 1 + (person % 5 == 0), replace=False
    ),
    "2 raters for each team of 10": lambda person, rng: 2 * (person // 10) + np.arange(2),
}
TEAMS = np.arange(PEOPLE) // 10


def run(
    design: Raters, is_skewed: bool, teams: np.ndarray | None, rng: np.random.Generator
) -> tuple[float, float, bool]:
    """The reliability of the mean with these raters, its estimate, and whether the interval holds it."""
    chosen = [design(person, rng) for person in range(PEOPLE)]
    people, raters = np.repeat(np.arange(PEOPLE), [len(own) for own in chosen]), np.concatenate(chosen)
    counts = np.bincount(people)

    def draw(size: int) -> np.ndarray:
        return (rng.gamma(4, size=size) - 4) / 2 if is_skewed else rng.standard_normal(size)

    leniency = LENIENCY * rng.standard_normal(raters.max() + 1)[raters]
    truth = 1 / (1 + np.var(np.bincount(people, leniency) / counts, ddof=1) + np.mean(1 / counts))
    sums = RaterSums.of(draw(PEOPLE)[people] + leniency + draw(len(people)), people, raters, PEOPLE)
    bootstrap = Bootstrap(PEOPLE, 500, seed=int(rng.integers(1 << 30)), clusters=teams)
    found = bootstrap.estimate(sums.iccs(bootstrap.sums(sums.by_person))[1], sums.rated_twice, "")
    assert found.value is not None and found.low is not None and found.high is not None
    return truth, found.value, found.low <= truth <= found.high


if __name__ == "__main__":
    runs, rng = int(sys.argv[1]) if sys.argv[1:] else 400, np.random.default_rng(0)
    print(
        "| Design | True reliability | Mean estimate | Coverage | Coverage, skewed |\n| --- | --- | --- | --- | --- |"
    )
    rows = [(name, design, None) for name, design in DESIGNS.items()]
    for name, design, teams in [*rows, ("The same, with `--cluster` for the teams", rows[-1][1], TEAMS)]:
        normal, skewed = (
            np.mean([run(design, skew, teams, rng) for _ in range(runs)], axis=0) for skew in (False, True)
        )
        print(
            f"| {name} | {normal[0]:.2f} | {normal[1]:.2f} | {normal[2]:.0%} | {skewed[2]:.0%} |".replace(" 0.", " .")
        )
