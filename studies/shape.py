"""The same twenty neurons in one, two, four or five layers."""

from nnlib import Range, Study

study = Study(
    "shape",
    question="Twenty hidden neurons: one wide layer, or several narrow ones?",
    data="digits",
    compare={"hidden": ["20x1", "10x2", "5x4", "4x5"]},
    tune={"activation": ["sigmoid", "tanh", "isru", "hardtanh"], "learning_rate": Range(0.01, 0.1, points=10)},
    fixed={"optimizer": "sgd", "batch_size": 8, "epochs": 60},
    seeds=5,
)

if __name__ == "__main__":
    study.main()
