; SPDX-License-Identifier: MIT
; RUN: CHECK --passes=guard_divisions

; CHECK-LABEL: @by_variable(
; CHECK: [[FROZEN:%.*]] = freeze i32 %b
; CHECK: [[ZERO:%.*]] = icmp eq i32 [[FROZEN]], 0
; CHECK: [[SAFE:%.*]] = select i1 [[ZERO]], i32 1, i32 [[FROZEN]]
; CHECK: udiv i32 %a, [[SAFE]]
define i32 @by_variable(i32 %a, i32 %b) {
  %q = udiv i32 %a, %b
  ret i32 %q
}

; CHECK-LABEL: @by_minus_one(
; CHECK-NOT: sdiv i32 %a, -1
; CHECK: ret
define i32 @by_minus_one(i32 %a) {
  %q = sdiv i32 %a, -1
  ret i32 %q
}

; CHECK-LABEL: @by_seven(
; CHECK-NEXT: sdiv i32 %a, 7
define i32 @by_seven(i32 %a) {
  %q = sdiv i32 %a, 7
  ret i32 %q
}
