// SPDX-License-Identifier: MIT
/* Choosing a transport. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "device/dump.h"
#include "device/transport.h"

static int open_transport(enum transport_kind kind, struct transport **transport, char *error,
			  size_t error_size)
{
	int result = -ENODEV;

	if (kind != TRANSPORT_EMBEDDED)
		result = drm_transport_open(transport);
	if (result && kind != TRANSPORT_DRM)
		result = embedded_transport_open(transport);

	if (result == -ENODEV)
		snprintf(error, error_size,
			 "the drm device needs the mica kernel module, which is not loaded");
	else if (result)
		snprintf(error, error_size, "cannot open the %s device: %s",
			 kind == TRANSPORT_DRM ? "drm" : "embedded", strerror(-result));
	return result;
}

struct transport *transport_open(enum transport_kind kind, const char *dump_path, char *error,
				 size_t error_size)
{
	struct transport *transport;
	int result;

	if (open_transport(kind, &transport, error, error_size))
		return NULL;
	transport->dump = NULL;
	result = dump_path ? dump_open(dump_path, &transport->dump) : 0;
	if (result) {
		snprintf(error, error_size, "cannot record batches in %s: %s", dump_path,
			 result == -EEXIST ? "it holds something else" : strerror(-result));
		transport_close(transport);
		return NULL;
	}
	return transport;
}

void transport_close(struct transport *transport)
{
	if (transport->dump)
		dump_close(transport->dump);
	transport->ops->close(transport);
}
