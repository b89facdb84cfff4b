; SPDX-License-Identifier: MIT
; Loops that only chase pointers stay scalar. LLVM is told not to unroll them, and a program's own hint stays.
; RUN: CHECK --passes=variants --report --isa avx2

; CHECK-DAG: plain: not vectorised: its divergent loops do little but scattered accesses
; CHECK-DAG: llvm.loop.unroll.runtime.disable
define void @item.plain(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
entry:
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
  %row = getelementptr i32, ptr addrspace(1) %p, i32 %x
  %start = load i32, ptr addrspace(1) %row
  br label %loop
loop:
  %i = phi i32 [ %start, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr addrspace(1) %p, i32 %i
  %index = load i32, ptr addrspace(1) %at
  %element = getelementptr i32, ptr addrspace(1) %p, i32 %index
  %next = load i32, ptr addrspace(1) %element
  %more = icmp ne i32 %next, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-DAG: llvm.loop.unroll.disable
define void @item.with_a_hint(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
entry:
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
  %row = getelementptr i32, ptr addrspace(1) %p, i32 %x
  %start = load i32, ptr addrspace(1) %row
  br label %loop
loop:
  %i = phi i32 [ %start, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr addrspace(1) %p, i32 %i
  %index = load i32, ptr addrspace(1) %at
  %element = getelementptr i32, ptr addrspace(1) %p, i32 %index
  %next = load i32, ptr addrspace(1) %element
  %more = icmp ne i32 %next, 0
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  ret void
}

!0 = distinct !{!0, !{!"llvm.loop.unroll.disable"}}
