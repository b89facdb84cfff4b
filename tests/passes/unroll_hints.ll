; SPDX-License-Identifier: MIT
; RUN: CHECK --passes=unroll_hints

; CHECK-LABEL: define void @item.full_of_branches(
define void @item.full_of_branches(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
entry:
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %more = icmp ult i32 %i, 64
  br i1 %more, label %first, label %done
first:
  %word = load i32, ptr addrspace(1) %p
  %a = icmp eq i32 %word, 1
  br i1 %a, label %latch, label %second
second:
  %b = icmp eq i32 %word, 2
  br i1 %b, label %latch, label %third
third:
  %c = icmp eq i32 %word, 3
  br i1 %c, label %latch, label %fourth
fourth:
  store i32 %i, ptr addrspace(1) %p
  br label %latch
latch:
  %next = add i32 %i, 1
; CHECK: br label %head{{$}}
  br label %head, !llvm.loop !0
done:
  ret void
}

; CHECK-LABEL: define void @item.straight(
define void @item.straight(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
entry:
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %more = icmp ult i32 %i, 64
  br i1 %more, label %first, label %done
first:
  store i32 %i, ptr addrspace(1) %p
  br label %latch
latch:
  %next = add i32 %i, 1
; CHECK: br label %head, !llvm.loop
  br label %head, !llvm.loop !0
done:
  ret void
}

; Unrolled, its array becomes registers.
; CHECK-LABEL: define void @item.over_a_private_array(
define void @item.over_a_private_array(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
entry:
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
  %array = alloca [64 x i32]
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %more = icmp ult i32 %i, 64
  br i1 %more, label %first, label %done
first:
  %element = getelementptr i32, ptr %array, i32 %i
  %word = load i32, ptr %element
  %a = icmp eq i32 %word, 1
  br i1 %a, label %latch, label %second
second:
  %b = icmp eq i32 %word, 2
  br i1 %b, label %latch, label %third
third:
  %c = icmp eq i32 %word, 3
  br i1 %c, label %latch, label %fourth
fourth:
  store i32 %i, ptr addrspace(1) %p
  br label %latch
latch:
  %next = add i32 %i, 1
; CHECK: br label %head, !llvm.loop
  br label %head, !llvm.loop !0
done:
  ret void
}

!0 = distinct !{!0, !{!"llvm.loop.unroll.enable"}}
