# SPDX-License-Identifier: MIT
# `make install` and `make uninstall`. $(BUILD) is laid out as $(PREFIX) is, so a build.mk installs
# a file by adding its path below both to INSTALLED.

PREFIX ?= /usr/local
# The OpenCL loader reads only /etc. A prefix of the user's own must not need root.
SYSCONFDIR ?= $(if $(filter /usr /usr/local,$(PREFIX:/=)),/etc,$(PREFIX)/etc)
ICD_FILE = $(SYSCONFDIR)/OpenCL/vendors/mica.icd

.PHONY: install uninstall
all: $(addprefix $(BUILD)/,$(INSTALLED))

install: all
	@set -e; for file in $(INSTALLED); do \
		case $$file in bin/* | libexec/*) mode=755 ;; *) mode=644 ;; esac; \
		install -v -D -m $$mode $(BUILD)/$$file "$(DESTDIR)$(PREFIX)/$$file"; \
	done
	echo "$(PREFIX)/lib/libmica.so" | install -D -m 644 /dev/stdin "$(DESTDIR)$(ICD_FILE)"

uninstall:
	@for file in $(INSTALLED); do rm -fv "$(DESTDIR)$(PREFIX)/$$file"; done
	@rm -fv "$(DESTDIR)$(ICD_FILE)"
