# shellcheck shell=sh
# SPDX-License-Identifier: MIT
# Sourced on the host and in the guest. By default each process sleeps for
# a second at its exit, and `failures` has hundreds.
export TSAN_OPTIONS="die_after_fork=0 atexit_sleep_ms=0"
