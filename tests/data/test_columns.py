import numpy as np
import pandas as pd
import pytest
from scipy.stats import median_abs_deviation

from nnlib.common.errors import InputError
from nnlib.data import load_dataset
from nnlib.data.summary import summarise
from tests.data.helpers import WINE, shop_frame, write

SHOP = shop_frame()
ROLES = ["left out", "category", "category", "category", "date", "number", "left out", "label"]
WRITERS = {
    "plain.csv": lambda path: SHOP.to_csv(path, index=False),
    "german.csv": lambda path: SHOP.to_csv(path, sep=";", decimal=",", date_format="%d.%m.%Y", encoding="cp1252"),
    "american.csv": lambda path: SHOP.to_csv(path, date_format="%m/%d/%y 12:00 AM", na_rep="?"),
    "british.txt": lambda path: SHOP.to_csv(path, sep="\t", date_format="%d %B %Y", na_rep=" ", encoding="utf-16"),
    "no-header.csv": lambda path: SHOP.to_csv(path, index=False, header=False, na_rep="NA"),
    "shop.parquet": SHOP.to_parquet,
    "shop.xlsx": lambda path: SHOP.to_excel(path, index=False, startrow=2, startcol=1),
}


def test_each_column_gets_its_role():
    summary = summarise(SHOP, label="bought")
    assert summary["columns"] == dict(zip(SHOP, ROLES, strict=True))
    assert (summary["gaps"], summary["task"]) == ({"amount": 13}, "classification")
    corrected = summarise(SHOP, label="bought", drop=["town", "5"], category="message")["columns"]
    assert [corrected[name] for name in ("town", "day", "message")] == ["left out", "left out", "category"]


@pytest.mark.parametrize("name", WRITERS)
def test_a_mixed_table_reads_the_same_in_every_form(name, tmp_path):
    WRITERS[name](tmp_path / name)
    assert load_dataset(tmp_path / name, label="last").split_key == load_dataset(SHOP, label="last").split_key


def test_pandas_own_types_are_read():
    typed = SHOP.convert_dtypes().astype({"town": "category", "bought": "category", "member": object})
    assert typed["amount"][4] is pd.NA
    assert load_dataset(typed, label="bought").fingerprint == load_dataset(SHOP, label="bought").fingerprint
    assert summarise(WINE.astype({"magnesium": "category"}))["columns"]["magnesium"] == "category"
    assert load_dataset((SHOP, SHOP["bought"])).fingerprint == load_dataset(SHOP, label="bought").fingerprint


@pytest.mark.parametrize(
    ("cells", "role"),
    [
        (["0", "1", "2", "3+"] * 30, "category"),
        ([f"PC {n}" if n % 4 == 0 else str(n * 7) for n in range(120)], "left out"),
        ([f"{n / 8}%" for n in range(120)], "number"),
        ([""] * 120, "left out"),
        (["", "NA"] * 60, "left out"),
        (["None", "Not sure"] * 60, "category"),
        ([f"Room {1000 + n % 3}" for n in range(120)], "category"),
    ],
)
def test_columns_between_numbers_and_words(cells, role):
    assert summarise(SHOP.assign(odd=cells), label="bought")["columns"]["odd"] == role


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("Sunday, March 31, 2024", "2024-03-31"),
        ("Sun, 31 Mar 2024 14:05:00 GMT", "2024-03-31 14:05"),
        ("Mar 2024", "2024-03-01"),
        ("2024/03", "2024-03-01"),
        ("2:05 PM", "1970-01-01 14:05"),
        ("14:05:30", "1970-01-01 14:05:30"),
    ],
)
def test_weekdays_months_and_times_of_day_are_dates(cell, moment):
    days = load_dataset(WINE.assign(when=cell)).raw.values[0, -1]
    assert 86_400 * days == pytest.approx(pd.Timestamp(moment).timestamp(), abs=0.01)


