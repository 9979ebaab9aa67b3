import struct

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits, load_wine

PIXELS, DIGITS = (array[:200].astype(np.uint8) for array in load_digits(return_X_y=True))
IMAGES = PIXELS.reshape(-1, 8, 8)
WINE = load_wine(as_frame=True).frame


def kaggle_frame():
    frame = pd.DataFrame(PIXELS, columns=[f"pixel{index}" for index in range(64)])
    frame.insert(0, "label", DIGITS)
    return frame


def idx_bytes(array):
    return struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.tobytes()


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def shop_frame(rows=120):
    """A table with every kind of column. Members in Rye buy."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "OrderId": np.arange(rows) + 1001,
            "town": random.choice(["Ely", "Rye", "Sète", "NA"], rows),
            "postcode": random.choice(["01067", "10115", "20095"], rows),
            "member": random.random(rows) < 0.7,
            "day": pd.Timestamp("2022-01-13") + pd.to_timedelta(random.integers(0, 900, rows), "D"),
            "amount": np.where(np.arange(rows) % 9 == 4, np.nan, random.gamma(2, 400, rows).round(2)),
            "message": [f"call back, order {row}" for row in range(rows)],
        }
    )
    return frame.assign(bought=np.where(frame["member"] & (frame["town"] == "Rye"), "yes", "no"))
