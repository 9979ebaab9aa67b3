"""An ensemble of plain MLPs on MNIST, in under five minutes on two cores.

The fixed settings did best of ten recipes on validation rows, and the epochs are as many as the time allows.
"""

from nnlib import Study

PUBLISHED = 0.9965  # Ciresan, Meier, Gambardella and Schmidhuber (2010): 784-2500-2000-1500-1000-500-10

study = Study(
    "mnist-ensemble",
    question="How far does an ensemble of plain MLPs get on MNIST?",
    data="mnist",
    tune={"weight_decay": [0.02, 0.1]},
    fixed={
        "hidden": "512x3",
        "batch_norm": True,
        "augment": "elastic",
        "label_smoothing": 0.1,
        "optimizer": "adamw",
        "beta2": 0.95,
        "learning_rate": 0.003,
        "schedule": "cosine_by_step",
        "warmup": 0.05,
        "batch_size": 256,
        "epochs": 55,
    },
    seeds=1,
    final_seeds=4,
    ensemble=True,
)

if __name__ == "__main__":
    result = study.run()
    print(result)
    print(f"The ensemble gets {result.findings.model_score:.2%}, where the best published MLP gets {PUBLISHED:.2%}.")
