#!/bin/sh
# SPDX-License-Identifier: MIT
# CLBlast's own tests, which compare each routine with the host's BLAS.
. tests/tap.sh

# These fail in half precision on any driver: docs/conformance.md says why.
WRONG_IN_HALF="xamax xaxpybatched xgemmbatched"

passes() {
	report=$("clblast_test_$1" -q 2>&1)
	status=$?
	case " $WRONG_IN_HALF " in
	*" $1 "*)
		# Half precision comes last. A crash still fails.
		report=$(echo "$report" | sed "/Starting tests for the .*'i\{0,1\}H/,\$d")
		[ "$status" != 1 ] || status=0
		;;
	esac
	echo "$report"
	[ "$status" = 0 ] && echo "$report" | grep -Eq '[1-9][0-9]* test\(s\) passed' &&
		! echo "$report" | grep -Eq ' [1-9][0-9]* test\(s\) failed|error: clBuildProgram'
}

routines="xaxpy xdot xamax xgemv"
if [ "${SCOPE:-quick}" = full ]; then
	routines=$(find "$(dirname "$(command -v clblast_test_xaxpy)")" -name 'clblast_test_x*' |
		sed 's/.*clblast_test_//' | sort)
fi
for routine in $routines; do
	tap_case passes "$routine"
done
tap_end
