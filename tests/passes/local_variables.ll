; SPDX-License-Identifier: MIT
; RUN: CHECK --passes=local_variables

@small = internal addrspace(3) global i32 undef, align 4
@aligned = internal addrspace(3) global i32 undef, align 512

; CHECK-LABEL: define void @item.k(
define void @item.k(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
; CHECK: [[SMALL:%.*]] = getelementptr i8, ptr addrspace(3) %local, i64 0
; The block itself has only 128 bytes of alignment.
; CHECK: [[PADDING:%.*]] = and i64 %{{.*}}, 511
; CHECK: [[ALIGNED:%.*]] = getelementptr i8, ptr addrspace(3) %{{.*}}, i64 [[PADDING]]
; CHECK: store i32 1, ptr addrspace(3) [[SMALL]]
; CHECK: store i32 2, ptr addrspace(3) [[ALIGNED]]
  store i32 1, ptr addrspace(3) @small
  store i32 2, ptr addrspace(3) @aligned
  ret void
}
