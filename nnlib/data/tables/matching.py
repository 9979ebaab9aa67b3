"""A table to test on or to predict, read as the training table was."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from nnlib.common.errors import InputError
from nnlib.data.images.pixels import are_numbered
from nnlib.data.labels import listed
from nnlib.data.raw import RawExamples, Schema
from nnlib.data.tables.column import Column, name_key
from nnlib.data.tables.features import date_order, feature_values
from nnlib.data.tables.ids import groups_in, id_columns, ids_in, submission_id, without_remarks
from nnlib.data.tables.label_column import LABEL_NAMES, holds_classes, label_by_name, label_by_values
from nnlib.data.tables.numbers import EITHER_WAY
from nnlib.data.tables.roles import KINDS, in_pixel_order
from nnlib.data.tables.table import Table, without

_ROWS_TO_JUDGE_BY = 20


def matched_examples(table: Table, like: Schema, labelled: bool) -> RawExamples:
    """With its features in the training data's order. Prediction passes over any labels: `labelled=False`."""
    if table.mark is None:
        table = table.with_mark(like.decimal_mark)
    features, label = _by_name(table, like) or _by_role(table, like) or _by_position(table, like, labelled)
    if labelled:  # a test file may have been saved elsewhere, and can show it
        dates = [column for column, kind in zip(features, like.kinds or (), strict=False) if kind == "date"]
        like = replace(like, date_order=date_order(dates) or like.date_order)
    elif (like.kinds or like.decimal_mark) and not table.is_mark_known:
        _require_clear_numbers(table, features, like)
    values, categories = feature_values(table, features, like)

    others = without(table.columns, [*features, label])
    by_name = {column.key: column for column in others if column.key}
    labels = table.labels or (table.labels_in(label) if labelled and label and label.kind != "empty" else None)
    own_id = None if labels else by_name.get(name_key(like.id or "")) or submission_id(id_columns(table, others))
    group = by_name.get(name_key(like.group or "")) if labels else None
    raw = RawExamples(
        origin=table.origin,
        values=values,
        labels=labels,
        schema=like,
        ids=ids_in(own_id) if own_id else None,
        notes=(*table.notes, *[f"The labels of {table.origin} are in {label}."] * bool(label and labels)),
        categories=categories,
        groups=groups_in(group) if group else None,
    )
    is_counted = not (labels or own_id) and like.kinds
    return _with_empty_rows(raw, table) if is_counted else raw


def _with_empty_rows(raw: RawExamples, table: Table) -> RawExamples:
    """Rows with no id are known by their place, so an empty one among them stays, as a row of gaps."""
    if not (places := [above for above in table.empty_rows if above < len(table)]):
        return raw
    categories = {feature: list(dict.fromkeys([*names, ""])) for feature, names in raw.categories.items()}
    gaps = [categories[at].index("") if at in categories else np.nan for at in range(raw.schema.features)]
    note = (
        f"The empty rows within {table.origin} ({len(places):,}, the first as number {places[0] + 1:,}) are predicted "
        "too, as rows of gaps, so that the others keep their places."
    )
    values = np.insert(raw.values.astype(np.float64), places, gaps, axis=0)
    return replace(raw, values=values, categories=categories, notes=(*raw.notes, note))


def _by_name(table: Table, like: Schema) -> tuple[list[Column], Column | None] | None:
    """The features and the label, or None where they go by position."""
    if not (like.columns and table.has_header):
        return None
    named: dict[str, list[Column]] = {}
    for column in table.columns:
        named.setdefault(column.key, []).append(column)
    found = {name: named.get(name_key(name), []) for name in like.columns}
    if missing := [name for name in like.columns if not found[name]]:
        # Kaggle's pixel0 is OpenML's pixel1, and x1, x2, ... say nothing about what other names mean.
        if like.shape or (len(missing) == len(like.columns) > 1 and are_numbered(like.columns)):
            return None
        raise InputError(
            f"{table.origin} lacks {len(missing):,} of the training data's {like.features:,} features: "
            f"{listed(missing)}."
        )
    each = [[column for column in alike if column.name == name] or alike for name, alike in found.items()]
    features = [alike[0] for alike in each]
    if max(map(len, each)) > 1 or len(set(features)) < len(features):
        raise InputError(f"{table.origin} has columns of the same name, so its features cannot be matched by name.")
    others = without_remarks(without(table.used_columns(), features))
    label = _named_label(others, like)
    if label is None and like.label is None and len(spare := without(others, id_columns(table, others))) == 1:
        label = spare[0]
    return features, label


