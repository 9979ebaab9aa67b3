import numpy as np
import pytest
from PIL import Image, ImageDraw

from nnlib.common.errors import InputError
from nnlib.data import load_dataset
from nnlib.data.images.photographs import picture_row
from tests.data.helpers import DIGITS, IMAGES, WINE, write
from tests.models.helpers import trained

BRIGHT = (IMAGES.astype(int) * 255 // 16).astype(np.uint8)


def off_centre(image):
    canvas = Image.new("L", (240, 180))
    canvas.paste(Image.fromarray(image).resize((96, 96), Image.Resampling.BICUBIC), (130, 15))
    return canvas


def on_paper(image):
    mask = off_centre(image)
    return Image.composite(Image.new("RGB", mask.size, "navy"), Image.new("RGB", mask.size, "wheat"), mask)


def photographed(image):
    page = on_paper(image)
    ImageDraw.Draw(page).ellipse((10, 150, 13, 153), fill="black")
    shaded = np.asarray(page) * np.linspace(1, 0.65, 240)[:, None] + np.random.default_rng(0).normal(
        0, 5, (180, 240, 3)
    )
    return Image.fromarray(shaded.clip(0, 255).astype(np.uint8))


def transparent(colour):
    return lambda image: Image.merge("RGBA", [*Image.new("RGB", (240, 180), colour).split(), off_centre(image)])


SCENES = {
    "small.png": Image.fromarray,
    "inverted.png": lambda image: Image.fromarray(255 - image),
    "16-bit.png": lambda image: Image.fromarray(np.asarray(off_centre(image)).astype(np.uint16) * 257),
    "paper.jpg": on_paper,
    "photograph.jpg": photographed,
    "black-on-nothing.png": transparent("black"),
    "white-on-nothing.png": transparent("white"),
}


@pytest.mark.parametrize("name", SCENES)
def test_a_picture_is_read_as_well_as_its_row(name, digits_model, tmp_path):
    rows = []
    for image in BRIGHT[10:30]:
        SCENES[name](image).save(tmp_path / name)
        rows.append(picture_row(tmp_path / name, digits_model.preparation))
    assert np.mean(digits_model.predict(rows) == DIGITS[10:30]) >= 0.9


def test_a_photograph_is_turned_upright(digits_model, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    on_paper(BRIGHT[7]).rotate(90, expand=True).save(tmp_path / "7.jpg", exif=exif)
    assert digits_model.predict(picture_row(tmp_path / "7.jpg", digits_model.preparation)).tolist() == [7]


def test_a_fine_pen_is_framed_as_mnist_frames_its_digits(tmp_path):
    corner = np.zeros((28, 28), np.uint8)
    corner[6:26, 7:10] = corner[6:9, 7:27] = 255
    scaling = load_dataset((np.array([corner] * 20), [0, 1] * 10)).preparation
    page = Image.new("L", (900, 700), "white")
    ImageDraw.Draw(page).line([(100, 500), (100, 200), (400, 200)], fill="black", width=3)
    page.save(tmp_path / "corner.png")
    assert np.corrcoef(picture_row(tmp_path / "corner.png", scaling), corner.ravel())[0, 1] > 0.9


def test_pictures_with_no_plain_ground_are_only_resized(tmp_path):
    photographs = np.random.default_rng(0).integers(256, size=(20, 6, 9, 3), dtype=np.uint8)
    Image.fromarray(photographs[0].repeat(5, axis=0).repeat(5, axis=1)).save(tmp_path / "a.png")
    row = picture_row(tmp_path / "a.png", load_dataset((photographs, [0, 1] * 10)).preparation)
    np.testing.assert_allclose(row, photographs[0].ravel())


@pytest.mark.parametrize("zoom", [1, 10])
@pytest.mark.parametrize("squares", [[(80, 10), (255, 10)], [(255, 3), (255, 17)]], ids=["shade", "place"])
def test_a_training_picture_is_read_as_training_read_it(squares, zoom, tmp_path):
    for number in range(8):
        shade, left = squares[number // 4]
        pixels = np.zeros((28, 28), np.uint8)
        pixels[10:18, left : left + 8] = shade - number
        Image.fromarray(pixels).save(write(tmp_path / f"{number // 4}/{number}.png", b""))
    dataset = load_dataset(tmp_path, tmp_path)
    for file, inputs in zip(sorted(tmp_path.glob("*/*")), dataset.train.inputs, strict=True):
        with Image.open(file) as image:
            image.resize((28 * zoom,) * 2, Image.Resampling.NEAREST).save(tmp_path / "asked.png")
        np.testing.assert_array_equal(
            dataset.preparation.apply(picture_row(tmp_path / "asked.png", dataset.preparation)), inputs
        )


def test_a_model_of_picture_files_still_frames_a_photograph(tmp_path):
    for number, (image, digit) in enumerate(zip(BRIGHT, DIGITS, strict=True)):
        Image.fromarray(image).save(write(tmp_path / f"{digit}/{number}.png", b""))
    model = trained(load_dataset(tmp_path))
    np.testing.assert_array_equal(picture_row(tmp_path / "7/7.png", model.preparation), BRIGHT[7].ravel())
    photographed(BRIGHT[7]).save(tmp_path / "7.jpg")
    assert model.predict(picture_row(tmp_path / "7.jpg", model.preparation)).tolist() == [7]


def test_what_cannot_be_prepared_is_refused(digits, tmp_path):
    path = tmp_path / "a.png"
    Image.new("RGB", (50, 50), "white").save(path)
    with pytest.raises(InputError, match="blank"):
        picture_row(path, digits.preparation)
    with pytest.raises(InputError, match="trained on 13 numbers"):
        picture_row(path, load_dataset(WINE).preparation)
    path.write_bytes(path.read_bytes()[:60])
    with pytest.raises(InputError, match="damaged"):
        picture_row(path, digits.preparation)
