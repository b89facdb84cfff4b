#!/bin/sh
# SPDX-License-Identifier: MIT
# CLBlast's own tests, which compare each routine with the host's BLAS.
. tests/tap.sh

passes() {
	report=$("clblast_test_$1" -q 2>&1)
	status=$?
	echo "$report"
	[ $status = 0 ] && echo "$report" | grep -Eq ' [1-9][0-9]* test\(s\) passed' &&
		! echo "$report" | grep -q 'OpenCL error: clBuildProgram'
}

routines="xaxpy xdot"
if [ "${SCOPE:-quick}" = full ]; then
	routines=$(find "$(dirname "$(command -v clblast_test_xaxpy)")" -name 'clblast_test_x*' |
		sed 's/.*clblast_test_//' | sort)
fi
for routine in $routines; do
	tap_case passes "$routine"
done
tap_end
