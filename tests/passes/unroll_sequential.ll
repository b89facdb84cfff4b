; SPDX-License-Identifier: MIT
; RUN: CHECK --passes=unroll_sequential

; CHECK-LABEL: define void @item.along_a_row(
define void @item.along_a_row(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
entry:
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
  %row = zext i32 %x to i64
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %element = getelementptr inbounds [1000 x float], ptr addrspace(1) %p, i64 %row, i64 %i
  %value = load float, ptr addrspace(1) %element
  %next = add nuw nsw i64 %i, 1
  %again = icmp ult i64 %next, 1000
; CHECK: br i1 %again, label %loop, label %done, !llvm.loop
  br i1 %again, label %loop, label %done
done:
  ret void
}

; The store may change what the next trip loads.
; CHECK-LABEL: define void @item.overwrites(
define void @item.overwrites(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
entry:
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
  %row = zext i32 %x to i64
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %element = getelementptr inbounds [1000 x float], ptr addrspace(1) %p, i64 %row, i64 %i
  %value = load float, ptr addrspace(1) %element
  store float %value, ptr addrspace(1) %p
  %next = add nuw nsw i64 %i, 1
  %again = icmp ult i64 %next, 1000
; CHECK: br i1 %again, label %loop, label %done{{$}}
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK: !"llvm.loop.unroll.count", i32 4
