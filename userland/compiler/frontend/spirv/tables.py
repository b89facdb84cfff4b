# SPDX-License-Identifier: MIT
"""Print the tables of grammar.c, given the folder that holds SPIR-V's grammar."""

import json
import sys
from pathlib import Path


def instructions(file: str) -> list[tuple[int, str, list[str]]]:
    """Each opcode with the first of its names, and the kinds of its operands."""
    found: dict[int, tuple[int, str, list[str]]] = {}
    for entry in json.loads(Path(sys.argv[1], file).read_bytes())["instructions"]:
        kinds = [operand["kind"] for operand in entry.get("operands", [])]
        found.setdefault(entry["opcode"], (entry["opcode"], entry["opname"], kinds))
    return list(found.values())


print("static const struct grammar core_instructions[] = {")
for opcode, name, kinds in instructions("spirv.core.grammar.json"):
    print(f'\t[{opcode}] = {{ "{name}", {int("IdResultType" in kinds)}, {int("IdResult" in kinds)} }},')
print("};\n\nstatic const struct opencl_grammar opencl_instructions[] = {")
for opcode, name, kinds in instructions("extinst.opencl.std.100.grammar.json"):
    print(f'\t[{opcode}] = {{ "{name}", {len(kinds)} }},')
print("};")
