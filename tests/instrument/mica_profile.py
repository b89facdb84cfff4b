#!/usr/bin/env -S python3 -B
# SPDX-License-Identifier: MIT
"""`mica profile`, against the counts that the comments of counted.cl work out."""

import re

from rig import HERE, HOST, MICA, SCENES, Path, contains, run, run_cases, same, scratch

SOURCE = HERE / "counted.cl"
LINES = SOURCE.read_text().splitlines()
EXPECTED = {
    number: (int(match[1]), match[2])
    for number, line in enumerate(LINES, 1)
    if (match := re.search(r"// (\d+) ?(.*)", line))
}


def line_of(text):
    return next(number for number, line in enumerate(LINES, 1) if text in line)


def lines_have_exact_counts_and_notes():
    result = run(MICA, "profile", HOST, SOURCE, "")
    same((result.returncode, result.stdout), (0, run(HOST, SOURCE, "").stdout))
    contains(result.stderr, f"mica profile: 1 launch\n\n{SOURCE.resolve()}\n")
    listed = re.findall(r"^ *([-#\d]+): +(\d+): .*\n((?: +\^.*\n)*)", result.stderr, re.M)
    same([int(number) for _, number, _ in listed], list(range(1, len(LINES) + 1)))
    for number, (count, note) in EXPECTED.items():
        same((number, listed[number - 1][0]), (number, str(count) if count else "#####"))
        contains(listed[number - 1][2], note)


def lcov_adds_up_launches_and_processes():
    path = scratch() / "kernels.info"
    twice = f"{HOST} {SOURCE} '' counted counted"
    result = run(MICA, "profile", "--lcov", path, "-o", "/dev/null", "sh", "-c", f"{twice}; {twice}")
    same((result.returncode, result.stderr), (0, ""))
    text = path.read_text()
    counts = {int(line): int(count) for line, count in re.findall(r"^DA:(\d+),(\d+)$", text, re.M)}
    same({line: counts[line] for line in EXPECTED}, {n: 4 * c for n, (c, _) in EXPECTED.items()})
    branch = line_of("if (GID < 64)")
    contains(
        text,
        f"TN:mica_profile_1\nSF:{SOURCE.resolve()}\n",
        "FNDA:0,never_called\n",
        "FNDA:384,halve\n",
        "FNF:3\nFNH:2\n",
        f"BRDA:{branch},0,0,256\nBRDA:{branch},0,1,256\n",
        f"LF:{len(counts)}\nLH:{sum(map(bool, counts.values()))}\nend_of_record\n",
    )


def a_source_without_a_file_is_written_beside_the_coverage():
    folder = scratch()
    run(MICA, "profile", "--lcov", "out.info", HOST, SOURCE.resolve(), f"-I {Path.cwd()}", cwd=folder)
    path = Path(re.search("^SF:(.*)", (folder / "out.info").read_text(), re.M)[1])
    same((path.parent.parent.name, path.read_text()), ("out.info.sources", SOURCE.read_text()))


def a_module_without_lines_is_listed_by_function():
    result = run(MICA, "profile", SCENES, "right", "kernels")
    contains(result.stderr, "function add, without line information", "contiguous; 65 x 4 bytes")


def the_status_is_the_programs():
    result = run(MICA, "profile", "sh", "-c", "exit 5")
    same((result.returncode, result.stderr), (5, "mica profile: 0 launches\n"))
    same(run(MICA, "profile").returncode, 2)
    same(run(MICA, "profile", "--lcov", "/no/such/folder", "true").returncode, 125)


run_cases(
    lines_have_exact_counts_and_notes,
    lcov_adds_up_launches_and_processes,
    a_source_without_a_file_is_written_beside_the_coverage,
    a_module_without_lines_is_listed_by_function,
    the_status_is_the_programs,
)
