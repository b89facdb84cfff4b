# SPDX-License-Identifier: MIT
# The mica command, the set-up script and the test runner, as a user meets them.

TESTS += $(addprefix tests/command/,mica.sh packages.sh runner.sh)
