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
