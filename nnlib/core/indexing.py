"""Finding a tile's left-hand numbers, and those among them that are not blank.

Wide tiles skip the terms in which all four rows of a panel are zero. On handwritten digits that is most of them.
"""

import numpy as np

from nnlib.core.activations import Array, Floats
from nnlib.core.compiling import helper
from nnlib.core.panels import TERMS, four, next_four, place_of_row
from nnlib.core.tiles import ROWS, Tile


@helper
def find_places(tile: Tile, numbers: Array, is_transposed: bool, places: Array) -> None:
    """The place of each term, then of each row. The last of each is repeated, to make up fours."""
    terms, rows = (0, tile.terms), (place_of_row(tile, 0), tile.left_rows)
    (examples_at, examples), (features_at, features) = (terms, rows) if is_transposed else (rows, terms)
    for at in range(examples + ROWS):
        example = tile.first_example + min(at, examples - 1)
        places.flat[examples_at + at] = (numbers.flat[example] if numbers.size else example) * tile.example_step
    for at in range(features + ROWS):
        places.flat[features_at + at] = tile.first_feature + min(at, features - 1)


@helper
def list_terms(tile: Tile, left: Floats, places: Array, is_transposed: bool, lists: Array) -> None:
    """For each panel, list the terms that are not blank, and last in its row of `lists`, how many they are.

    The last row of `lists` marks the terms that any panel uses.
    """
    bits, terms, first, is_used = left.view(np.int32), tile.terms, tile.first_feature, lists[-1].flat
    for term in range(terms):
        is_used[term] = False
    panels = -(-tile.left_rows // ROWS)
    stagger = panels * tile.column // tile.result_step  # threads that need the same examples each fetch some
    for panel in range(panels):
        row = (panel + stagger) % panels * ROWS
        rows, listed = next_four(places, place_of_row(tile, row)), lists[row // ROWS].flat
        for term in range(terms):  # a loop of its own, which the compiler runs on vectors where terms are neighbours
            a, b, c, d = four(bits, rows, places.flat[term] if is_transposed else first + term)
            listed[term] = (a | b | c | d) & 0x7FFFFFFF != 0  # the sign aside
        for term in range(terms):
            is_used[term] |= listed[term]
        count = 0
        for term in range(terms):
            is_lit, listed[count] = listed[term], term
            count += is_lit
        for spare in range(TERMS):  # a term past the last, to make up four
            listed[count + spare] = terms
        lists[row // ROWS, -1] = count  # only now: where all terms are lit, the spares reach this far
