/* huffpack's C interface, for other extension modules. huffpack.get_include() gives the folder of this file.
 *
 * There is nothing to link. Call huffpack_import() once, with the GIL; the functions that it gives never need the GIL.
 * They read and write the same frames as huffpack.compress() and huffpack.decompress(), on the calling thread.
 * Input and output must not overlap. Compression reads each byte of its input once, so that may change meanwhile.
 */
#ifndef HUFFPACK_H
#define HUFFPACK_H

#include <Python.h>
#include <stddef.h>
#include <stdint.h>

/* Later versions only add members to the end of huffpack_api, so a module keeps working without a rebuild. */
#define HUFFPACK_API_VERSION 2
#define HUFFPACK_CAPSULE "huffpack.core.native.API"

typedef enum {
    HUFFPACK_OK = 0,
    HUFFPACK_TRUNCATED = 1,   /* the data ends too early */
    HUFFPACK_DAMAGED = 2,     /* or is not huffpack data */
    HUFFPACK_NEWER = 3,       /* it needs a newer huffpack */
    HUFFPACK_NO_ROOM = 4,     /* the output buffer is too small; nothing was written */
    HUFFPACK_NO_MEMORY = 5,
    HUFFPACK_BAD_ARGUMENT = 6,
    HUFFPACK_NEEDS_BASE = 7   /* it was compressed against a base, which only the Python functions can take */
} huffpack_status;

/* Scratch memory, which saves allocating it in every call. One thread uses it at a time. */
typedef struct huffpack_context huffpack_context;

typedef struct {
    unsigned version;

    /* NULL if memory runs out. Wherever a context is asked for, NULL will do. */
    huffpack_context *(*new_context)(void);
    void (*free_context)(huffpack_context *context);

    /* The capacity that compress() needs for `size` bytes. It may use all of it as scratch. */
    size_t (*compress_bound)(size_t size);
    /* Writes one frame at level 0. `order` is 0, 1 or 2. */
    huffpack_status (*compress)(huffpack_context *context, const void *src, size_t size, int order, void *dst,
                                size_t capacity, size_t *written);

    /* Reads only the headers of one or more frames. The result is what they claim: bound it before you allocate. */
    huffpack_status (*decompressed_size)(const void *src, size_t size, uint64_t *original_size);
    /* Restores and checks one or more frames. It writes nothing past the original size. */
    huffpack_status (*decompress)(huffpack_context *context, const void *src, size_t size, void *dst, size_t capacity,
                                  size_t *written);

    /* A static sentence in English. */
    const char *(*describe)(huffpack_status status);

    /* Since version 2. As compress(), with a `level` from 0 to 9. It needs the same capacity. */
    huffpack_status (*compress_at_level)(huffpack_context *context, const void *src, size_t size, int order, int level,
                                         void *dst, size_t capacity, size_t *written);
    /* Since version 2. What the first frame that needs a base says of it, or NULL. The text is `length` bytes within
     * `src`, with no NUL after it. It is meant to be UTF-8, but is unchecked: treat it as you would any input. */
    const char *(*needed_base)(const void *src, size_t size, size_t *length);
} huffpack_api;

/* The interface, valid until the process ends; or NULL, with a Python exception set. */
static inline const huffpack_api *huffpack_import(void) {
    PyObject *module = PyImport_ImportModule("huffpack.core.native");
    if (!module) return NULL;
    Py_DECREF(module);
    const huffpack_api *api = (const huffpack_api *)PyCapsule_Import(HUFFPACK_CAPSULE, 0);
    if (api && api->version < HUFFPACK_API_VERSION) {
        PyErr_Format(PyExc_ImportError, "this module needs version %d of huffpack's C interface, but found %u",
                     HUFFPACK_API_VERSION, api->version);
        return NULL;
    }
    return api;
}

#endif
