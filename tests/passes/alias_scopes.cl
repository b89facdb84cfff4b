// SPDX-License-Identifier: MIT
// RUN: APART --kernel k --assume apart=0x3 --print-after=alias_scopes
// RUN: SHARED --kernel k --assume apart=0x8 --print-after=alias_scopes

// APART-LABEL: define {{.*}}@item.k(
// APART: store i32 1, {{.*}} !alias.scope [[A:![0-9]+]], !noalias [[B:![0-9]+]]
// APART: store i32 2, {{.*}} !alias.scope [[B]], !noalias [[A]]
// These are through an argument that is not apart, a loaded pointer, one of two, and volatile.
// APART-NOT: !alias.scope
// APART-NOT: !noalias
// APART: store volatile i32 6
// APART-NOT: !alias.scope
// APART: ret void

// SHARED-NOT: !alias.scope
// SHARED: store volatile i32 6
// SHARED-NOT: !alias.scope
kernel void k(global int *a, global int *b, global ulong *c, global int *unused, int which)
{
	size_t i = get_global_id(0);

	a[i] = 1;
	b[i] = 2;
	c[i] = 3;
	*(global int *)c[i + 1] = 4;
	(which ? a : b)[i + 1] = 5;
	*(volatile global int *)a = 6;
}
