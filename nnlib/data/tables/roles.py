"""From a table to examples: each column becomes a feature, the labels, or an id that is left out."""

import re
from contextlib import suppress

from nnlib.common.errors import InputError
from nnlib.data.images.pixels import are_called_pixels, are_numbered, image_shape
from nnlib.data.labels import listed
from nnlib.data.raw import Ids, RawExamples, Schema
from nnlib.data.tables.guesses import (
    LABEL_NAMES,
    holds_classes,
    id_columns,
    label_by_name,
    label_by_values,
    named_column,
    without_remarks,
)
from nnlib.data.tables.table import Column, Table, name_key

_ROWS_TO_JUDGE_BY = 20


def table_examples(table: Table, label: str | None) -> RawExamples:
    """A table read on its own, as training data is."""
    target = None
    if table.labels is None:
        target = named_column(table, str(label)) if label is not None else label_by_name(table, table.columns)
    ids = id_columns(table, _without(table.columns, [target]))
    columns = without_remarks(_without(table.columns, ids))
    if table.labels:  # given beside the table, which may still hold them too
        columns = [column for column in columns if column.key not in LABEL_NAMES]
    elif target is None:
        target = label_by_name(table, columns) or label_by_values(table, columns)
    return _examples(table, columns, _without(columns, [target]), target, ids)


def matched_examples(table: Table, like: Schema, label: str | None, labelled: bool) -> RawExamples:
    """A test or prediction table, with its features in the training data's order."""
    features = _by_name(table, like)
    others = without_remarks(_without(table.columns, features or []))
    known = {name_key(name) for name in (like.label, label) if name}
    target = next((column for column in others if column.key in known), None)
    if target is None and (labelled or not features):
        target = label_by_name(table, others)

    if features:
        ids = id_columns(table, _without(others, [target]))
        spare = _without(others, [*ids, target])
        if target is None and len(spare) == 1 and like.label is None:
            target = spare[0]
    else:
        features = _without(others, [target])
        ids = id_columns(table, features) if table.has_header or len(features) > like.features else []
        if len(features) - len(ids) < like.features and not table.has_header:
            ids = []
        features = _without(features, ids)
        if target is None and len(features) == like.features + 1:
            target = _unnamed_label(table, features, like)
            if target and not labelled and not holds_classes(target):  # the spare one may be an id at the other end
                target = None
            features = _without(features, [target])
        like.require(len(features), table.origin)
    return _examples(table, _without(table.columns, ids), features, target if labelled else None, ids)


def _by_name(table: Table, like: Schema) -> list[Column] | None:
    """The training data's features, or None where they go by position."""
    if not (like.columns and table.has_header):
        return None
    by_key = {column.key: column for column in table.columns}
    missing = [name for name in like.columns if name_key(name) not in by_key]
    if not missing:
        keys = [column.key for column in table.columns if column.key]
        if len(set(keys)) < len(keys):
            raise InputError(f"{table.origin} has columns of the same name, so its features cannot be matched by name.")
        return [by_key[name_key(name)] for name in like.columns]
    # Kaggle's pixel0 is OpenML's pixel1, and x1, x2, ... say nothing about what other names mean.
    if like.shape or (len(missing) == len(like.columns) > 1 and are_numbered(like.columns)):
        return None
    raise InputError(
        f"{table.origin} lacks {len(missing):,} of the training data's {like.features:,} features: {listed(missing)}."
    )


def _unnamed_label(table: Table, columns: list[Column], like: Schema) -> Column | None:
    """The spare column: where training had its labels, unless there are enough rows to show otherwise."""
    usual = None if like.label_at is None else columns[like.label_at]
    if usual is None or (like.shape and len(table) >= _ROWS_TO_JUDGE_BY):
        with suppress(InputError):
            return label_by_values(table, columns) or usual
    return usual


def _examples(
    table: Table, columns: list[Column], features: list[Column], target: Column | None, ids: list[Column]
) -> RawExamples:
    if are_called_pixels([column.key for column in features]):  # pixel10 may have been sorted before pixel2
        features = sorted(features, key=lambda column: [(len(n), n) for n in re.findall(r"\d+", column.key)])
    values = table.values(features)
    keys = {column.key for column in features}
    names = tuple(column.name or "" for column in features) if all(keys) and len(keys) == len(features) else None
    schema = Schema(
        features=len(features),
        shape=image_shape(values, [column.name for column in features if column.name]),
        columns=names,
        label=target.name if target else None,
        label_at=next((end for end in (0, -1) if columns[end] is target), None),
    )
    labels = table.labels or (table.labels_in(target) if target and not target.is_empty else None)
    notes = list(table.notes)
    if target and labels:
        notes.append(f"The labels of {table.origin} are in {target}.")
    if left_out := _without(table.columns, [*features, target]):
        notes.append(f"Left out of {table.origin}, as not features: {', '.join(map(str, left_out[:10]))}.")
    return RawExamples(table.origin, values, labels, schema, _own_ids(ids), tuple(notes))


def _own_ids(ids: list[Column]) -> Ids | None:
    """An id that a submission should repeat. A DataFrame's index is none."""
    for column in ids:
        if column.name and column.key and not column.key.startswith(("index", "level")):
            texts, codes = column.spellings
            return Ids(column.name, [texts[code].strip() for code in codes])
    return None


def _without(columns: list[Column], unwanted: list[Column] | list[Column | None]) -> list[Column]:
    excluded = set(unwanted)
    return [column for column in columns if column not in excluded]
