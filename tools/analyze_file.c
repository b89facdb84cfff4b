// SPDX-License-Identifier: MIT
#include "tools/analyze_file.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

#define PIECE_BYTES 65536

static bool fail_with(struct input *input, const char *action, int error)
{
	return input_fail(input, "cannot %s %s: %s", action, input->path, strerror(error));
}

static bool map(struct input *input, int fd)
{
	struct stat status;
	void *bytes;

	if (fstat(fd, &status))
		return fail_with(input, "read", errno);
	bytes = status.st_size ? mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0) : NULL;
	if (bytes == MAP_FAILED)
		return fail_with(input, "map", errno);
	trace_file_unmap(input);
	input->bytes = bytes;
	input->size = status.st_size;
	return true;
}

static bool copy_stream(struct input *input, int from, int to)
{
	char piece[PIECE_BYTES];
	ssize_t got;
	int error;

	while ((got = TEMP_FAILURE_RETRY(read(from, piece, sizeof(piece)))) > 0)
		if ((error = mica_file_write(to, piece, got)))
			return fail_with(input, "make a temporary copy of", -error);
	return !got || fail_with(input, "read", errno);
}

static bool copy_as_utf8(struct input *input, int from, int to)
{
	const char *encoding = input_wide_encoding(input);
	iconv_t converter = iconv_open("UTF-8", encoding);
	char *at = (char *)input->bytes, piece[PIECE_BYTES];
	size_t left = input->size;
	int error = E2BIG;

	(void)from;
	if (converter == (iconv_t)-1)
		return fail_with(input, "convert", errno);
	while (error == E2BIG) {
		size_t room = sizeof(piece);
		char *end = piece;

		error = iconv(converter, &at, &left, &end, &room) == (size_t)-1 ? errno : 0;
		error = -mica_file_write(to, piece, end - piece) ?: error;
		if ((input->size - left) % (64 * PIECE_BYTES) < PIECE_BYTES)
			trace_file_trim(input);
	}
	iconv_close(converter);
	if (error == EILSEQ)
		return input_fail(input, "%s: byte %zu: the text is not valid %s", input->path,
				  input->size - left, encoding);
	/* EINVAL is a last character that is cut short. */
	return !error || error == EINVAL || fail_with(input, "make a temporary copy of", error);
}

/* Map a file without a name, which @fill writes. */
static bool map_copy(struct input *input, int from, bool (*fill)(struct input *, int from, int to))
{
	g_autofree char *path = g_build_filename(g_get_tmp_dir(), "mica-analyze-XXXXXX", NULL);
	int fd = mkostemp(path, O_CLOEXEC);
	bool is_mapped;

	if (fd < 0)
		return fail_with(input, "make a temporary copy of", errno);
	unlink(path);
	is_mapped = fill(input, from, fd) && map(input, fd);
	close(fd);
	return is_mapped;
}

bool trace_file_map(struct input *input)
{
	int fd = strcmp(input->path, "-") ? open(input->path, O_RDONLY | O_CLOEXEC) :
					    dup(STDIN_FILENO);
	struct stat status;
	bool is_mapped;

	if (fd < 0 || fstat(fd, &status))
		is_mapped = fail_with(input, "open", errno);
	else if (S_ISREG(status.st_mode))
		is_mapped = map(input, fd);
	else if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))
		is_mapped = map_copy(input, fd, copy_stream);
	else
		is_mapped = input_fail(input, "%s is a %s, not a trace", input->path,
				       S_ISDIR(status.st_mode) ? "directory" : "device");
	if (fd >= 0)
		close(fd);
	return is_mapped && (!input_wide_encoding(input) || map_copy(input, -1, copy_as_utf8));
}

void trace_file_trim(const struct input *input)
{
	madvise((void *)input->bytes, input->size, MADV_DONTNEED);
}

void trace_file_unmap(struct input *input)
{
	if (input->bytes)
		munmap((void *)input->bytes, input->size);
	input->bytes = NULL;
}
