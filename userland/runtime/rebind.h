/* SPDX-License-Identifier: MIT */
/* Pointing a loaded program's references to a symbol somewhere else. */
#ifndef MICA_RUNTIME_REBIND_H
#define MICA_RUNTIME_REBIND_H

/*
 * Make the code and the data of @library, a handle from dlopen(), mean @address by @symbol. None of
 * its code may have run yet, and it must have been linked to leave its relocated data writable.
 */
void rebind_symbol(void *library, const char *symbol, void *address);

#endif
