# SPDX-License-Identifier: MIT
# Programs and suites that others wrote. `make test` runs a quick part of those that are small to
# install; `make test-conformance` runs all of them whole, or with SCOPE=quick a part of piglit.

SCOPE ?= full

TESTS += $(addprefix tests/conformance/,clinfo.sh clpeak.sh@400 clblast.sh@500 pyopencl_arrays.py@400)

CONFORMANCE_quick := piglit.py@900
CONFORMANCE_full := piglit.py@7200 clblast.sh@14400 clpeak.sh@1800 checked.sh@28800 applications.sh@3600

.PHONY: run-test-conformance
run-test-conformance: all $(if $(filter full,$(SCOPE)),$(BUILD)/tests/bench $(APPS_LAYER))
	$(if $(CONFORMANCE_$(SCOPE)),,$(error SCOPE is quick or full, not '$(SCOPE)'))
	@SCOPE=$(SCOPE) $(RUN_TESTS) $(addprefix tests/conformance/,$(CONFORMANCE_$(SCOPE)))
