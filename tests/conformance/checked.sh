#!/bin/sh
# SPDX-License-Identifier: MIT
# `mica check` finds nothing in the benchmark's kernels, or in CLBlast's tests.
. tests/tap.sh

# CLBlast's own verdicts are clblast.sh's business.
has_no_findings() {
	report=$("$MICA_BUILD/bin/mica" check "$@" 2>&1 >/dev/null)
	echo "$report"
	echo "$report" | grep -q '^mica check: no findings in [1-9]'
}

tap_case has_no_findings "$MICA_BUILD/tests/bench" --check
for program in "$(dirname "$(command -v clblast_test_xaxpy)")"/clblast_test_x*; do
	tap_case has_no_findings "${program##*/}" -q
done
tap_end
