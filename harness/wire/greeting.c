/* The first words of a worker. One for another architecture is built apart from the harness, and so
 * may be of other sources. The build gives this file a checksum of the headers that they share. */
#include "wire/protocol.h"

#ifndef RB_PROTOCOL_CHECKSUM
#define RB_PROTOCOL_CHECKSUM "unknown"
#endif

struct rb_reply rb_greeting(void) {
    struct rb_reply greeting = {.kind = RB_NOTICE_GREETING};
    (void)snprintf(greeting.text, RB_GREETING_BYTES, RB_GREETING_START "%zu-bit, protocol %s",
                   8 * sizeof(void *), RB_PROTOCOL_CHECKSUM);
    return greeting;
}
