import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnlib.data import load_dataset
from nnlib.data.splits import share_of_rows
from tests.data.helpers import WINE, shop_frame

RANDOM = np.random.default_rng(0)
VISITS = pd.DataFrame({"subject#": np.arange(300) // 10, "x": RANDOM.normal(size=300), "label": np.arange(300) % 3})


def every_split(dataset):
    outer = [dataset.test_split(), *dataset.outer_splits()]
    return outer + [dataset.validation_split(number, train) for train, _ in outer for number in (0, 7)]


@given(st.lists(st.integers(7, 300), min_size=2, max_size=6), st.integers(0, 2**32))
def test_validation_folds_are_disjoint_and_share_out_each_class(counts, seed):
    labels = np.repeat(np.arange(len(counts)), counts)
    dataset = load_dataset((np.arange(len(labels))[:, None], labels), seed=seed)
    folds = [dataset.validation_split(number) for number in range(5)]
    assert sorted(np.concatenate([scored for _, scored in folds])) == list(range(len(dataset.train)))
    for train, scored in folds:
        assert sorted([*train, *scored]) == list(range(len(dataset.train)))
        assert np.abs(np.bincount(dataset.labels[scored]) - np.bincount(dataset.train.labels) / 5).max() < 1


@pytest.mark.parametrize("split", ["random", "ordered"])
@pytest.mark.parametrize(
    ("frame", "options", "owners"),
    [
        (VISITS, {}, VISITS["subject#"]),
        (VISITS.rename(columns={"subject#": "ward"}), {"group": "ward"}, VISITS["subject#"]),
        (pd.concat([VISITS.iloc[:75, 1:]] * 4), {}, np.arange(300) % 75),
    ],
    ids=["an id", "a stated group", "repeats"],
)
def test_rows_that_belong_together_stay_on_one_side(frame, options, owners, split):
    dataset = load_dataset(frame, split=split, folds=3, **options)
    owner = np.asarray(owners)[dataset.positions]
    assert dataset.features == 1
    for train, scored in every_split(dataset):
        assert len(train) > len(scored) > 0
        assert not set(owner[train]) & set(owner[scored])


def test_a_repeated_row_joins_its_two_groups():
    dataset = load_dataset(VISITS.assign(x=VISITS["x"].mask(VISITS.index == 299, VISITS["x"][0])))
    assert sorted(np.bincount(dataset.groups))[-2:] == [10, 20]


def test_one_huge_group_does_not_starve_its_fold_of_a_rare_class():
    x = np.where(np.arange(1000) < 300, 0, np.arange(1000))[:, None]
    labels = np.arange(1000) % 20 == 0
    labels[1:300] = False
    dataset = load_dataset((x, labels))
    assert min(dataset.labels[scored].sum() for _, scored in dataset.outer_splits()) >= 6


def test_an_ordered_split_tests_on_the_last_rows_and_validates_on_blocks():
    table, digits = load_dataset(VISITS.iloc[:, 1:], split="ordered"), load_dataset("digits")
    assert table.positions[len(table.train) :].tolist() == list(range(240, 300))
    assert table.validation_split(1).scored.tolist() == list(range(48, 96))
    assert digits.validation_split(1).scored.tolist() == list(range(240, 480))
    assert np.ptp(load_dataset("digits", split="random").validation_split(1).scored) > 1000


@pytest.mark.parametrize("seed", range(5))
def test_every_class_is_scored_or_named(seed):
    labels = ["a"] * 101 + ["b"] * 2 + ["c"] * 100 + ["d"]
    dataset = load_dataset((np.arange(204)[:, None], labels), seed=seed)
    assert (set(dataset.train.labels), set(dataset.test.labels)) == ({0, 1, 2, 3}, {0, 1, 2})
    assert "No test row has the label 'd', so it is not scored." in dataset.notes


def test_test_rows_that_repeat_training_rows_are_known():
    assert load_dataset(WINE[::2], WINE[:6]).repeats.tolist() == [True, False] * 3


def test_a_small_table_is_cross_fitted_and_other_data_on_request():
    assert [load_dataset(*data).folds for data in ([WINE], [WINE, WINE], ["digits"])] == [5, 1, 1]
    for dataset, rows in ((load_dataset(WINE), 178), (load_dataset("digits", folds=3), 1797)):
        assert sorted(np.concatenate([scored for _, scored in dataset.outer_splits()])) == list(range(rows))
    assert len({load_dataset(WINE, folds=folds).split_key for folds in (1, 3, 5)}) == 3


def test_a_folds_preparation_knows_nothing_of_its_scored_rows():
    frame = shop_frame().assign(price=np.arange(120) * 1.5)
    dataset = load_dataset(frame)
    train, scored = dataset.validation_split(0)
    alone = load_dataset(frame.iloc[dataset.positions[train]], frame.iloc[dataset.positions[scored]])
    prepared = dataset.prepared(train)
    np.testing.assert_array_equal(prepared.inputs[scored], alone.test.inputs)
    np.testing.assert_allclose([prepared.targets[train].mean(), prepared.targets[train].std()], [0, 1], atol=1e-6)


def test_pixels_share_one_matrix():
    digits = load_dataset("digits")
    assert digits.prepared(digits.validation_split(0).train).inputs is digits.standard.inputs


def test_a_row_repeated_very_often_is_the_last_to_validate():
    inputs = np.maximum(np.arange(1000), 399)[:, None]
    dataset = load_dataset((inputs, (np.arange(1000) > 900).astype(int)))
    folds = [dataset.validation_split(seed).scored for seed in range(5)]
    assert [len(fold) >= 400 for fold in folds] == [False] * 4 + [True]
    assert sorted(np.concatenate(folds)) == list(range(dataset.train_count))


@pytest.mark.parametrize("group_size", [1, 3])
def test_shares_are_nested_and_stratified_and_keep_groups_whole(group_size):
    labels, groups = np.repeat([0, 1, 2], [600, 294, 6]), 7 * (np.arange(900) // group_size)
    smaller = set()
    for share in (0.001, 0.1, 0.5, 1):
        rows = share_of_rows(labels, groups, share, np.random.default_rng(0))
        assert smaller < (smaller := set(rows))
        assert np.isin(groups, groups[rows]).sum() == len(rows)
        expected = np.maximum(share * np.bincount(labels), group_size)
        np.testing.assert_allclose(np.bincount(labels[rows]), expected, atol=group_size / 2)
