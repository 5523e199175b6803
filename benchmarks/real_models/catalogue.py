"""Lists the models, and builds each one once."""

import argparse
import importlib
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

# By the module that has a function of the model's name.
BUILDERS = {
    "trained": (
        "forest_wine",
        "logistic_cancer",
        "svm_digits",
        "mlp_diabetes",
        "pipeline_penguins",
        "pipeline_cars",
        "tfidf_topics",
        "lightgbm_cancer",
        "lightgbm_cars",
        "xgboost_weather",
        "xgboost_penguins",
    ),
    "published": (
        "minilm",
        "minilm_int8",
        "text_detector",
        "text_recognizer",
        "text_direction",
        "magika",
        "silero_vad",
        "piper",
    ),
    "exported": ("resnet18_uint8", "detr_boxes", "distilgpt2_int8", "whisper_encoder", "whisper_decoder"),
    "held_out": ("catboost_cars", "pipeline_weather", "layout_detector", "reranker", "t5_decoder"),
}
MODULES = {name: module for module, names in BUILDERS.items() for name in names}


@dataclass(frozen=True)
class RealModel:
    """A folder with `model.onnx`, and in `real/` an .npz for each iteration of real inputs."""

    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def path(self) -> Path:
        return self.folder / "model.onnx"

    @property
    def real_files(self) -> list[Path]:
        return sorted((self.folder / "real").glob("*.npz"))

    def real_feeds(self) -> list[dict[str, np.ndarray]]:
        return [dict(np.load(file)) for file in self.real_files]


def real_model(name: str, models_folder: Path) -> RealModel:
    """The model of this name, which is built unless the folder has it."""
    model = RealModel(models_folder / name)
    if model.folder.exists():
        return model
    print(f"Building {name}", flush=True)
    unfinished = RealModel(models_folder / f".{name}")
    shutil.rmtree(unfinished.folder, ignore_errors=True)
    (unfinished.folder / "real").mkdir(parents=True)
    # Imported only now, since torch and the others are slow to import.
    build = getattr(importlib.import_module(f"real_models.{MODULES[name]}"), name)
    for number, feed in enumerate(build(unfinished.path)):
        arrays = {input_name: np.array(value, order="C") for input_name, value in feed.items()}
        np.savez(unfinished.folder / "real" / f"{number:02}.npz", **arrays)
    unfinished.folder.rename(model.folder)
    return model


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--folder", type=Path, required=True, help="where the models are kept, and built if need be")
    parser.add_argument(
        "--models",
        nargs="+",
        choices=[*BUILDERS, *MODULES],
        default=["trained", "published", "exported"],
        metavar="NAME",
        help=f"groups ({', '.join(BUILDERS)}) or models ({', '.join(MODULES)})",
    )


def chosen_models(arguments: argparse.Namespace) -> Iterator[RealModel]:
    for choice in arguments.models:
        for name in BUILDERS.get(choice, [choice]):
            yield real_model(name, arguments.folder.absolute())
