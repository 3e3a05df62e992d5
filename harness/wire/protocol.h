/* What the harness and a worker say to each other. Both come from one build, so structs go as they
 * are. Tensors never do: they lie in the arena, a segment of shared memory. */
#ifndef RB_WIRE_PROTOCOL_H
#define RB_WIRE_PROTOCOL_H

#include <rnnbench.h>

/* The descriptor that a worker starts with. */
enum { RB_CHANNEL_FD = 3 };

/* The most calls in one timed round. */
enum { RB_MOST_CALLS = 2048 };

enum rb_op {
    RB_OP_OPEN,
    RB_OP_PLAN,
    RB_OP_BIND, /* Followed by its bindings. */
    RB_OP_WEIGHTS,
    RB_OP_FORWARD,
    RB_OP_BACKWARD,
    RB_OP_ROUND, /* Its reply is followed by a struct rb_call_time for each call. */
    RB_OP_MEASURE,
    RB_OP_CLOSE,
};

struct rb_binding {
    struct rb_tensor tensor; /* Without its data. */
    size_t offset, bytes;
    bool for_weights, for_forward, for_backward; /* The hooks that are given it. */
    bool forward_writes, backward_writes;
    bool is_alias;     /* Its pages are another binding's, which protects them. */
    bool carries_over; /* A call starts from what the last one left in it. */
};

struct rb_round {
    bool warm_up;   /* One call that is not timed comes first. */
    double seconds; /* It ends after this long, */
    size_t calls;   /* or after this many. */
};

struct rb_request {
    enum rb_op op;
    union {
        struct {
            uint32_t threads;
            bool dirty_heap; /* malloc hands out NaNs. */
        } open;
        struct rb_problem plan;
        struct {
            int segment;
            size_t arena_bytes, count;
            size_t margin; /* Left accessible around each tensor. */
            bool protect_inputs;
        } bind;
        uint64_t weights_version;
        struct rb_round round;
        bool in_full; /* Of RB_OP_MEASURE: with the report and the resident bytes. */
    };
};

struct rb_call_time {
    double forward_s, total_s;
};

/* What the process holds, beyond what it held once the plugin was loaded. */
struct rb_usage {
    int64_t heap_bytes;
    int64_t peak_heap_bytes;              /* During the last round. */
    int64_t mapped_bytes, resident_bytes; /* Of anonymous mmap regions. */
    int64_t handles;                      /* Open files and threads. */
};

enum rb_reply_kind {
    RB_REPLY_OK,
    RB_REPLY_DECLINED,
    RB_REPLY_FAILED, /* A hook said so or, in the first reply, the file is no plugin. */
    RB_REPLY_FAULT,  /* It touched a protected part of the arena, and is exiting. */
    RB_REPLY_BROKEN, /* The worker itself could not go on. */
};

/* A worker's first reply comes unasked, once the plugin is loaded. */
struct rb_reply {
    enum rb_reply_kind kind;
    char text[512];   /* The reason; in a good first reply, the plugin's version. */
    char fp_mode[64]; /* How the plugin changed the floating-point mode, or "". */
    bool flush_to_zero, heap_overrun;
    double seconds;
    union {
        struct {
            uint64_t features;
            bool reports;
        } loaded;
        size_t fault_offset;
        struct {
            size_t calls;
            uint64_t own_allocations; /* By the plugin's own code, in the timed calls. */
        } round;
        struct {
            struct rb_report report;
            struct rb_usage usage;
        } measured;
        struct {
            struct rb_report report; /* From just before. */
            int64_t freed_bytes;
        } closed;
    };
};

/* Both are false if the other side is gone. rb_send is safe in a signal handler. */
bool rb_send(int channel, const void *message, size_t size);
bool rb_receive(int channel, void *message, size_t size);

#endif
