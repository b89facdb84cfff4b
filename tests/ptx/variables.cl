// SPDX-License-Identifier: MIT
/* Variables are reached through tables that the engine can edit. FileCheck reads the comments. */
#ifdef ONLY_READ

// UNCHANGED-NOT: table_of
kernel void k(global float *f, constant int *c)
{
	static global float only_read[] = { 1, 2 };

	f[0] = only_read[*c];
}

#else

// CHECK-DAG: table_of_pointers[2] = {global_{{.}}+8, {{.}}}
// CHECK-DAG: table_of_overaligned[5] = {{[{].}}, {{.*}}, 8, 4096, room}
// CHECK-LABEL: .entry
// CHECK-NOT: global_{{[0-9]}}
// CHECK: ld.const{{.*}}table_of_addresses
// CHECK-NOT: global_{{[0-9]}}
kernel void k(global float *f, constant int *c)
{
	static global int x[2];
	static global struct {
		int n;
		global int *p;
	} y = { 1, &x[1] };
	constant int aligned[2] __attribute__((aligned(4096))) = { 1, 2 };

	f[0] = *y.p++ + aligned[*c];
}

#endif
