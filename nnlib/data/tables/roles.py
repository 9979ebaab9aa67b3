"""A training table: each column becomes a feature, the label or the group, or is left out."""

import re
from dataclasses import replace

from nnlib.common.errors import InputError
from nnlib.data.images.pixels import are_called_pixels, image_shape
from nnlib.data.options import DataOptions
from nnlib.data.raw import ColumnSummary, RawExamples, Schema
from nnlib.data.tables.column import Column, name_key
from nnlib.data.tables.features import date_order, feature_values
from nnlib.data.tables.ids import group_column, groups_in, id_columns, is_coded_category, submission_id, without_remarks
from nnlib.data.tables.label_column import LABEL_NAMES, label_by_absence, label_by_name, label_by_values
from nnlib.data.tables.table import Table, without

KINDS = ("number", "category", "date")


def table_examples(table: Table, options: DataOptions, test: Table | None = None) -> RawExamples:
    roles, ids = _roles(table, options, test)
    features = in_pixel_order([column for column, role in roles.items() if role in KINDS])
    if not features:
        raise InputError(f"{table.origin} has no columns of features. To keep one that was left out, use --category.")
    label, group = (next((c for c, role in roles.items() if role == wanted), None) for wanted in ("label", "group"))
    kept = [column for column, role in roles.items() if role in (*KINDS, "label")]
    names = [column.name for column in features if column.key and column.name]
    own_id = submission_id(without(ids, [group]))
    schema = Schema(
        features=len(features),
        kinds=None if names and are_called_pixels(names) else tuple(roles[column] for column in features),
        columns=tuple(names) if len(set(names)) == len(features) else None,
        label=label.name if label else table.labels.name if table.labels else None,
        label_at=next((end for end in (0, -1) if kept[end] is label), None),
        id=own_id.name if own_id else None,
        group=group.name if group else None,
        roles=tuple(roles.values()),
        decimal_mark=table.mark,
        date_order=date_order([column for column in features if roles[column] == "date"]),
    )
    values, categories = feature_values(table, features, schema)
    if schema.is_numeric and (shape := image_shape(values, names)):
        schema = replace(schema, shape=shape, kinds=None)
    else:
        schema = replace(schema, kinds=schema.kinds or ("number",) * len(features))

    notes = [*table.notes, *[f"The labels of {table.origin} are in {label}."] * bool(label)]
    if left_out := [str(column) for column, role in roles.items() if role == "left out"]:
        notes.append(f"Left out of {table.origin}, as not features: {', '.join(left_out[:10])}.")
    if group:
        notes.append(f"Rows with the same value in {group} stay on one side of every split.")
    return RawExamples(
        origin=table.origin,
        values=values,
        labels=table.labels_in(label) if label and label.kind != "empty" else table.labels,
        schema=schema,
        notes=tuple(notes),
        categories=categories,
        groups=groups_in(group) if group else None,
        columns=[_summary(column, role, bool(schema.shape)) for column, role in roles.items()],
    )


def in_pixel_order(columns: list[Column]) -> list[Column]:
    """pixel10 may have been sorted before pixel2."""
    if not are_called_pixels([column.key for column in columns]):
        return columns
    return sorted(columns, key=lambda column: [(len(n), n) for n in re.findall(r"\d+", column.key)])


def _roles(table: Table, options: DataOptions, test: Table | None) -> tuple[dict[Column, str], list[Column]]:
    """Each column's role, and the columns that are ids."""
    columns, roles = table.used_columns(), _stated_roles(table, options)
    undecided = without(columns, list(roles))
    ids = id_columns(table, [column for column in undecided if column.key not in LABEL_NAMES])
    codes = [column for column in ids if is_coded_category(column)]
    ids = without(ids, codes)
    others = without_remarks(without(undecided, ids))
    if table.labels:  # given beside the table, which may still hold them too
        others = [c for c in others if not c.key or c.key not in {*LABEL_NAMES, name_key(table.labels.name or "")}]
    elif "label" not in roles.values():
        label = (
            (label_by_absence(table, others, test) if test else None)
            or label_by_name(table, others)
            or label_by_values(table, [column for column in others if column.kind in KINDS])
        )
        if label is None and len(ids) == len(others) == 1 and ids[0].kind == "number" and not table.has_header:
            label, others, ids = others[0], ids, []  # y against x
        roles |= {label: "label"} if label else {}
    if "group" not in roles.values() and (group := group_column(ids, options.split == "ordered")):
        roles[group] = "group"
    kinds = {column: "category" if column in codes else column.kind for column in others if column.kind in KINDS}
    return {column: roles.get(column) or kinds.get(column, "left out") for column in columns}, ids


def _stated_roles(table: Table, options: DataOptions) -> dict[Column, str]:
    stated = [("left out", name) for name in options.drop] + [("category", name) for name in options.category]
    stated += [("group", options.group), ("label", None if table.labels else options.label)]  # type: ignore[list-item]
    roles: dict[Column, str] = {}
    for role, name in stated:
        if name is not None and roles.setdefault(column := table.column(str(name)), role) != role:
            raise InputError(f"{table.origin}: {column} is given two roles, {roles[column]} and {role}. Give it one.")
    return roles


def _summary(column: Column, role: str, is_image: bool) -> ColumnSummary:
    name = column.name or str(column.position)
    if is_image and role == "number":
        return ColumnSummary(name, role, 0, [])
    gaps = column.where("^$") if role == "category" else column.gaps
    cells = dict.fromkeys(column.cell(row) for row in (~gaps).nonzero()[0][:20].tolist())
    return ColumnSummary(name, role, int(gaps.sum()), list(cells)[:3])
