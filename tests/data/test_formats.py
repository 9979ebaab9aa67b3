import gzip
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from nnlib.common.errors import InputError
from nnlib.data import load_dataset
from tests.data.helpers import DIGITS, IMAGES, PIXELS, idx_bytes, kaggle_frame, write

FRAME = kaggle_frame()
LABEL_LAST = FRAME[[*FRAME.columns[1:], "label"]]
OPENML = LABEL_LAST.set_axis([*(f"pixel{index + 1}" for index in range(64)), "class"], axis=1)

WRITERS = {
    "kaggle.csv": lambda path: FRAME.to_csv(path, index=False),
    "label-first.csv": lambda path: FRAME.to_csv(path, index=False, header=False),
    "label-last.tra": lambda path: LABEL_LAST.to_csv(path, index=False, header=False),
    "openml.csv": lambda path: OPENML.to_csv(path, index=False),
    "index.csv": lambda path: FRAME.set_axis(np.arange(200)[::-1] * 3).to_csv(path),
    "headerless-index.csv": lambda path: FRAME.to_csv(path, header=False),
    "id.csv": lambda path: FRAME.to_csv(path, index_label="ImageId"),
    "numbered-header.csv": lambda path: LABEL_LAST.set_axis(range(65), axis=1).to_csv(path, index=False),
    "sorted-names.csv": lambda path: FRAME.sort_index(axis=1).to_csv(path, index=False),
    "scaled.csv": lambda path: (FRAME / 16).assign(label=DIGITS).to_csv(path, index=False),
    "savetxt.txt": lambda path: np.savetxt(path, FRAME),
    "savetxt-header.txt": lambda path: np.savetxt(path, FRAME, "%3d", header=" ".join(FRAME.columns)),
    "a.csv.gz": lambda path: FRAME.to_csv(path, index=False),
    "a.csv.zip": lambda path: FRAME.to_csv(path, index=False),
    "a.parquet": lambda path: FRAME.set_axis(np.arange(200) ** 2).astype({"label": "category"}).to_parquet(path),
    "keras.npz": lambda path: np.savez_compressed(
        path, x_train=IMAGES[:150], y_train=DIGITS[:150], x_test=IMAGES[150:], y_test=DIGITS[150:]
    ),
    "one-hot.npz": lambda path: np.savez(path, X=IMAGES[..., None] / 16, y=np.eye(10)[DIGITS]),
}
EXPECTED = load_dataset((PIXELS, DIGITS)).fingerprint


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_examples(name, tmp_path):
    WRITERS[name](tmp_path / name)
    dataset = load_dataset(tmp_path / name)
    assert (dataset.fingerprint, dataset.image_shape) == (EXPECTED, (8, 8))


@pytest.mark.parametrize("data", [FRAME, OPENML, pd.DataFrame(FRAME.to_numpy()), (FRAME.iloc[:, 1:], FRAME["label"])])
def test_dataframes_give_the_same_examples(data):
    assert load_dataset(data).fingerprint == EXPECTED


@pytest.mark.parametrize(("ending", "pack"), [("-idx{}-ubyte.gz", gzip.compress), (".idx{}-ubyte", bytes)])
def test_idx_files_pair_up_by_name(ending, pack, tmp_path):
    for role, rows in (("train", slice(150)), ("t10k", slice(150, None))):
        write(tmp_path / f"{role}-images{ending.format(3)}", pack(idx_bytes(IMAGES[rows])))
        write(tmp_path / f"{role}-labels{ending.format(1)}", pack(idx_bytes(DIGITS[rows])))
    files = [tmp_path / f"{role}-images{ending.format(3)}" for role in ("train", "t10k")]
    for dataset in (load_dataset(tmp_path), load_dataset(*files)):
        assert (dataset.fingerprint, len(dataset.test)) == (EXPECTED, 50)


def test_kaggles_folder_is_read_zipped_or_not(tmp_path):
    write(tmp_path / "kaggle/train.csv", FRAME.to_csv(index=False))
    write(tmp_path / "kaggle/test.csv", FRAME[:7].drop(columns="label").to_csv(index=False))
    write(tmp_path / "kaggle/sample_submission.csv", "ImageId,Label\n1,0\n")
    for source in (tmp_path / "kaggle", shutil.make_archive(tmp_path / "all", "zip", tmp_path, "kaggle")):
        dataset = load_dataset(source)
        assert dataset.fingerprint == EXPECTED
        np.testing.assert_array_equal(dataset.unlabelled.values, PIXELS[:7])


