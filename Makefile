# Each part of the tree describes itself in a build.mk; this file holds what they share.

VERSION := 0.1.0
BUILD ?= build

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Werror
MICA_CPPFLAGS := -I. -Iuserland -D_GNU_SOURCE -DMICA_VERSION='"$(VERSION)"'
MICA_CFLAGS := -std=gnu11 -fPIC -fvisibility=hidden -pthread

# The object files of a list of C sources.
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

.PHONY: all clean
all:

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(MICA_CPPFLAGS) $(CPPFLAGS) $(MICA_CFLAGS) $(WARNINGS) $(CFLAGS) -MMD -MP -c $< -o $@

include $(wildcard userland/build.mk userland/compiler/build.mk tools/build.mk tests/build.mk)
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

clean:
	rm -rf $(BUILD)