def _by_role(table: Table, like: Schema) -> tuple[list[Column], Column | None] | None:
    """Where training left columns out, a file that is laid out like the training file, with or without the label."""
    if like.shape or not like.roles or len(like.roles) <= like.features + 1:
        return None
    columns = _without_margins(table, len(like.roles) - 1)
    for roles in (like.roles, [role for role in like.roles if role != "label"]):
        if len(columns) == len(roles):
            features = [column for column, role in zip(columns, roles, strict=True) if role in KINDS]
            return features, columns[roles.index("label")] if "label" in roles else None
    return None


def _by_position(table: Table, like: Schema, labelled: bool) -> tuple[list[Column], Column | None]:
    columns = without_remarks(_without_margins(table, like.features))
    if len(columns) > like.features + 1:
        columns = without_remarks(table.used_columns())
    label = _named_label(columns, like) or (label_by_name(table, columns) if len(columns) > like.features else None)
    features = without(columns, [label])
    ids = id_columns(table, features) if table.has_header or len(features) > like.features else []
    if len(features) - len(ids) >= like.features or (table.has_header and like.is_numeric):
        features = without(features, ids)
    if label is None and len(features) == like.features + 1:
        label = _unnamed_label(table, features, like)
        if label and not labelled and like.is_numeric and label.is_whole and not holds_classes(label):
            label = None  # the spare column may be an id at the other end
        features = without(features, [label])
    like.require(len(features), table.origin)
    return in_pixel_order(features), label


def _without_margins(table: Table, least: int) -> list[Column]:
    """An empty column is a feature that is missing throughout, unless it stands at the side and can be spared."""
    columns = list(table.columns)
    for side in (-1, 0):
        while len(columns) > least and not columns[side].key and columns[side].kind == "empty":
            del columns[side]
    return columns


def _named_label(columns: list[Column], like: Schema) -> Column | None:
    named = [column for column in columns if column.key and column.key == name_key(like.label or "")]
    return next(iter(named or [column for column in columns if column.key in LABEL_NAMES]), None)


def _unnamed_label(table: Table, columns: list[Column], like: Schema) -> Column | None:
    """The spare column: where training had its labels, unless there are enough rows to show otherwise."""
    if like.kinds and like.roles and len(like.roles) == len(columns) and "label" in like.roles:
        return columns[like.roles.index("label")]
    usual = None if like.label_at is None else columns[like.label_at]
    if usual is None or (like.shape and len(table) >= _ROWS_TO_JUDGE_BY):
        with suppress(InputError):
            return label_by_values(table, columns) or usual
    return usual


def _require_clear_numbers(table: Table, features: list[Column], like: Schema) -> None:
    """Alone, 1.065 is read as in training. Other rows must not change that, so here it is refused."""
    if table.mark in (None, mark := like.decimal_mark or "."):
        return
    for column, kind in zip(features, like.kinds or ["number"] * len(features), strict=True):
        if kind == "number" and column.is_written and (is_unclear := column.where(EITHER_WAY)).any():
            row = int(is_unclear.argmax())
            raise InputError(
                f"{table.locate(row, column)}: {column.cell(row)!r} is unclear, since this file's decimal mark is "
                f"{table.mark!r} and the training file's {mark!r}. Save it with {mark!r}, or as .xlsx."
            )