def save_pictures(folder, images, labels):
    for number, (image, label) in enumerate(zip(images, labels, strict=True)):
        (folder / str(label)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / str(label) / f"{number}.png")


def test_a_folder_of_grey_pictures_gives_the_same_examples(tmp_path):
    save_pictures(tmp_path, IMAGES[:40], DIGITS[:40])
    write(tmp_path / "3/.DS_Store", "hidden")
    order = np.argsort(DIGITS[:40], kind="stable")
    assert load_dataset(tmp_path).fingerprint == load_dataset((PIXELS[order], DIGITS[order])).fingerprint


def test_colour_pictures_of_several_sizes_in_train_and_test_folders(tmp_path):
    red, blue = np.full((2, 6, 9, 3), [[[[255, 0, 0]]], [[[0, 0, 255]]]], np.uint8)
    save_pictures(tmp_path / "train", [red, red, blue.repeat(2, axis=0), blue], ["bus", "bus", "train", "train"])
    save_pictures(tmp_path / "test", [blue.repeat(3, axis=1)], ["train"])
    dataset = load_dataset(tmp_path)
    assert (dataset.classes, dataset.image_shape, dataset.test.labels.tolist()) == (["bus", "train"], (6, 9, 3), [1])
    np.testing.assert_array_equal(dataset.test.inputs[0], blue.ravel() / 255)


@pytest.mark.parametrize(
    ("kind", "white", "suffix"), [("u2", 255, "png"), ("u2", 4095, "png"), ("u2", 65535, "tif"), ("f4", 1, "tif")]
)
def test_pictures_of_more_than_8_bits_keep_their_shades(kind, white, suffix, tmp_path):
    shades = IMAGES[:10] / 16 * np.linspace(0.05, 1, 10)[:, None, None]
    for number, image in enumerate(shades):
        (tmp_path / "ab"[number // 5]).mkdir(exist_ok=True)
        Image.fromarray((image * white).astype(kind)).save(tmp_path / "ab"[number // 5] / f"{number}.{suffix}")
    np.testing.assert_allclose(load_dataset(tmp_path, tmp_path).test.inputs, shades.reshape(10, -1), atol=0.006)


@pytest.mark.parametrize("kind", ["JPEG", "MPO", "PNG", "WEBP", "TIFF"])
def test_pictures_are_sized_upright(kind, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    for name, shade in ("a/1", 0), ("a/2", 50), ("b/1", 200), ("b/2", 250):
        image = Image.new("RGB", (12, 8), (shade,) * 3)
        frames = {"save_all": True, "append_images": [image]} if kind == "MPO" else {}
        image.save(write(tmp_path / f"{name}.jpg", b""), kind, exif=exif, **frames)
    assert load_dataset(tmp_path).image_shape[:2] == (12, 8)


def test_emnists_images_are_turned_upright(tmp_path):
    upright = np.pad(IMAGES, [(0, 0), (10, 10), (10, 10)])
    stored = upright.transpose(0, 2, 1)
    write(tmp_path / "emnist-digits-train-images-idx3-ubyte", idx_bytes(stored))
    write(tmp_path / "emnist-digits-train-labels-idx1-ubyte", idx_bytes(DIGITS))
    np.savetxt(tmp_path / "emnist-digits-test.csv", np.c_[DIGITS, stored.reshape(200, -1)], "%d", ",")
    dataset = load_dataset(tmp_path)
    for examples in (dataset.train, dataset.test):
        np.testing.assert_array_equal(examples.inputs, upright.reshape(200, -1) / 16)


def test_a_folder_with_no_clear_training_file_is_refused(tmp_path):
    write(tmp_path / "a.csv", "1,2")
    write(tmp_path / "b.csv", "1,2")
    with pytest.raises(InputError, match=r"holds 'a\.csv', 'b\.csv'"):
        load_dataset(tmp_path)
