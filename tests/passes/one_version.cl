// SPDX-License-Identifier: MIT
// RUN: OUTLINE --options -cl-std=CL3.0 --defer=1 --print-after=outline
// RUN: ONE --options -cl-std=CL3.0 --kernel reads --print-after=one_kernel
// RUN: READ --options -cl-std=CL3.0 --kernel reads --print-after=import_constants
// RUN: SEEN --options -cl-std=CL3.0 --kernel tells --print-after=import_constants
// RUN: ABSENT --options -cl-std=CL3.0 --kernel absent

// An executable keeps the variables, and no code.
// OUTLINE-DAG: @global.count = {{.*}}global i32 7
// OUTLINE-DAG: @global.table = {{.*}}constant [3 x i32] [i32 1, i32 2, i32 3]
// OUTLINE-NOT: define

// ONE: @global.count = extern_weak addrspace(1) global i32,
// ONE-NOT: @tells
// ONE: define {{.*}}@reads(
// ONE-NOT: @tells

// READ: @global.table = internal {{.*}}constant [3 x i32] [i32 1, i32 2, i32 3]
// A dso_local one could not be bound to the executable's.
// SEEN: @global.table = extern_weak addrspace(2) constant [3 x i32],

// ABSENT: error: the program has no kernel 'absent'
// ABSENT: exit status 1
global int count = 7;
constant int table[] = { 1, 2, 3 };

kernel void reads(global int *out)
{
	*out = table[count++];
}

kernel void tells(global ulong *out)
{
	*out = (ulong)table;
}
