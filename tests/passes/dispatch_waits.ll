; SPDX-License-Identifier: MIT
; RUN: CHECK --isa avx2 --passes=yields,variants,dispatch_waits

; A loop that holds a barrier has no region, so it keeps its own yield.
; CHECK-LABEL: define void @item.holds_a_barrier
; CHECK-NOT: @__mica_any_lane
; CHECK: call void @__mica_yield()
; CHECK-NOT: @__mica_any_lane
; CHECK: ret void
define void @item.holds_a_barrier(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
entry:
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
  br label %loop
loop:
  %seen = atomicrmw xchg ptr addrspace(1) %p, i32 1 seq_cst
  %odd = icmp eq i32 %seen, 7
  br i1 %odd, label %meet, label %latch
meet:
  call void @__mica_barrier(i32 0, i32 1)
  br label %latch
latch:
  %again = icmp ne i32 %seen, 0
  br i1 %again, label %loop, label %done
done:
  ret void
}

; The lock is given back before the end of the trip, and so within the loop.
; CHECK-LABEL: define void @item.takes_a_lock
; CHECK: atomicrmw xchg ptr addrspace(1) %{{.*}}, i32 1
; CHECK-NOT: @__mica_yield
; CHECK: atomicrmw xchg ptr addrspace(1) %{{.*}}, i32 0
; CHECK: call i1 @__mica_any_lane(
; CHECK: wait.next:
; CHECK: call void @__mica_yield()
define void @item.takes_a_lock(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
entry:
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
  br label %loop
loop:
  %seen = atomicrmw xchg ptr addrspace(1) %p, i32 1 seq_cst
  %again = icmp ne i32 %seen, 0
  br i1 %again, label %loop, label %done
done:
  %old = atomicrmw xchg ptr addrspace(1) %p, i32 0 seq_cst
  ret void
}

declare void @__mica_barrier(i32, i32) convergent
