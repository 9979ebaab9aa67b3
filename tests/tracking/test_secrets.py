from string import printable

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nnlib.common.passwords import hide_passwords


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        ("postgresql://ann:s3cret@db:5432/runs", "postgresql://ann:***@db:5432/runs"),
        ("cannot reach 'http://ann:p@ss/w#r?d:@host/x'.", "cannot reach 'http://ann:***@host/x'."),
        ("postgresql://ann@corp:two words@10.0.0.1/runs", "postgresql://ann@corp:***@10.0.0.1/runs"),
        ("redis://:s3cret@host and http://bo:other@host", "redis://:***@host and http://bo:***@host"),
        ("postgresql://db:5432/runs?user=ann&password=p@ss&x=1", "postgresql://db:5432/runs?user=ann&password=***&x=1"),
        ("postgresql://ann:one@db/runs?sslPassword=two failed", "postgresql://ann:***@db/runs?sslPassword=*** failed"),
    ],
)
def test_passwords_are_hidden(text, hidden):
    assert hide_passwords(text) == hidden


@pytest.mark.parametrize(
    "text", ["http://127.0.0.1:5000 has no shape@2", "postgresql://ann@db/runs", "sqlite:///C:/a b/mlflow.db", "a:b@c"]
)
def test_other_text_is_kept(text):
    assert hide_passwords(text) == text


@settings(derandomize=True, database=None)
@given(st.text(printable.strip() + "é", min_size=1))
def test_any_password_is_hidden(password):
    assert hide_passwords(f"at postgresql://ann:{password}@db/runs, now") == "at postgresql://ann:***@db/runs, now"
