// SPDX-License-Identifier: MIT
/* A link makes a new program, whose parts may have run. Their variables must not move or reset. */
#include <stdlib.h>
#include <string.h>

#include "runtime/instance.h"
#include "runtime/program/build.h"

static enum mica_status adopt_variable(struct mica_program *program, struct mica_program *from,
				       const char *name)
{
	int index = mica_program_global_index(program, name);
	size_t size;
	void *address = mica_program_find_global(from, name, &size);
	enum mica_status status;

	if (index < 0 || !address || program->homes[index].program ||
	    size != mica_binary_global(&program->binary, index)->size)
		return MICA_OK;
	status = status_from_errno(
		program->dev->engine->programs->move_global(program->module, index, address));
	if (status)
		return status;
	mica_object_get(&from->object);
	program->homes[index] = (struct variable_home){ from, address };
	return MICA_OK;
}

/* Adopt those of the globals of @names that start with @prefix. */
static enum mica_status adopt_named(struct mica_program *linked, const struct mica_binary *names,
				    const char *prefix, struct mica_program *from)
{
	uint32_t count = linked->binary.program->global_count;
	enum mica_status status = MICA_OK;

	/* Otherwise its code may be another program's too. */
	if (!count || !mica_binary_has_own_storage(&linked->binary))
		return MICA_OK;
	linked->homes = linked->homes ?: calloc(count, sizeof(*linked->homes));
	if (!linked->homes)
		return MICA_ERROR_HOST_MEMORY;
	for (uint32_t i = 0; i < names->program->global_count && !status; i++) {
		const char *name = mica_binary_string(names, mica_binary_global(names, i)->name);

		/* Statics are numbered anew in each program. */
		if (!strncmp(name, prefix, strlen(prefix)) &&
		    strncmp(name, MICA_STATIC_PREFIX, strlen(MICA_STATIC_PREFIX)) != 0)
			status = adopt_variable(linked, from, name);
	}
	return status;
}

enum mica_status mica_program_adopt_variables(struct mica_program *linked,
					      const struct mica_program *part,
					      struct mica_program *from)
{
	return adopt_named(linked, &part->binary, "", from);
}

enum mica_status mica_program_adopt_functions(struct mica_program *linked,
					      struct mica_program *from)
{
	return adopt_named(linked, &from->binary, MICA_FUNCTION_MARKER_PREFIX, from);
}
