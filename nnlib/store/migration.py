"""A revision of an earlier format, read as one of today's. What is stored stays as it is."""

import numpy as np

from nnlib.common.errors import InputError
from nnlib.store.encoding import FORMAT, Stored, packed

Contents = tuple[Stored, dict[int, Stored], dict[int, Stored]]  # the notes, and the trials and finals by number


def upgraded(reference: str, contents: Contents) -> Contents:
    found = contents[0]["about"]["format"]
    if found > FORMAT:
        raise InputError(
            f"{reference} was stored in format {found} by a newer nnlib; this one reads up to format {FORMAT}. "
            "Upgrade nnlib."
        )
    return _from_1(*contents) if found == 1 else contents


def _from_1(notes: Stored, trials: dict[int, Stored], finals: dict[int, Stored]) -> Contents:
    """Format 1 named a trial by its "slot", timed kinds of work apart from the trials, and kept no predictions."""
    about: Stored = {"format": 2, "content": notes["about"]["content"] | {"metric": "accuracy", "engine": 1}}
    choice, model, is_whole = notes.get("choice"), notes.get("model"), False
    if choice:
        trial_at, final_at = ({one["trial"]["slot"]: n for n, one in kind.items()} for kind in (trials, finals))
        pairs = [[name, trial_at[best], final_at[final]] for name, best, final in choice["finals"] if final in final_at]
        is_whole = len(pairs) == len(choice["finals"])
        choice = {"left_out": sorted(trials.keys() - choice["trials"]), "finals": pairs}
    if model:
        files = {"path": model["path"], "submission": model.get("submission"), "others": {}}
        model = {"option": (notes.get("choice") or {}).get("winner"), **files, **model["portrait"]}
    seed = 2000 * about["content"]["seed"]
    return (
        notes | {"about": about, "choice": choice, "model": model, "finished": is_whole and notes.get("finished")},
        {number: _trial_from_1(trial, notes, seed) for number, trial in trials.items()},
        {number: _trial_from_1(final, notes, seed + 1000) for number, final in finals.items()},
    )


def _trial_from_1(stored: Stored, notes: Stored, first_seed: int) -> Stored:
    trial, scores = stored["trial"], stored["scores"]
    probe = notes.get(f"probe:{trial['work']}")
    kept = {name: trial[name] for name in ("params", "settings", "parameters", "flops", "cost", "memory", "widening")}
    curves = {"train_loss": scores["train_loss"], "loss": scores["loss"], "score": scores["accuracy"]}
    arrays = {name: {"shape": one["shape"], "type": "<f4", "base64": one["floats"]} for name, one in curves.items()}
    arrays["correct"] = {"shape": scores["correct"]["shape"], "type": "|b1", "base64": scores["correct"]["bits"]}
    seconds = np.full(scores["loss"]["shape"], probe[1] if probe else np.nan)
    return stored | {
        "trial": kept | {"key": "", "first_seed": first_seed, "metric": "accuracy"},  # no engine today gives the same
        "scores": arrays,
        "timing": {"span": stored["times"], "epoch": probe, "seconds": packed(seconds)},
    }
