; SPDX-License-Identifier: MIT
; RUN: CHECK --passes=idle_atomics

; CHECK-LABEL: define void @item.relaxed(
define void @item.relaxed(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
; CHECK: [[SEEN:%.*]] = load atomic i32, ptr addrspace(1) %p
; CHECK: call i32 @llvm.smax.i32(i32 [[SEEN]], i32 %x)
; CHECK: br i1
; CHECK: atomicrmw max
  atomicrmw max ptr addrspace(1) %p, i32 %x seq_cst, !mica.relaxed !{}
  ret void
}

; CHECK-LABEL: define void @item.ordered(
define void @item.ordered(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
; CHECK-NOT: load atomic
  atomicrmw max ptr addrspace(1) %p, i32 %x seq_cst
  ret void
}

; CHECK-LABEL: define void @item.after_a_fence(
define void @item.after_a_fence(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
  fence acq_rel
; CHECK-NOT: load atomic
  atomicrmw max ptr addrspace(1) %p, i32 %x seq_cst, !mica.relaxed !{}
  ret void
}
