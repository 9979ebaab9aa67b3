"""Keeping the passwords in storage and tracking addresses out of everything that is shown or recorded."""

import re

# People paste passwords unescaped. One runs to the address's last "@" or, if it holds spaces, to the next "@" on
# the line that is not a revision's, as in "shape@2". A port, a database and a query are no password.
_AFTER_USER = r"(?P<user>://[^\s:/]*:)(?!\d+/\w*\?\w+=)(?:\S*|(?:(?!://)[^@\n])*(?!@\d+\b(?!\.\d)))(?=@)"
_IN_QUERY = r"(?P<field>[?&;][\w.-]{0,40}(?:password|passwd|pwd|secret|token)=)[^&\s]*"
_PASSWORD = re.compile(f"{_AFTER_USER}|{_IN_QUERY}", re.IGNORECASE)


def without_passwords(url: str) -> str:
    """The address to use where the password comes from elsewhere, such as PGPASSWORD."""
    return re.sub(r"(?<=[?&;])[\w.-]*=\*\*\*&?", "", hide_passwords(url).replace(":***@", "@")).rstrip("?&;")


def hide_passwords(text: str) -> str:
    """`text` with *** for the password of every URL in it. Where in doubt, it hides more."""
    return _PASSWORD.sub(r"\g<user>\g<field>***", text)
