/* Calls a generated codec named `codec`, for test_c.py. Each request on stdin is an operation ('e' or 'd'), a capacity,
 * a size and the input; each answer on stdout is the result and the output. Numbers are native int32_t.
 * Buffers have exactly the stated size, so that the sanitizers see any step outside them, and are NULL if empty.
 */
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

ptrdiff_t codec_encode(const unsigned char *src, size_t size, unsigned char *dst, size_t capacity);
ptrdiff_t codec_decode(const unsigned char *src, size_t size, unsigned char *dst, size_t capacity);

int main(void)
{
    int32_t request[3];
    while (fread(request, sizeof request, 1, stdin) == 1) {
        size_t capacity = (size_t)request[1], size = (size_t)request[2];
        unsigned char *src = size ? malloc(size) : NULL, *dst = capacity ? malloc(capacity) : NULL;
        int32_t result;
        if (size && fread(src, size, 1, stdin) != 1)
            return 1;
        result = (int32_t)(request[0] == 'e' ? codec_encode : codec_decode)(src, size, dst, capacity);
        fwrite(&result, sizeof result, 1, stdout);
        if (result > 0)
            fwrite(dst, (size_t)result, 1, stdout);
        free(src);
        free(dst);
    }
    return 0;
}
