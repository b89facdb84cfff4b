#!/bin/sh
# SPDX-License-Identifier: MIT
# `mica check` makes no false report on the benchmark's kernels, or on CLBlast's tests.
. tests/tap.sh

# CLBlast's own verdicts are clblast.sh's business.
check() {
	report=$("$MICA_BUILD/bin/mica" check "$@" 2>&1 >/dev/null)
	echo "$report"
}

has_no_findings() {
	check "$@"
	echo "$report" | grep -q '^mica check: no findings in [1-9]'
}

# In half precision these upload halves, which their kernels read as floats.
has_only_overruns_of_its_factors() {
	check "$@"
	count=$(echo "$report" | grep -A 3 '^mica check: out-of-bounds read in ' |
		grep -Ec "of argument [0-9]+ 'arg_(alphas|betas)', which is 2 bytes")
	echo "$report" | grep -Eq "^mica check: $count findings? in [1-9]"
}

tap_case has_no_findings "$MICA_BUILD/tests/bench" --check
for program in "$(dirname "$(command -v clblast_test_xaxpy)")"/clblast_test_x*; do
	case $program in
	*_xaxpybatched | *_xgemmbatched) expectation=has_only_overruns_of_its_factors ;;
	*) expectation=has_no_findings ;;
	esac
	tap_case "$expectation" "${program##*/}" -q
done
tap_end
