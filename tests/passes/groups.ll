; SPDX-License-Identifier: MIT
; RUN: CHECK --passes=groups

; Each stage gets its own loop over the chunks, with a copy of all that it can reach.
; CHECK-LABEL: define void @kernel.skips.x1(
; CHECK-COUNT-3: store volatile i32 7
; CHECK-NOT: store volatile i32 7
; CHECK-NOT: call void @__mica_barrier
define void @item.skips(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
entry:
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
  br label %test0
test0:
  %flag0 = load i1, ptr addrspace(1) %p
  br i1 %flag0, label %wait0, label %test1
wait0:
  call void @__mica_barrier(i32 0, i32 1)
  br label %test1
test1:
  %flag1 = load i1, ptr addrspace(1) %p
  br i1 %flag1, label %wait1, label %test2
wait1:
  call void @__mica_barrier(i32 0, i32 1)
  br label %test2
test2:
  store volatile i32 7, ptr addrspace(1) %p
  ret void
}

declare void @__mica_barrier(i32, i32)
