/* What each fuzz-NAME.c defines. libFuzzer or replay.c calls it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Returns 0, and aborts on finding a fault. */
int LLVMFuzzerTestOneInput (const uint8_t *data, size_t size);
