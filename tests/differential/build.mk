# SPDX-License-Identifier: MIT
# Random kernels, against scalar mode and against another driver.

TESTS += $(BUILD)/tests/differential@900 tests/differential/independent.sh@900 tests/differential/regressions.sh
TEST_PREREQUISITES += $(BUILD)/tests/differential

$(BUILD)/tests/differential: $(call objects,$(wildcard tests/differential/*.c))
	$(call link_test,-lOpenCL)
