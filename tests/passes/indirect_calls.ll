; SPDX-License-Identifier: MIT
; RUN: CHECK --passes=indirect_calls

define i32 @one() {
  ret i32 1
}

define float @other_type() {
  ret float 2.0
}

@table = addrspace(1) global [2 x ptr] [ptr @one, ptr @other_type]

; CHECK-LABEL: @through(
; CHECK-NOT: {{call i32 %|call .*@other_type}}
; CHECK: call i32 @one()
; CHECK-NOT: {{call i32 %|call .*@other_type}}
define i32 @through(ptr %function) {
  %result = call i32 %function()
  ret i32 %result
}
