#!/bin/sh
# SPDX-License-Identifier: MIT
# Every benchmark kernel gives the result of its host reference. Nothing is timed.
exec "$MICA_BUILD/tests/bench" --check
