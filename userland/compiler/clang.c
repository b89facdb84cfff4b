// SPDX-License-Identifier: MIT
#include "compiler/clang.h"

#include <stdio.h>
#include <string.h>

#include "abi/features.h"
#include "compiler/builtins/builtins.h"
#include "compiler/process.h"
#include "compiler/size_limits.h"

#define ENABLE(name, major, minor) ",+" #name
#define DEFINE(name, major, minor) "-D" #name "=1",

/*
 * This declares a builtin only when a name is not found, which is ten times as fast as the full
 * header. But a program's own overload of a builtin would then hide all the others.
 */
#define LAZY_BUILTINS "-fdeclare-opencl-builtins"
#define NO_INTEL_SUB_GROUPS "-D__MICA_NO_INTEL_SUB_GROUPS"

static const char *const fixed_arguments[] = {
	MICA_CLANG, "-cc1", "-triple=spir64-unknown-unknown", "-xcl", "-finclude-default-header",
	"-internal-isystem", MICA_CLANG_INCLUDE,
	"-cl-ext=-all" MICA_LANGUAGE_EXTENSIONS(ENABLE) MICA_LANGUAGE_FEATURES(ENABLE),
	"-D__OPENCL_VERSION__=300", "-D__IMAGE_SUPPORT__=1",
	/* Keep what the optimiser needs, such as types for alias analysis, but leave that to us. */
	"-O2", "-disable-llvm-passes", "-disable-llvm-verifier", "-disable-free",
	"-ffp-contract=on", "-ferror-limit", "50",
	/* As in other OpenCL compilers, `inline` alone defines a function. */
	"-fgnu89-inline", MICA_LANGUAGE_EXTENSIONS(DEFINE) MICA_DOT_PRODUCT_FEATURES(DEFINE)
};

static const char *const feature_arguments[] = { MICA_LANGUAGE_FEATURES(DEFINE) };

static void append_json_string(GString *json, const char *text)
{
	g_string_append_c(json, '"');
	for (; *text; text++) {
		if (*text == '"' || *text == '\\')
			g_string_append_c(json, '\\');
		g_string_append_c(json, *text);
	}
	g_string_append_c(json, '"');
}

/* A description of clang's virtual file system. Of two headers with one name, the first counts. */
static GString *describe_headers(char **headers)
{
	GString *json = g_string_new("{\"version\":0,\"use-external-names\":false,\"roots\":[");

	for (char **header = headers; header && *header; header++) {
		const char *file = strrchr(*header, '=');
		g_autofree char *name =
			g_strdup_printf(HEADER_DIRECTORY "/%.*s", (int)(file - *header), *header);

		g_string_append_printf(
			json, "%s{\"type\":\"file\",\"name\":", header == headers ? "" : ",");
		append_json_string(json, name);
		g_string_append(json, ",\"external-contents\":");
		append_json_string(json, file + 1);
		g_string_append_c(json, '}');
	}
	return g_string_append(json, "]}");
}

static void add_all(GPtrArray *argv, const char *const *arguments, size_t count)
{
	for (size_t i = 0; i < count; i++)
		g_ptr_array_add(argv, (char *)arguments[i]);
}

#define ADD(argv, ...)                                 \
	add_all(argv, (const char *[]){ __VA_ARGS__ }, \
		G_N_ELEMENTS(((const char *[]){ __VA_ARGS__ })))

bool clang_is_named_file(const char *path)
{
	return !g_str_has_prefix(path, "/proc/") && !g_str_has_prefix(path, "/dev/");
}

static bool contains(GBytes *source, const char *word)
{
	size_t size;
	const char *text = g_bytes_get_data(source, &size);

	return size && memmem(text, size, word, strlen(word));
}

static bool mentions(const struct clang_job *job, GBytes *source, const char *word)
{
	for (unsigned int i = 0; i < job->options->clang->len; i++)
		if (strstr(job->options->clang->pdata[i], word))
			return true;
	return contains(source, word);
}

/* @mode ends with NULL. */
static GBytes *run_clang(const struct clang_job *job, const char *path, GBytes *source,
			 const char *const *mode)
{
	unsigned int version = job->options->version;
	g_autofree char *standard =
		g_strdup_printf("-cl-std=CL%u.%u", version / 100, version / 10 % 10);
	g_autoptr(GString) headers = describe_headers(job->headers);
	g_autoptr(GPtrArray) argv = g_ptr_array_new();
	struct memory_file input, prelude, overlay, output;
	int status;

	memory_file_create(&input, g_bytes_get_data(source, NULL), g_bytes_get_size(source));
	memory_file_create(&prelude, builtins_prelude, strlen(builtins_prelude));
	memory_file_create(&overlay, headers->str, headers->len);
	memory_file_create(&output, NULL, 0);

	add_all(argv, fixed_arguments, G_N_ELEMENTS(fixed_arguments));
	if (version >= 200)
		add_all(argv, feature_arguments, G_N_ELEMENTS(feature_arguments));
	else
		ADD(argv, "-cl-uniform-work-group-size");
	if (!mentions(job, source, "intel") && !mentions(job, source, "include"))
		ADD(argv, NO_INTEL_SUB_GROUPS);
	/* Reports name variables, and the ends of lifetimes would add branches to the source's. */
	if (job->options->probes)
		ADD(argv, "-disable-lifetime-markers", "-cl-kernel-arg-info");
	else
		ADD(argv, "-discard-value-names");
	if (job->options->debug || job->options->probes)
		ADD(argv, "-debug-info-kind=line-tables-only", "-dwarf-version=4");
	if (job->headers)
		ADD(argv, "-ivfsoverlay", overlay.path, "-I", HEADER_DIRECTORY);
	ADD(argv, standard, "-include", prelude.path);
	add_all(argv, mode, g_strv_length((char **)mode));
	add_all(argv, (const char *const *)job->options->clang->pdata, job->options->clang->len);
	ADD(argv, "-I.", "-fno-temp-file", "-o", output.path,
	    clang_is_named_file(path) && !job->options->source_name ? path : "-", NULL);
	status = process_run_within((const char *const *)argv->pdata, input.fd,
				    front_end_memory_limit(g_bytes_get_size(source)));

	memory_file_close(&input);
	memory_file_close(&prelude);
	memory_file_close(&overlay);
	if (status == 0)
		return memory_file_finish(&output);
	memory_file_close(&output);
	return NULL;
}

GBytes *clang_compile(const struct clang_job *job, const char *path, GBytes *source)
{
	/* With these, none of mica's or clang's own overloads is in the text. */
	static const char *const expand[] = { "-E", "-w", LAZY_BUILTINS, NO_INTEL_SUB_GROUPS,
					      NULL };
	const char *mode[] = { job->preprocess ? "-E" : "-emit-llvm-bc", LAZY_BUILTINS, NULL };
	bool overloads = mentions(job, source, "overloadable");

	if (!source_is_within_limits(g_bytes_get_size(source)))
		return NULL;
	if (!overloads && !job->preprocess && contains(source, "include")) {
		g_autoptr(GBytes) expanded = run_clang(job, path, source, expand);

		if (!expanded)
			return NULL;
		overloads = contains(expanded, "overloadable");
	}
	if (overloads)
		mode[1] = NULL;
	return run_clang(job, path, source, mode);
}
