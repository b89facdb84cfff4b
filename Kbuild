# SPDX-License-Identifier: GPL-2.0 OR MIT

obj-m := mica.o
mica-y := $(patsubst $(src)/%.c,%.o,$(sort $(wildcard $(src)/kmod/*.c $(src)/kmod/streamer/*.c)))

ccflags-y := -I$(src)
