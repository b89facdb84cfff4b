#!/bin/sh
# SPDX-License-Identifier: MIT
# Debian's applications run on mica and give the right results. Each mode of hashcat takes minutes
# to build, so one stands for all.
exec tests/bench/apps/main.py --build "$MICA_BUILD" --check pyfai silx ffmpeg hashcat_md5 darktable
