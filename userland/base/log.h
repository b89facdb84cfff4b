/* SPDX-License-Identifier: MIT */
/* Messages to the user, on standard error. */
#ifndef MICA_BASE_LOG_H
#define MICA_BASE_LOG_H

/* Print one line, prefixed with "mica: ". For causes that an API's error code cannot carry. */
void mica_log(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
