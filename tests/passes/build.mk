# SPDX-License-Identifier: MIT
# Single passes of the compiler, on small IR files, against LLVM's FileCheck.

TESTS += tests/passes/passes.sh
run-test: export FILECHECK := $(LLVM_BINDIR)/FileCheck
