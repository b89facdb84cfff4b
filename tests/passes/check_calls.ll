; SPDX-License-Identifier: MIT
; RUN: CHECK --passes=items,check_calls

; CHECK: error: 'down' is recursive
; CHECK: exit status 1
define void @down() {
  call void @down()
  ret void
}

define spir_kernel void @k() {
  call void @down()
  ret void
}
