"""The `key: value` blocks at the top of a file.

They only look like YAML: clients write `globs: *.ts,*.tsx`, and descriptions with colons in them.
"""

import re

_FIELD = re.compile(r"\s*([A-Za-z_][\w-]*):(?:\s+(.*))?")
_QUOTED = re.compile(r"""(["'])(.*)\1""")


def split(lines: list[str]) -> tuple[dict[str, str], int]:
    """The fields of all blocks, with keys in lower case, and how many lines the blocks take."""
    fields: dict[str, str] = {}
    taken = 0
    while block := _block(lines, taken):
        found, end = block
        # Further down, `Rule: ...` between two horizontal rules is text.
        if taken and not all(key[0].islower() for key in found):
            break
        for key, value in found.items():
            values = dict.fromkeys(filter(None, (fields.get(key.lower()), _unquoted(value))))
            fields[key.lower()] = ", ".join(values)
        taken = end
    return fields, taken


def _block(lines: list[str], start: int) -> tuple[dict[str, str], int] | None:
    """The fields of the block that comes next from line `start`, and where it ends, if one does."""
    while start < len(lines) and not lines[start].strip():
        start += 1
    if start == len(lines) or lines[start].strip() != "---":
        return None
    fields: dict[str, str] = {}
    key, folded = "", False
    for number in range(start + 1, len(lines)):
        line = lines[number].rstrip()
        indented = line.startswith((" ", "\t"))
        if line == "---":
            return fields, number + 1
        if not line:
            continue
        if (field := _FIELD.fullmatch(line)) and not (indented and folded):
            key, value = field[1], field[2] or ""
            folded = bool(re.fullmatch("[|>][+-]?", value))
            fields[key] = "" if folded else value
        elif key and line.lstrip().startswith("- ") and not folded:
            item = _unquoted(line.lstrip()[2:])
            fields[key] = f"{fields[key]}, {item}" if fields[key] else item
        elif key and (indented or line == "]"):
            fields[key] += f" {line.strip()}"
        elif key and line.startswith("#"):
            fields["#"] = line
        else:
            return None
    return None


def _unquoted(value: str) -> str:
    value = value.strip()
    if value.startswith("[") and value.endswith("]"):
        return re.sub("[\"']", "", value[1:-1]).strip()
    quoted = _QUOTED.fullmatch(value)
    return quoted[2].replace('\\"', '"') if quoted else value
