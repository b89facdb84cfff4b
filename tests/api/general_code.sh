#!/bin/sh
# SPDX-License-Identifier: MIT
# The tests of row ends, group sizes, huge objects and image formats again, in the code that serves
# any launch. By themselves they mostly get a version for each case.
status=0
for test in cl_barriers cl_builtin_groups cl_builtin_images cl_chunks cl_indices; do
	MICA_SPECIALISE=off "$MICA_BUILD/tests/$test" || status=1
done
exit $status
