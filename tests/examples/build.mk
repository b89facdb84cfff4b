# SPDX-License-Identifier: MIT
TESTS += tests/examples/examples.sh
