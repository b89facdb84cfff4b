# SPDX-License-Identifier: MIT
# Random kernels, in vector mode against scalar mode.

TESTS += $(BUILD)/tests/differential@900

$(BUILD)/tests/differential: $(call objects,$(wildcard tests/differential/*.c))
	$(call link_test,-lOpenCL)
