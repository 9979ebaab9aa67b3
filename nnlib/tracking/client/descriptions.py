"""What the UI's pages say of an experiment, a run and a model, and how nnlib keeps off what a user has written."""

import json
import re
from collections.abc import Mapping

from nnlib.common.digests import digest
from nnlib.common.metrics import METRICS
from nnlib.tracking.client.runs import LONGEST_NAME, LONGEST_TAG, fitted
from nnlib.tracking.config import TrackingConfig
from nnlib.tracking.run_specs import ModelCard, RunSpec
from nnlib.tracking.views import SWITCH_HINT

DESCRIPTION = "mlflow.note.content"  # Markdown
WRITTEN = "mlflow.nnlib.written"  # a digest of each tag as nnlib wrote it; the UI hides tags with this prefix


def tag_changes(stored: Mapping[str, str], wanted: dict[str, str]) -> dict[str, str]:
    """The tags to write. One that the user has written, or edited or removed since nnlib wrote it, is theirs."""
    written = json.loads(stored.get(WRITTEN, "{}"))
    changes = {
        key: text
        for key, text in wanted.items()
        if written.get(key, digest("")) == digest(stored.get(key, "")) != digest(text)
    }
    return changes and changes | {WRITTEN: json.dumps(written | {key: digest(text) for key, text in changes.items()})}


def run_tag_changes(stored: dict[str, str], wanted: dict[str, str]) -> dict[str, str]:
    """Those, and the description: nnlib's own paragraphs are renewed, and what was typed around or over them stays."""
    # nnlib 0.1 kept no record of what it wrote.
    assumed = {WRITTEN: json.dumps({key: digest(stored.get(key, "")) for key in wanted})}
    changes = tag_changes(assumed | stored, wanted)
    old, new, current = _run_description(stored), _run_description(stored | changes), stored.get(DESCRIPTION, "")
    if old and old in current:
        text = current.replace(old, new, 1)
    else:
        text = current if "verdict" in stored else "\n\n".join(filter(None, [new, current]))
    return changes | ({DESCRIPTION: text} if text != current and len(text) <= LONGEST_TAG else {})


def experiment_description(spec: RunSpec) -> str:
    """The UI shows its first line until it is unfolded."""
    if spec.outcome:
        return f"A run for each network or script, with its report under Artifacts. {SWITCH_HINT}"
    guide = (
        "**Views** lists the finals and the trials, and ★ marks the recommended ones. Tables and charts hold the first "
        "100 runs until you raise **Runs per request**. A revision's own run has its report under **Artifacts**."
    )
    return f"{fitted(_escaped(spec.tags['question']), 4000)} {SWITCH_HINT}\n\n{guide}".strip()


def model_summary(source: str, card: ModelCard, networks: int) -> str:
    """What the model is, and how good."""
    kind, source = (
        "One network" if networks == 1 else f"An ensemble of {networks} networks",
        fitted(source, LONGEST_NAME),
    )
    option = f', with the option that it recommended, "{fitted(card.option, LONGEST_NAME)}"' if card.option else ""
    text = f"{kind} from {source}{option}."
    if card.score is not None:
        score = METRICS[card.metric].phrase(METRICS[card.metric].text(card.score))
        estimate = f"It learnt from every row; cross-fitting estimates {score}."
        text += f" {estimate}" if card.is_cross_fitted else f" It scores {score}."
    if rivals := [f"{name} {METRICS[card.metric].text(value)}" for name, value in card.baselines.items()]:
        text += f" On the same rows: {', '.join(rivals)}."
    return _escaped(text)


def loading_guide(config: TrackingConfig, uri: str) -> str:
    """Code that runs as it stands. It holds no password, and no path that a move of the workspace would break."""
    if config.is_server:
        where, store = "", config.ui
    elif config.database and config.database.name == "mlflow.db":
        where, store = ", in the folder that holds `mlflow.db`", "sqlite:///mlflow.db"
    else:
        where, store = ", with `MLFLOW_TRACKING_URI` set to this store", None
    lines = [
        "import mlflow",
        *([f"mlflow.set_tracking_uri({store!r})"] if store else []),
        f"model = mlflow.pyfunc.load_model({uri!r})",
        "print(model.predict(model.input_example))  # or your own rows, unscaled",
    ]
    return "\n".join([f"To load it{where}:", "", *(f"    {line}" for line in lines)])


def _run_description(tags: Mapping[str, str]) -> str:
    return fitted(_escaped("\n\n".join(filter(None, [tags.get("question"), tags.get("verdict")]))))


def _escaped(plain: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&#|~]", lambda mark: f"&#{ord(mark[0])};", plain)
