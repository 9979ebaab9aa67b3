import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_rgb

from nnlib.common.colours import option_colours


def test_a_few_options_keep_their_colours_when_another_joins():
    assert option_colours("aba").items() < option_colours("abcdefg").items()


def test_many_options_lie_along_viridis():
    shades = [to_rgb(colour) for colour in option_colours(map(str, range(13))).values()]
    np.testing.assert_allclose(shades, colormaps["viridis"](np.linspace(0, 0.88, 13))[:, :3], atol=0.04)
