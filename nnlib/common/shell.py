"""Writing a command for the user to paste.

Within nnlib and in its record, a command is quoted as by `shlex.join`, so that a workspace can change systems.
"""

import re
import shlex
import sys
from collections.abc import Sequence
from itertools import pairwise

_BARE = re.compile(r"(?!-)[\w./:=+-]+|--?[\w-]+")
# No quoting gets these through cmd.exe and PowerShell alike. They go as &#CODE;, which a flag tells nnlib to read.
_UNQUOTABLE = re.compile(r'["“”„`\x00-\x1f]|\$(?![ )]|\Z)|%(?=[\w=])|(?<=--)%|\\\Z|&(?=#\d)')
_ESCAPED = "--escaped"


def pasteable(command: str) -> str:
    """Quoted for this system's shell. On Windows that is either of two, as there is no telling which."""
    if sys.platform != "win32":
        return command
    words = [_without_double_quotes(flag, word) for flag, word in pairwise(["", *shlex.split(command)])]
    escaped = [_UNQUOTABLE.sub(lambda letter: f"&#{ord(letter[0])};", word) for word in words]
    flags = [_ESCAPED] if escaped != words else []
    return " ".join(word if _BARE.fullmatch(word) else f'"{word}"' for word in [*escaped, *flags])


def as_meant(arguments: Sequence[str]) -> list[str]:
    """The arguments of a pasted command, with any escapes undone."""
    if _ESCAPED not in arguments:
        return list(arguments)
    return [re.sub(r"&#(\d{1,5});", lambda code: chr(int(code[1])), word) for word in arguments if word != _ESCAPED]


def _without_double_quotes(flag: str, word: str) -> str:
    """The JSON of bundles may have single ones instead."""
    is_json = flag in ("--compare", "--tune") and re.fullmatch(r"[^='\"]+=\{[^']*\}", word)
    return word.replace('"', "'") if is_json else word