def test_an_accountants_negative_numbers_are_read():
    cells = {"(1,200.50)": -1200.5, "$ (3)": -3, "($4.5)": -4.5, "(5%)": -0.05, "7.25-": -7.25, "-1e-2": -0.01, "8": 8}
    frame = WINE.assign(profit=np.resize(list(cells), len(WINE)))
    assert list(load_dataset(frame, frame).raw.values[:7, -1]) == list(cells.values())


def test_first_rows_with_gaps_are_no_title(tmp_path):
    rows = "Ely,red,,1,a\nRye,,,2,b\n" + "Ely,red,big,3,a\nRye,blue,small,4,b\n" * 10
    assert summarise(write(tmp_path / "t.csv", rows), label="last")["rows"] == 22


def test_a_small_table_of_few_groups_is_cross_fitted_group_by_group():
    dataset = load_dataset(SHOP, label="bought", group="postcode")
    scored = [set(SHOP["postcode"][dataset.positions[split.scored]]) for split in dataset.outer_splits()]
    assert sorted(map(sorted, scored)) == [["01067"], ["10115"], ["20095"]]


def test_postcodes_are_categories_without_a_leading_zero_too():
    assert summarise(WINE.assign(zip_code=[10115, 80331] * 89))["columns"]["zip_code"] == "category"


def test_numbers_are_scaled_robustly_on_the_training_rows_alone():
    train, test = WINE[1:160:2], WINE[::2]
    known, asked = train["flavanoids"].to_numpy(), test["flavanoids"].to_numpy()
    others = known[known != np.median(known)]
    z = (asked - np.median(known)) / (2 * median_abs_deviation(others, center=lambda *_, **__: np.median(known)))
    np.testing.assert_allclose(load_dataset(train, test).test.inputs[:, 6], z / np.sqrt(1 + (z / 3) ** 2), atol=1e-6)


@pytest.mark.parametrize("stray", [-9999, 3e38, -1e308])
def test_neither_a_stray_value_nor_a_large_offset_flattens_a_column(stray):
    spoilt = WINE.assign(alcohol=1.7e9 + WINE["alcohol"])
    spoilt.loc[[3, 90], "alcohol"] = stray
    clean, inputs = (load_dataset(frame, frame).test.inputs[:, 0] for frame in (WINE, spoilt))
    np.testing.assert_allclose(np.delete(inputs, [3, 90]), np.delete(clean, [3, 90]), atol=0.1)
    assert np.abs(inputs).max() <= 3.001


def test_a_gap_is_filled_and_marked_and_rare_values_are_pooled():
    train = pd.DataFrame({"x": [1, 2, 3, None], "kind": ["a", "a", "NA", "NA"], "label": [0, 1, 0, 1]})
    train.loc[4] = [2, "rare", 0]
    test = pd.DataFrame({"x": [None, 2], "kind": ["new", "NA"], "label": [0, 1]})
    assert load_dataset(train, test).test.inputs.tolist() == [[0, 1, 0, 0, 1], [0, 0, 1, 0, 0]]


def test_many_different_words_do_not_become_many_inputs():
    words = [f"w{n % 3000}" for n in range(9000)] + [f"w{n % 100}" for n in range(9000)]
    assert load_dataset(pd.DataFrame({"word": words, "label": [0, 1] * 9000})).features == 65


@pytest.mark.parametrize(("last", "classes"), [("Total,60", ["a", "b"]), ("Total,2", ["a", "b", "Total"])])
def test_a_total_is_no_class_unless_it_adds_nothing_up(last, classes, tmp_path):
    assert load_dataset(write(tmp_path / "t.csv", "label,x\n" + "a,1\nb,2\n" * 20 + last)).classes == classes


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_excels_encodings_are_read(encoding, tmp_path):
    assert load_dataset(write(tmp_path / "t.csv", "x,label\n1,€\n2,é\n3,€\n4,é".encode(encoding))).classes == ["é", "€"]


def test_a_table_of_words_alone(tmp_path):
    words = SHOP[["town", "member", "bought"]]
    paths = [write(tmp_path / f"{header}.csv", words.to_csv(index=False, header=header)) for header in (True, False)]
    assert {load_dataset(path, label="last").fingerprint for path in paths} == {
        load_dataset(words, label="3").fingerprint
    }


