"""The twin of reading distorted images."""

from typing import Any

import numpy as np

from nnlib.core import augment
from nnlib.engine.extensions.compiling import twin_of
from nnlib.engine.extensions.matrices import WORKSPACE, cast, new, part_of, run
from nnlib.engine.extensions.vectors import LANES, load, store
from nnlib.engine.sizes import SCRATCH

_PIXELS = 256  # at a time


@twin_of(augment.resample)
def resample(images: Any, points: Any, height: int, width: int) -> Any:
    out = new(images, images.rows, images.columns)
    return run(cast(out.home, WORKSPACE).resample, 5 * out.rows * out.columns, out, images, points, points, width)


def resample_images(address: int, part: int, parts: int) -> None:
    """Only fetching the four pixels around a point is done number by number."""
    task = cast(address, WORKSPACE)
    pixels, width, scratch = task.b.columns // 2, task.option, task.scratch + part * SCRATCH
    height, channels = pixels // width, task.a.columns // pixels
    downs, acrosses, corners, around = scratch, scratch + _PIXELS, scratch + 2 * _PIXELS, scratch + 3 * _PIXELS
    beside, beneath = channels * (width > 1), width * channels * (height > 1)
    start, end = part_of(task.a.rows, 1, part, parts)
    for row in range(start, end):
        ys, image, out = (
            task.b.data + 2 * row * pixels,
            task.a.data + row * task.a.columns,
            task.out.data + row * task.a.columns,
        )
        for first in range(0, pixels, _PIXELS):
            count = min(_PIXELS, pixels - first)
            for at in range(0, count, LANES):
                y = np.minimum(np.maximum(load(ys + (first + at), LANES), 0), height - 1)
                x = np.minimum(np.maximum(load(ys + (pixels + first + at), LANES), 0), width - 1)
                top, left = np.floor(np.minimum(y, max(height - 2, 0))), np.floor(np.minimum(x, max(width - 2, 0)))
                store(downs + at, y - top, LANES)
                store(acrosses + at, x - left, LANES)
                store(corners + at, top * width + left, LANES)
            for channel in range(channels):
                for at in range(count):
                    corner = image + (int(corners[at]) * channels + channel)
                    around[at], around[_PIXELS + at] = corner[0], corner[beside]
                    around[2 * _PIXELS + at], around[3 * _PIXELS + at] = corner[beneath], corner[beneath + beside]
                for at in range(0, count, LANES):
                    across, near = load(acrosses + at, LANES), around + at
                    upper = augment.blend(load(near, LANES), load(near + _PIXELS, LANES), across)
                    lower = augment.blend(load(near + 2 * _PIXELS, LANES), load(near + 3 * _PIXELS, LANES), across)
                    store(
                        near if channels > 1 else out + (first + at),
                        augment.blend(upper, lower, load(downs + at, LANES)),
                        count - at,
                    )
                for at in range(count if channels > 1 else 0):
                    out[(first + at) * channels + channel] = around[at]
