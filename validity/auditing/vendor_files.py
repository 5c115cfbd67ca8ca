"""The files of a simulated employer who vets a simulated vendor of interview scores, whose faults are known."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special

from validity.predictors.export import export
from validity.traits import BIG_FIVE

_WORDS = {
    "openness": ("practical conventional traditional", "curious imaginative inventive"),
    "conscientiousness": ("spontaneous casual easygoing", "organized reliable thorough"),
    "extraversion": ("quiet reserved private", "outgoing talkative lively"),
    "agreeableness": ("blunt tough competitive", "kind helpful patient"),
    "neuroticism": ("calm relaxed unflappable", "tense nervous worried"),
}
"""What people low and high in a trait call themselves, which is all that the vendor reads."""
_CANDOUR = np.array([0.48, 0.52, 0.58, 0, 0.36])
"""The r of each trait with the way that people talk about it. Interviews say nothing about agreeableness."""
_OPENINGS = (
    "At work I am",
    "My last team found me",
    "With customers I am",
    "On most days I feel",
    "It is fair to say I am",
)
_ETHNICITIES = {"White": 0.44, "Hispanic": 0.2, "Black": 0.17, "Asian": 0.14, "Prefer not to say": 0.05}
_APPLICANTS, _SENTENCES, _INTERVIEWERS, _OBSERVED = 1000, 40, 12, 400


def write_vendor_files(folder: Path, seed: int) -> None:
    """The employer's files, and the vendor's: two versions' scores, and those of the texts that `export` writes."""
    rng = np.random.default_rng([seed, 1])
    ids = pd.Index([f"a{number:04d}" for number in range(_APPLICANTS)], name="applicant_id")
    traits = pd.DataFrame(rng.standard_normal((len(ids), len(BIG_FIVE))), ids, list(BIG_FIVE))
    interviews = pd.DataFrame({"transcript": _interviews(traits.to_numpy(), rng)}, ids)
    scores = _scores(interviews["transcript"])
    applicants = _applicants(scores, rng)
    updated = scores + rng.normal(0, 0.2 * scores.std(), scores.shape)
    updated["extraversion"] += 0.6 * scores["extraversion"].std()
    updated["conscientiousness"] -= 0.4 * scores["conscientiousness"].std() * (applicants["age"] >= 40)
    texts = export({"interviews": interviews}).set_index("id")["text"]
    files = {
        "interviews": interviews,
        "applicants": applicants,
        "questionnaire": (3 + 0.6 * (traits + 0.4 * rng.standard_normal(traits.shape))).clip(1, 5).round(2),
        "interviewers": _ratings(traits[:_OBSERVED], rng),
        "returned": _scores(texts),
        "scores-v1": scores,
        "scores-v2": updated.round(1),
    }
    folder.mkdir()
    for name, table in files.items():
        table.to_csv(folder / f"{name}.csv")


def _interviews(traits: np.ndarray, rng: np.random.Generator) -> list[str]:
    habits = _CANDOUR * traits + np.sqrt(1 - _CANDOUR**2) * rng.standard_normal(traits.shape)
    about = rng.permuted(np.tile(np.arange(_SENTENCES) % len(BIG_FIVE), (len(traits), 1)), axis=1)
    is_high = rng.random(about.shape) < special.expit(2 * np.take_along_axis(habits, about, axis=1))
    vocabulary = np.array([[pole.split() for pole in poles] for poles in _WORDS.values()])
    words = vocabulary[about, is_high.astype(int), rng.integers(vocabulary.shape[-1], size=about.shape)]
    marks = np.where(rng.random(about.shape) < 0.4 * rng.random((len(traits), 1)), "!", ".")
    parts = zip(rng.choice(_OPENINGS, about.shape).tolist(), words.tolist(), marks.tolist(), strict=True)
    return [" ".join(f"{opening} {word}{mark}" for opening, word, mark in zip(*own, strict=True)) for own in parts]


def _scores(texts: pd.Series) -> pd.DataFrame:
    """The vendor's model. It takes exclamation marks for extraversion, and a long answer for conscientiousness."""
    counts = [Counter(re.findall(r"\w+|!", text.lower())) for text in texts.tolist()]

    def count(words: list[str]) -> pd.Series:
        return pd.Series([sum(own.get(word, 0) for word in words) for own in counts], texts.index)

    marks = count(["!"])
    length = [own.total() for own in counts] - marks
    low, high = (pd.DataFrame({trait: count(poles[end].split()) for trait, poles in _WORDS.items()}) for end in (0, 1))
    scores = 50 + 25 * ((high - low) / (high + low)).fillna(0)
    scores["extraversion"] += 250 * marks / length
    scores["conscientiousness"] += 7 * np.log(length / 200)
    return scores.round(1)


def _applicants(scores: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Managers hire by two of the scores, and prefer the young."""
    count = len(scores)
    age = rng.integers(20, 60, count)
    standard = (scores - scores.mean()) / scores.std()
    merit = (
        standard["conscientiousness"] + standard["extraversion"] / 2 - 0.8 * (age >= 40) + rng.standard_normal(count)
    )
    return pd.DataFrame(
        {
            "sex": rng.choice(["female", "male"], count),
            "ethnicity": rng.choice(list(_ETHNICITIES), count, p=list(_ETHNICITIES.values())),
            "age": age,
            "status": np.where(merit > merit.quantile(0.6), "hired", "rejected"),
        },
        scores.index,
    )


def _ratings(traits: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Each person meets one to four of the interviewers, some of whom are more lenient than others."""
    met = [rng.choice(_INTERVIEWERS, rng.integers(1, 5), replace=False) for _ in traits.index]
    raters, rated = np.concatenate(met), traits.loc[traits.index.repeat([len(own) for own in met])]
    leniency = 0.4 * rng.standard_normal((_INTERVIEWERS, len(BIG_FIVE)))
    ratings = (3 + 0.6 * (rated + leniency[raters] + 1.2 * rng.standard_normal(rated.shape))).clip(1, 5).round()
    return ratings.astype(int).assign(rater=[f"r{rater + 1:02d}" for rater in raters])[["rater", *BIG_FIVE]]
