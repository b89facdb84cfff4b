; SPDX-License-Identifier: MIT
; RUN: CHECK --passes=yields

; CHECK-LABEL: define void @item.takes_a_lock(
define void @item.takes_a_lock(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
entry:
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %seen = atomicrmw xchg ptr addrspace(1) %p, i32 1 seq_cst
  %other = getelementptr i32, ptr addrspace(1) %p, i32 1
  store i32 %seen, ptr addrspace(1) %other
  %next = add i32 %i, 1
; CHECK: call void @__mica_yield()
  %again = icmp ne i32 %seen, 0
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: define void @item.counts(
define void @item.counts(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
entry:
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %seen = atomicrmw xchg ptr addrspace(1) %p, i32 1 seq_cst
  %other = getelementptr i32, ptr addrspace(1) %p, i32 1
  store i32 %seen, ptr addrspace(1) %other
  %next = add i32 %i, 1
; CHECK-NOT: call void @__mica_yield()
  %again = icmp ne i32 %next, 9
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: define void @item.walks(
define void @item.walks(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
entry:
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
  br label %loop
loop:
  %i = phi i32 [ %x, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr addrspace(1) %p, i32 %i
  %seen = load volatile i32, ptr addrspace(1) %at
  %next = add nsw i32 %i, 1
; CHECK-NOT: call void @__mica_yield()
  %again = icmp ne i32 %seen, 0
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: define void @item.may_wrap(
define void @item.may_wrap(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
entry:
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
  br label %loop
loop:
  %i = phi i32 [ %x, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr addrspace(1) %p, i32 %i
  %seen = load volatile i32, ptr addrspace(1) %at
  %next = add i32 %i, 1
; CHECK: call void @__mica_yield()
  %again = icmp ne i32 %seen, 0
  br i1 %again, label %loop, label %done
done:
  ret void
}
