; SPDX-License-Identifier: MIT
; RUN: CHECK --passes=drop_hints

; CHECK-LABEL: define void @item.hinted(
define void @item.hinted(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
; CHECK-NOT: call
  call void @llvm.assume(i1 true)
  %likely = call i32 @llvm.expect.i32(i32 %x, i32 1)
; CHECK: store i32 %x
  store i32 %likely, ptr addrspace(1) %p
  ret void
}