def test_the_label_is_the_column_that_the_test_file_lacks():
    dataset = load_dataset(SHOP, SHOP.drop(columns="member"))
    assert (dataset.classes, dataset.unlabelled.ids.name) == (["False", "True"], "OrderId")
    assert load_dataset(SHOP, SHOP.assign(bought="")).classes == ["no", "yes"]
    named = SHOP.rename(columns={"bought": "Churn"})
    assert load_dataset(named, named.assign(amount="")).classes == ["no", "yes"]


def test_where_two_labels_are_plausible_the_likelier_is_named_first():
    shells = WINE.iloc[:, :3].assign(rings=WINE["magnesium"] // 4)
    shells.insert(0, "sex", ["M", "F"] * 89)
    with pytest.raises(InputError, match="it could be 'rings', 'sex'"):
        load_dataset(shells)
    with pytest.raises(InputError, match="it could be 'house_value', 'income', 'sex'"):
        load_dataset(WINE[["ash", "hue"]].set_axis(["income", "house_value"], axis=1).assign(sex=shells["sex"]))


def test_a_test_label_with_a_full_stop_is_the_training_label():
    dataset = load_dataset(SHOP, SHOP.assign(bought=SHOP["bought"] + "."), label="bought")
    np.testing.assert_array_equal(dataset.test.labels, dataset.train.labels)


@pytest.mark.parametrize(
    ("labels", "task"),
    [
        (WINE["alcohol"], "regression"),
        (WINE["proline"], "regression"),
        (WINE["magnesium"], "regression"),
        (np.arange(178) % 26, "classification"),
        *((pd.Series(np.arange(178) % 26, name=name), "classification") for name in ("letter", "class_id", "stage")),
        *((pd.Series(np.arange(178) % 26, name=name), "regression") for name in ("Age", "digital_sales", "class size")),
        (WINE["target"] * 10 + 3, "classification"),
    ],
)
def test_a_measurement_is_taken_for_one_unless_the_task_is_given(labels, task):
    data = (WINE[["ash", "hue"]], labels)
    assert load_dataset(data).task == task
    dataset = load_dataset(data, data, task="regression")
    assert (dataset.classes, dataset.test.labels.tolist()) == ([], list(labels))


def test_a_missing_measurement_is_refused_by_row():
    with pytest.raises(InputError, match=r"row 5, column 6 \('amount'\): the label is missing"):
        load_dataset(SHOP, label="amount")


def with_label(column, value):
    return WINE[["ash", "hue"]].assign(target=WINE[column].mask(WINE.index.isin([4, 90]), value))


@pytest.mark.parametrize(("column", "code"), [("alcohol", -9999), ("alcohol", 999.9), ("proline", -999)])
def test_a_code_for_a_missing_measurement_is_refused_by_row(column, code):
    with pytest.raises(InputError, match=rf"row 5, column 3 .*the label {code} \(in 2 rows\).*missing"):
        load_dataset(with_label(column, code))


@pytest.mark.parametrize(("value", "is_far"), [(104_500, True), (999, False), (3000, False)])
def test_a_far_measurement_is_kept_and_named(value, is_far):
    dataset = load_dataset(with_label("proline", value))
    assert value in dataset.labels
    assert any(f"row 5, column 3 ('target'): the label {value} " in note for note in dataset.notes) == is_far


def test_a_category_typed_in_another_case_is_the_same_value():
    clean = WINE[["ash", "target"]].assign(
        sex=["Male", "Female"] * 89, genes=["AA", "Aa", "aa", "aa"] * 44 + ["aa"] * 2
    )
    typed = clean.assign(sex=["MALE", "female"] * 10 + ["Male", "Female"] * 79)
    expected, found = (load_dataset(one, one).train.inputs for one in (clean, typed))
    assert found.shape[1] == 1 + 2 + 3
    np.testing.assert_array_equal(found, expected)
