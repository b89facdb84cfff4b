; SPDX-License-Identifier: MIT
; The checks after each pass, given a kernel that breaks an invariant from the start.
; RUN: CHECK --passes=rule_out_lanes

; CHECK: after pass 'rule_out_lanes', in kernel 'k': a value leaves its loop without a phi
; CHECK: exit status 134
define void @item.k(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
entry:
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
  br label %loop
loop:
  %word = load i32, ptr addrspace(1) %p
  %again = icmp ne i32 %word, 0
  br i1 %again, label %loop, label %done
done:
  store i32 %word, ptr addrspace(1) %p
  ret void
}
