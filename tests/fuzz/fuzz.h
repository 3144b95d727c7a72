/* Each fuzz-NAME.c defines this function. libFuzzer or replay.c calls it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Returns 0, or aborts if it finds a bug. */
int LLVMFuzzerTestOneInput (const uint8_t *data, size_t size);
