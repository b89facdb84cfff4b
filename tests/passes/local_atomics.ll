; SPDX-License-Identifier: MIT
; RUN: CHECK --passes=unlock_local_atomics

; CHECK-LABEL: define void @item.count(
define void @item.count(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
; CHECK: [[OLD:%.*]] = load i32, ptr addrspace(3) %local
; CHECK-NEXT: [[NEW:%.*]] = add i32 [[OLD]], %x
; CHECK-NEXT: store i32 [[NEW]], ptr addrspace(3) %local
  %old = atomicrmw add ptr addrspace(3) %local, i32 %x seq_cst
; CHECK-NEXT: atomicrmw add ptr addrspace(1) %p, i32 [[OLD]]
  atomicrmw add ptr addrspace(1) %p, i32 %old seq_cst
  ret void
}
