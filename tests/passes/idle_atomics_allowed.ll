; SPDX-License-Identifier: MIT
; Only a relaxed update may be skipped, and none in a kernel with a barrier.
; RUN: CHECK --scalar --isa avx2 --passes=x86_ordering,queries,rule_out_lanes,canonicalise,variants,vectorise,groups,idle_atomics

; CHECK-LABEL: define void @kernel.relaxed.
; CHECK: load atomic
define void @item.relaxed(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
  atomicrmw max ptr addrspace(1) %p, i32 %x monotonic
  ret void
}

; CHECK-LABEL: define void @kernel.releasing.
; CHECK-NOT: load atomic
define void @item.releasing(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
  atomicrmw max ptr addrspace(1) %p, i32 %x release
  ret void
}

; CHECK-LABEL: define void @kernel.after_a_barrier.
; CHECK-NOT: load atomic
define void @item.after_a_barrier(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
  call void @__mica_barrier(i32 2, i32 1)
  atomicrmw max ptr addrspace(1) %p, i32 %x monotonic
  ret void
}

declare void @__mica_barrier(i32, i32)
