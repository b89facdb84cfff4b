# SPDX-License-Identifier: MIT
# The mica command, the set-up script and the test runner, as a user meets them.

TESTS += $(addprefix tests/command/,mica.sh install.sh packages.sh runner.sh)
